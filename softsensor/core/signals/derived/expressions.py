"""Arithmetic on named arrays. Python's parser reads the text, and only the forms that are listed here are evaluated.

NaN stands for a value that is not good. It spreads to every result that depends on it, and a result that is not finite
becomes NaN too. True is 1 and false is 0.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import inf, pi
from typing import Any

import numpy as np

from softsensor.numerics.types import Floats

MAX_LENGTH = 1000
MAX_DEPTH = 50
# A mean over a steady value carries rounding errors, and `mode == 2` must still hold.
_ROUNDING = 1e-9

Columns = Mapping[str, Floats]
_Term = Callable[[Columns], Any]


def _test(outcome: Any, *operands: Any) -> Any:
    return np.where(np.isnan(sum(operands)), np.nan, outcome)


def _is_close(a: Any, b: Any) -> Any:
    return abs(a - b) <= _ROUNDING * np.maximum(abs(a), abs(b))


def _truth(a: Any) -> Any:
    return _test(abs(a) > _ROUNDING, a)


def _not(a: Any) -> Any:
    return 1 - _truth(a)


def _and(a: Any, b: Any) -> Any:
    """One side that is false settles it, even if the other is not known."""
    a, b = _truth(a), _truth(b)
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def _or(a: Any, b: Any) -> Any:
    return _not(_and(_not(a), _not(b)))


def _choose(condition: Any, a: Any, b: Any) -> Any:
    return _test(np.where(_truth(condition) == 1, a, b), condition)


def _power(a: Any, b: Any) -> Any:
    # NumPy takes NaN to the power of 0 for 1.
    return _test(np.power(a, b), a, b)


_UNARY: dict[type, Callable[..., Any]] = {ast.USub: np.negative, ast.UAdd: np.positive, ast.Not: _not}
_BINARY: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: _power,
    ast.And: _and,
    ast.Or: _or,
    ast.Eq: lambda a, b: _test(_is_close(a, b), a, b),
    ast.NotEq: lambda a, b: _test(~_is_close(a, b), a, b),
    ast.Lt: lambda a, b: _test((a < b) & ~_is_close(a, b), a, b),
    ast.LtE: lambda a, b: _test((a < b) | _is_close(a, b), a, b),
    ast.Gt: lambda a, b: _test((a > b) & ~_is_close(a, b), a, b),
    ast.GtE: lambda a, b: _test((a > b) | _is_close(a, b), a, b),
}
# Each with the fewest and the most arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int, float]] = {
    "abs": (np.abs, 1, 1),
    "sqrt": (np.sqrt, 1, 1),
    "exp": (np.exp, 1, 1),
    "ln": (np.log, 1, 1),
    "log": (np.log, 1, 1),
    "log10": (np.log10, 1, 1),
    "sin": (np.sin, 1, 1),
    "cos": (np.cos, 1, 1),
    "tan": (np.tan, 1, 1),
    "tanh": (np.tanh, 1, 1),
    "pow": (_power, 2, 2),
    "min": (lambda *values: reduce(np.minimum, values), 2, inf),
    "max": (lambda *values: reduce(np.maximum, values), 2, inf),
    "mean": (lambda *values: sum(values) / len(values), 2, inf),
    "clip": (np.clip, 3, 3),
    "where": (_choose, 3, 3),
}
_CONSTANTS = {"pi": pi, "true": 1.0, "false": 0.0, "On": 1.0, "Off": 0.0}


@dataclass(frozen=True)
class Expression:
    names: tuple[str, ...]  # that it uses
    meaning: str  # the same for texts that differ only in spaces and brackets
    _term: _Term

    def __call__(self, columns: Columns) -> Floats:
        """The columns all have one shape, and so has the result."""
        with np.errstate(all="ignore"):
            return np.asarray(self._term(columns), dtype=float)


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    """Raises ValueError with the cause and the remedy."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has over {MAX_LENGTH} characters; split it into several calculated inputs")
    try:
        tree = ast.parse(text.replace("\n", " ").strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "it is nested too deeply"
        raise ValueError(
            f"it cannot be read ({cause}); write it like F2 / (F1 + F3), with quotes around a name such as 'FI 101'"
        ) from None
    compiler = _Compiler()
    term = compiler.term(tree, depth=1)
    if not compiler.names:
        raise ValueError("it uses no tag, so it never changes; name at least one")
    return Expression(tuple(dict.fromkeys(compiler.names)), ast.unparse(tree), term)


class _Compiler:
    def __init__(self) -> None:
        self.names: list[str] = []

    def term(self, node: ast.expr, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise ValueError(f"it is nested over {MAX_DEPTH} deep; split it into several calculated inputs")

        def applied(function: Callable[..., Any], *operands: ast.expr) -> _Term:
            terms = [self.term(operand, depth + 1) for operand in operands]
            return lambda columns: _finite(function(*(term(columns) for term in terms)))

        match node:
            case ast.Name(name) | ast.Constant(str(name)):
                return self._named(name)
            case ast.Constant(int(number) | float(number)):
                return _constant(number)
            case ast.UnaryOp(operator, operand) if type(operator) in _UNARY:
                return applied(_UNARY[type(operator)], operand)
            case ast.BinOp(left, operator, right) if type(operator) in _BINARY:
                return applied(_BINARY[type(operator)], left, right)
            case ast.BoolOp(operator, operands):
                return applied(lambda *values: reduce(_BINARY[type(operator)], values), *operands)
            case ast.Compare(left, operators, others) if all(type(operator) in _BINARY for operator in operators):
                return applied(lambda *values: _compare(operators, values), left, *others)
            case ast.IfExp(condition, if_true, if_false):
                return applied(_choose, condition, if_true, if_false)
            case ast.Call(ast.Name(name), arguments, []):
                return applied(_function(name, len(arguments)), *arguments)
        raise ValueError(_why_refused(node))

    def _named(self, name: str) -> _Term:
        if name in _CONSTANTS:
            return _constant(_CONSTANTS[name])
        self.names.append(name)
        return lambda columns: columns[name]


def _constant(number: float) -> _Term:
    if abs(number) > 1e300:
        raise ValueError("a number in it is too large; check it")
    return lambda columns: np.float64(number)


def _finite(values: Any) -> Any:
    return np.where(np.isfinite(values), values, np.nan)


def _compare(operators: list[ast.cmpop], values: tuple[Any, ...]) -> Any:
    """A chain such as 5 < F1 < 20."""
    links = zip(operators, values, values[1:], strict=False)
    return reduce(_and, [_BINARY[type(operator)](a, b) for operator, a, b in links])


def _function(name: str, arguments: int) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        raise ValueError(f"there is no function {name}; use one of {', '.join(FUNCTIONS)}")
    function, fewest, most = FUNCTIONS[name]
    if not fewest <= arguments <= most:
        raise ValueError(f"{name} is given {arguments} values; give it {fewest}{' or more' if most > fewest else ''}")
    return function


def _why_refused(node: ast.expr) -> str:
    match node:
        case ast.BinOp(op=ast.BitXor()):
            return "^ is not a power here; write **"
        case ast.Attribute():
            return f"a name with a dot needs quotes; write '{ast.unparse(node)}'"
    return f"{ast.unparse(node)} cannot be calculated; use + - * / **, comparisons, and, or, not, and the functions"

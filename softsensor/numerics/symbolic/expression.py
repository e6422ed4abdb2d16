"""Arithmetic as a tree. The tree that is scored is the tree that is printed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from softsensor.numerics.types import Floats

# Variables are scaled to a spread of about 1, so no quotient is more than twice its numerator.
LEAST_DIVISOR = 0.5


def divide(numerator: Floats, divisor: Floats) -> Floats:
    """Guarded division. It has no pole and no jump, so a small change of input never bumps the output."""
    return numerator / np.maximum(np.abs(divisor), LEAST_DIVISOR)


FUNCTIONS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": divide,
}


@dataclass(frozen=True)
class Variable:
    column: int


@dataclass(frozen=True)
class Operation:
    sign: str
    left: "Expression"
    right: "Expression"


Expression = float | Variable | Operation


def evaluate(expression: Expression, x: Floats) -> Floats:
    """The value at each row of x (rows, variables)."""
    if isinstance(expression, Operation):
        return FUNCTIONS[expression.sign](evaluate(expression.left, x), evaluate(expression.right, x))
    return x[:, expression.column] if isinstance(expression, Variable) else np.full(len(x), expression)


def columns(expression: Expression) -> list[int]:
    """The variable at each leaf that has one, from left to right."""
    if isinstance(expression, Operation):
        return columns(expression.left) + columns(expression.right)
    return [expression.column] if isinstance(expression, Variable) else []


def operations(expression: Expression) -> int:
    return 1 + operations(expression.left) + operations(expression.right) if isinstance(expression, Operation) else 0


def combine(sign: str, left: Expression, right: Expression) -> Expression:
    """An operation, in a shorter form of the same value where there is one."""
    if isinstance(right, float):
        if isinstance(left, float):
            return rounded(evaluate(Operation(sign, left, right), np.zeros((1, 0)))[0])
        if sign == "/":
            return combine("*", combine("/", 1.0, right), left)
        if sign == "*":
            return combine("*", right, left)
        if right < 0:
            return Operation("-" if sign == "+" else "+", left, -right)
    return 0.0 if sign == "-" and left == right else Operation(sign, left, right)


def rounded(number: float, beside: float | None = None) -> float:
    """To four significant digits, its own or those of `beside`."""
    size = abs(number if beside is None else beside)
    return round(float(number), 3 - int(np.floor(np.log10(size)))) if size else float(number)


def literal(number: float) -> str:
    """Exact, and always with a decimal point, which Structured Text demands."""
    mantissa, mark, exponent = repr(float(number)).partition("e")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}{mark}{exponent}"


def render(expression: Expression, names: Sequence[str] | dict[int, str]) -> str:
    """Infix text that needs only `max` and `abs`."""
    if isinstance(expression, Variable):
        return names[expression.column]
    if not isinstance(expression, Operation):
        return literal(expression)
    sign, left, right = expression.sign, render(expression.left, names), render(expression.right, names)
    if sign in "*/" and _is_sum(expression.left):
        left = f"({left})"
    if sign == "/":
        return f"{left} / max(abs({right}), {literal(LEAST_DIVISOR)})"
    if right.startswith("-") or (sign != "+" and _is_sum(expression.right)):
        right = f"({right})"
    return f"{left} {sign} {right}"


def _is_sum(expression: Expression) -> bool:
    return isinstance(expression, Operation) and expression.sign in "+-"

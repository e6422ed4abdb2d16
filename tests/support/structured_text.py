"""Reads and runs printed formulas and function blocks. It shares no code with what prints them."""

import operator
import re

_TOKEN = re.compile(r"\d+\.\d+(?:e[-+]?\d+)?|\d+|[a-z_][a-z_0-9]*|:=|>=|<=|\.\.|\S")
_CALLS = {"min": min, "max": max, "abs": abs}
_LEVELS = (
    {"and": lambda a, b: a and b},
    {">": operator.gt, ">=": operator.ge, "<=": operator.le},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.truediv},
)
_ZEROS = {"lreal": 0.0, "int": 0, "bool": False}


class _Parser:
    """Each rule returns a function of the variables."""

    def __init__(self, text):
        self._tokens = _TOKEN.findall(re.sub(r"\(\*.*?\*\)", " ", text, flags=re.S).lower())[::-1]

    def next(self):
        return self._tokens.pop()

    def takes(self, *tokens):
        return self.next() if self._tokens and self._tokens[-1] in tokens else None

    def needs(self, token):
        assert self.next() == token

    def is_done(self):
        return not self._tokens

    def expression(self, level=0):
        if level == len(_LEVELS):
            return self._atom()
        value = self.expression(level + 1)
        while sign := self.takes(*_LEVELS[level]):
            value = _applied(_LEVELS[level][sign], value, self.expression(level + 1))
        return value

    def _atom(self):
        token = self.next()
        if token in ("-", "not"):
            return _applied(operator.neg if token == "-" else operator.not_, self._atom())
        if token == "(" or token in _CALLS:
            assert token == "(" or self.takes("(")
            arguments = [self.expression()]
            while self.takes(","):
                arguments.append(self.expression())
            self.needs(")")
            return _applied(_CALLS.get(token, lambda value: value), *arguments)
        if token[0].isdigit() or token in ("true", "false"):
            constant = token == "true" if token.isalpha() else float(token) if "." in token else int(token)
            return lambda _: constant
        place = self._place(token)
        return lambda variables: operator.getitem(*place(variables))

    def _place(self, name):
        if not self.takes("["):
            return lambda variables: (variables, name)
        index = self.expression()
        self.needs("]")
        return lambda variables: (variables[name], index(variables))

    def statements(self, end):
        body = []
        while not self.takes(end):
            body.append(self._statement())
            self.needs(";")
        return lambda variables: [statement(variables) for statement in body]

    def _statement(self):
        token = self.next()
        if token == "if":
            condition, _, body = self.expression(), self.needs("then"), self.statements("end_if")
            return lambda variables: condition(variables) and body(variables)
        if token == "for":
            counter, _, first, _, last = self.next(), self.needs(":="), self.next(), self.needs("to"), self.next()
            by = self.expression()({}) if self.takes("by") else 1
            _, body = self.needs("do"), self.statements("end_for")
            counts = range(int(first), int(last) + by, by)
            return lambda variables: [(variables.update({counter: count}), body(variables)) for count in counts]
        place, _, value = self._place(token), self.needs(":="), self.expression()

        def assign(variables):
            holder, key = place(variables)
            new = value(variables)
            assert type(new) is type(holder[key]), f"{token} is given a value of another type"
            holder[key] = new

        return assign

    def declarations(self):
        variables = {}
        while self.takes("var", "var_input", "var_output"):
            self.takes("retain")
            while not self.takes("end_var"):
                names = [self.next()]
                while self.takes(","):
                    names.append(self.next())
                self.needs(":")
                bounds = [self.next() for _ in range(6)] if self.takes("array") else None
                zero = _ZEROS[self.next()]
                initial = self.expression()({}) if self.takes(":=") else zero
                self.needs(";")
                for name in names:
                    assert name not in variables
                    assert re.fullmatch(r"[a-z](_?[a-z0-9])*", name)
                    size = bounds and range(int(bounds[1]), int(bounds[3]) + 1)
                    variables[name] = dict.fromkeys(size, zero) if size else initial
        return variables


def _applied(function, *arguments):
    return lambda variables: function(*(argument(variables) for argument in arguments))


def calculate(text, variables):
    parser = _Parser(text)
    value = parser.expression()(variables)
    assert parser.is_done()
    return value


class FunctionBlock:
    """Call it with its inputs for one scan, and it returns its variables. Names are in lower case."""

    def __init__(self, text):
        parser = _Parser(text)
        parser.needs("function_block")
        self.name, self.variables = parser.next(), parser.declarations()
        self._body = parser.statements("end_function_block")
        assert parser.is_done()

    def __call__(self, **inputs):
        assert inputs.keys() <= self.variables.keys()
        self.variables.update(inputs)
        self._body(self.variables)
        return self.variables

"""The tables that govern what is published: when the plant runs, the product's limits, and the control value."""

from math import inf
from typing import Self

from pydantic import model_validator

from softsensor.core.settings.fields import Duration, ExpressionText, Limits, Section, ordered
from softsensor.core.signals.derived.expressions import parse


class RunningCondition(Section):
    expression: ExpressionText = ""
    """True while the plant runs, such as `"pump and F1 > 10"`. It takes the place of the other keys."""
    input: str = ""
    """The input or tag that shows whether the plant is running."""
    above: float | None = None
    """The plant runs while the input is above this."""
    below: float | None = None
    """The plant runs while the input is below this."""

    @property
    def names(self) -> tuple[str, ...]:
        return parse(self.expression).names if self.expression else (self.input,)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        has_a_limit = self.above is not None or self.below is not None
        if self.expression and (self.input or has_a_limit):
            raise ValueError("it has both an expression and a limit; write the limit into the expression")
        if not (self.expression or self.input):
            raise ValueError("nothing is given; set expression, or input with above or below")
        if self.input and not has_a_limit:
            raise ValueError("no limit is given; set above or below")
        return self


class Spec(Section):
    low: float | None = None
    """The product is off spec below this."""
    high: float | None = None
    """The product is off spec above this."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_pair(cls, given: object) -> object:
        if isinstance(given, dict) and any(isinstance(limit, list | tuple | dict) for limit in given.values()):
            raise ValueError("a limit is one number; put the limits of each grade under spec_by_grade")
        if isinstance(given, dict | Spec):
            return given
        if not isinstance(given, list | tuple) or len(given) != 2:
            raise ValueError("this is not a pair of limits; write [230, 250], {low = 230} or {high = 250}")
        low, high = given
        return {"low": None if low == -inf else low, "high": None if high == inf else high}

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.low is None and self.high is None:
            raise ValueError("no limit is given; set low, high or both")
        if self.low is not None and self.high is not None:
            ordered((self.low, self.high))
        return self


class ControlSettings(Section):
    ramp: Duration = 600.0
    """A step caused by an assay, retune, rollback or lost input is ramped out over this time."""
    ok_delay: Duration = 300.0
    """The status must be good for this long before `ok_for_control` returns."""
    clamp: Limits | None = None
    """The control value is kept inside `[low, high]`; `ok_for_control` is false while it is clamped."""

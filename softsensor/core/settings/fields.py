"""The kinds of value that a config's keys take, and what all of its tables have in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from softsensor.core.signals.derived.expressions import parse
from softsensor.core.times import parse_duration


def _seconds(value: object) -> object:
    return parse_duration(value) if isinstance(value, str) else value


def ordered(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError("the low limit must come first; write [low, high]")
    return limits


def _printable(name: str) -> str:
    if not name.isprintable() or name != name.strip() or not 0 < len(name) <= 200:
        raise ValueError("a name has 1 to 200 printable characters and no space at either end; rename it")
    return name


def _readable(expression: str) -> str:
    if expression:
        parse(expression)
    return expression


Duration = Annotated[float, BeforeValidator(_seconds), Field(ge=0)]
Period = Annotated[float, BeforeValidator(_seconds), Field(ge=0.01)]
Limits = Annotated[tuple[float, float], AfterValidator(ordered)]
Name = Annotated[str, AfterValidator(_printable)]
ExpressionText = Annotated[str, AfterValidator(_readable)]


class Section(BaseModel):
    """A table of the config file. Each key's docstring is its entry in the config reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

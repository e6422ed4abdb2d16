"""What a node's value means as a sensor's input."""

import math
from typing import NamedTuple

from asyncua import ua

from softsensor.core.signals.readings import Quality

_NUMBER_TYPES = frozenset(ua.VariantType(code) for code in range(1, 12))  # Boolean to Double
_NOT_NUMBERS: dict[type, str] = {str: "text", list: "an array"}
_ABSENT = {
    "BadNodeIdUnknown": "not on the server",
    "BadNodeIdInvalid": "not on the server",
    "BadNoMatch": "its namespace is not on the server",
    "BadAttributeIdInvalid": "not a variable",
}


class TagValue(NamedTuple):
    number: float  # NaN unless the quality is good
    quality: Quality
    problem: str = ""  # empty when good; the same words for as long as the fault lasts
    raw: object = None  # the value in its own type, if the server calls it good


NO_CONNECTION = TagValue(math.nan, Quality.MISSING, "no connection to the server")
NO_NAMESPACE = ua.StatusCode("BadNoMatch")  # stands for the answer about a node that cannot be asked for


def status_problem(status: ua.StatusCode | None) -> str:
    if status is None or status.is_good():
        return ""
    return _ABSENT.get(status.name) or f"the server says {status.name}"


def tag_value(data: ua.DataValue) -> TagValue:
    """A number that comes with a bad or uncertain status is dropped: it is often the last good one."""
    if data.StatusCode is not None and data.StatusCode.value and (problem := status_problem(data.StatusCode)):
        return TagValue(math.nan, Quality.MISSING if data.StatusCode.name in _ABSENT else Quality.BAD, problem)
    if data.Value is None or (raw := data.Value.Value) is None:
        return TagValue(math.nan, Quality.BAD, "has no value")
    if data.Value.VariantType not in _NUMBER_TYPES or isinstance(raw, list):
        kind = _NOT_NUMBERS.get(type(raw)) or f"a {data.Value.VariantType.name}"
        return TagValue(math.nan, Quality.BAD, f"is {kind}, not a number", raw)
    if not math.isfinite(raw):
        return TagValue(math.nan, Quality.BAD, "is not a finite number", raw)
    return TagValue(float(raw), Quality.GOOD, "", raw)

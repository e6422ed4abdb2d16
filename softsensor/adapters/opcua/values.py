"""What a node's value means as a sensor's input."""

import math
from typing import NamedTuple

from asyncua import ua

from softsensor.core.signals.readings import Quality
from softsensor.core.signals.words import number_of

_NUMBER_TYPES = frozenset(ua.VariantType(code) for code in range(1, 12))  # Boolean to Double
_NOT_NUMBERS: dict[type, str] = {str: "text", list: "an array"}
_ABSENT = {
    "BadNodeIdUnknown": "not on the server",
    "BadNodeIdInvalid": "not on the server",
    "BadNoMatch": "its namespace is not on the server",
    "BadAttributeIdInvalid": "not a variable",
}
# The low 16 bits of a status code add detail to it. Two of them say whether the value is at a limit.
_CODE_BITS = 0xFFFF_0000
_LIMIT_BITS = 0x0300
_LIMITS = {0x0100: "low limit", 0x0200: "high limit", 0x0300: "constant"}


class TagValue(NamedTuple):
    number: float  # NaN unless the quality is good, overridden or limited
    quality: Quality
    problem: str = ""  # empty when good; the same words for as long as the fault lasts
    raw: object = None  # the value in its own type, if the server calls it good

    @property
    def has_number(self) -> bool:
        return not math.isnan(self.number)

    @property
    def text(self) -> str | None:
        """None unless the node holds text, and the server calls it good."""
        text = self.raw.Text if isinstance(self.raw, ua.LocalizedText) else self.raw
        return text if isinstance(text, str) else None

    def as_grade(self) -> "TagValue":
        """A grade may be text. It is often set by hand, which is no fault of it."""
        if self.text is None:
            return TagValue(self.number, Quality.GOOD, "", self.raw) if self.has_number else self
        if math.isnan(number := number_of(self.text)):
            return TagValue(number, Quality.BAD, "is empty")
        return TagValue(number, Quality.GOOD, "", self.raw)


NO_CONNECTION = TagValue(math.nan, Quality.MISSING, "no connection to the server")
TOO_SLOW = TagValue(math.nan, Quality.MISSING, "the server does not answer for it in time")
NO_NAMESPACE = ua.StatusCode("BadNoMatch")  # stands for the answer about a node that cannot be asked for


def status_name(status: ua.StatusCode | None) -> str:
    """The code's name, whatever its info bits."""
    if status is None:
        return "Good"
    return ua.StatusCode(ua.UInt32(status.value & _CODE_BITS)).name


def is_absent(status: ua.StatusCode | None) -> bool:
    """Whether the server says that it has no such variable."""
    return status is not None and status.value != 0 and status_name(status) in _ABSENT


def status_problem(status: ua.StatusCode | None) -> str:
    if status is None or status.is_good():
        return ""
    return _ABSENT.get(status_name(status)) or _in_words(status)


def _in_words(status: ua.StatusCode) -> str:
    words = f"the server says {status_name(status)}"
    if limit := _LIMITS.get(status.value & _LIMIT_BITS):
        words += f" ({limit})"
    return words


def tag_value(data: ua.DataValue) -> TagValue:
    """A number that comes with a bad or uncertain status is dropped: it is often the last good one."""
    status = data.StatusCode
    if problem := status_problem(status):
        quality = Quality.MISSING if is_absent(status) else Quality.BAD
        return TagValue(math.nan, quality, problem)
    if data.Value is None or (raw := data.Value.Value) is None:
        return TagValue(math.nan, Quality.BAD, "has no value")
    if data.Value.VariantType not in _NUMBER_TYPES or isinstance(raw, list):
        kind = _NOT_NUMBERS.get(type(raw)) or f"a {data.Value.VariantType.name}"
        return TagValue(math.nan, Quality.BAD, f"is {kind}, not a number", raw)
    if not math.isfinite(raw):
        return TagValue(math.nan, Quality.BAD, "is not a finite number", raw)
    if status is not None and status.value:
        if status_name(status) == "GoodLocalOverride":
            return TagValue(float(raw), Quality.OVERRIDDEN, _in_words(status), raw)
        if status.value & _LIMIT_BITS:
            return TagValue(float(raw), Quality.LIMITED, _in_words(status), raw)
    return TagValue(float(raw), Quality.GOOD, "", raw)

"""Times as people type them. What a time of day such as "13:20" means depends on what it is the time of.

If that time of day comes round within `_NEAR` of the moment in question, it means that occurrence, on whichever side
of midnight. Otherwise something that has happened takes the last occurrence, and a plan takes the same date.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TYPE_CHECKING

from softsensor.core.times import CLOCK_SLACK, parse_duration, rough_duration
from softsensor.errors import UserError

# Every command loads this file, and the records would bring numpy with them.
if TYPE_CHECKING:
    from softsensor.core.records import EventKind

# Someone who types 13:20 at 13:17 has misread a watch, and does not mean yesterday.
_NEAR = timedelta(hours=4)
_DAY = timedelta(days=1)
_NAMED_DAYS = {"yesterday": -_DAY, "today": timedelta(), "tomorrow": _DAY}
_TIME_OF_DAY = re.compile(r"(?:(yesterday|today|tomorrow),? +)?(\d\d?):(\d\d)(?::(\d\d))?", re.IGNORECASE)
_PLANNED: "tuple[EventKind, ...]" = ("maintenance", "cleaning")

# Gives a time of day its date, in plant time.
_Dating = Callable[[time], datetime]


def parse_time(text: str, zone: tzinfo, now: float) -> float:
    """One end of a period to look at. A date alone is the start of that day, and "14:30" is the last such."""
    latest = _local(now + CLOCK_SLACK, zone)
    return _parse(text, zone, now, lambda clock: _last(clock, latest))


def parse_draw_time(text: str, zone: tzinfo, now: float, correcting: float | None = None) -> float:
    """When a sample was taken. In `correcting` an assay's draw time, a time of day keeps the assay's date."""
    if correcting is None:
        at = _parse(text, zone, now, _in_the_past(now, zone))
    else:
        at = _parse(text, zone, now, _on_the_day_of(correcting, zone))
    if at > now + CLOCK_SLACK:
        raise UserError(
            f"{in_words(at, zone)} is in the future; check the time, or give its day, as in "
            f'"yesterday {_local(at, zone):%H:%M}"'
        )
    _refuse_date_alone(text)
    return at


def parse_event_start(text: str, zone: tzinfo, now: float, kind: "EventKind") -> float:
    _refuse_date_alone(text)
    return _parse(text, zone, now, _on_the_day_of(now, zone) if kind in _PLANNED else _in_the_past(now, zone))


def parse_event_end(text: str, zone: tzinfo, now: float, start: float, is_declared: bool) -> float:
    """A time of day follows the start. For an event that `is_declared` already, it may also be days after it."""
    _refuse_date_alone(text)
    first = _local(start, zone)

    def dating(clock: time) -> datetime:
        recent = _in_the_past(now, zone)(clock)
        if is_declared and recent > first:
            return recent
        # An end a little before the start is a slip, and is left so that it is refused.
        return _last(clock, first + _DAY - _NEAR)

    return _parse(text, zone, now, dating)


def moves_with_the_clock(text: str) -> bool:
    """Whether the same words mean a later time when they are sent again."""
    return text.strip().lower().endswith(("now", " ago"))


def in_words(at: float, zone: tzinfo) -> str:
    moment = datetime.fromtimestamp(at, zone)
    return f"{moment:%A} {moment.day} {moment:%B %Y, %H:%M %Z}"


def from_now(at: float, now: float) -> str:
    distance = round(abs(at - now))
    if not distance:
        return "now"
    return f"in {rough_duration(distance)}" if at > now else f"{rough_duration(distance)} ago"


def _local(at: float, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(at, zone).replace(tzinfo=None, fold=0)


def _last(clock: time, latest: datetime) -> datetime:
    moment = datetime.combine(latest, clock)
    return moment - _DAY if moment > latest else moment


def _in_the_past(now: float, zone: tzinfo) -> _Dating:
    return lambda clock: _last(clock, _local(now, zone) + _NEAR)


def _on_the_day_of(at: float, zone: tzinfo) -> _Dating:
    around = _local(at, zone)

    def dating(clock: time) -> datetime:
        nearest = _last(clock, around + _NEAR)
        return nearest if nearest >= around - _NEAR else datetime.combine(around, clock)

    return dating


def _refuse_date_alone(text: str) -> None:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        return
    raise UserError(f'{day} has no time of day; add it, as in "{day} 14:30"')


def _parse(text: str, zone: tzinfo, now: float, dating: _Dating) -> float:
    text = text.strip()
    try:
        moment = _moment(text, zone, now, dating)
    except (ValueError, OverflowError):
        raise UserError(f'{text!r} is not a time; write "2027-01-31 14:30", "14:30", "2h ago" or "now"') from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise UserError(f"{text} falls in a clock change in {zone}; add the offset, such as {moment.isoformat()}")
    return round(moment.timestamp(), 3)


def _moment(text: str, zone: tzinfo, now: float, dating: _Dating) -> datetime:
    """With no offset, it is in plant time."""
    if text.lower() == "now":
        return datetime.fromtimestamp(now, UTC)
    if text.lower().endswith(" ago"):
        moment = datetime.fromtimestamp(now, UTC) - timedelta(seconds=parse_duration(text[:-4]))
    elif typed := _TIME_OF_DAY.fullmatch(text):
        day, hour, minute, second = typed.groups()
        clock = time(int(hour), int(minute), int(second or 0))
        moment = datetime.combine(_local(now, zone) + _NAMED_DAYS[day.lower()], clock) if day else dating(clock)
    else:
        moment = datetime.fromisoformat(text)
    if not 1970 < moment.year < 2200:
        raise ValueError(text)
    return moment

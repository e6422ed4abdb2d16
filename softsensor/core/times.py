"""Times are UTC seconds since 1970, kept to the millisecond. Durations are seconds."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo

from softsensor.errors import UserError

_UNITS = {"d": 86400.0, "h": 3600.0, "min": 60.0, "m": 60.0, "s": 1.0, "ms": 0.001}


def parse_duration(text: str) -> float:
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(d|h|min|ms|m|s)\s*", text.lower())
    if not match:
        raise ValueError(f'{text!r} is not a duration; write a number and a unit, such as "5s", "30min", "4h" or "7d"')
    return float(match[1]) * _UNITS[match[2]]


def exact_duration(seconds: float) -> str:
    """The inverse of `parse_duration`."""
    unit = next((unit for unit in ("d", "h", "min") if seconds and seconds % _UNITS[unit] == 0), "s")
    return f"{seconds / _UNITS[unit]:.12g}{unit}"


def rough_duration(seconds: float) -> str:
    unit = next((unit for unit in ("d", "h", "min") if seconds >= 2 * _UNITS[unit]), "s")
    return f"{round(seconds / _UNITS[unit], 1):g} {unit}"


def iso(at: float) -> str:
    moment = datetime.fromtimestamp(round(at, 3), UTC)
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds").replace("+00:00", "Z")


def parse_time(text: str, zone: tzinfo, now: float) -> float:
    """A time as a person types it: ISO 8601, "14:30" (the last such), "2h ago" or "now". No offset is plant time."""
    text = text.strip()
    try:
        if text.lower() == "now":
            return round(now, 3)
        if text.lower().endswith(" ago"):
            moment = datetime.fromtimestamp(now, UTC) - timedelta(seconds=parse_duration(text[:-4]))
        elif re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text):
            here = datetime.fromtimestamp(now, zone).replace(tzinfo=None)
            moment = datetime.combine(here, time.fromisoformat(text.zfill(5 if len(text) < 7 else 8)))
            # A minute of slack, for a watch that is a little ahead.
            moment -= timedelta(days=moment > here + timedelta(minutes=1))
        else:
            moment = datetime.fromisoformat(text)
        if not 1970 < moment.year < 2200:
            raise ValueError
    except (ValueError, OverflowError):
        raise UserError(f'{text!r} is not a time; write "2027-01-31 14:30", "14:30", "2h ago" or "now"') from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise UserError(f"{text} falls in a clock change in {zone}; add the offset, such as {moment.isoformat()}")
    return round(moment.timestamp(), 3)

"""Times are UTC seconds since 1970, kept to the millisecond. Durations are seconds."""

import re
from datetime import UTC, datetime

# Two clocks, or a watch and a clock, may differ by this many seconds with neither being wrong.
CLOCK_SLACK = 60.0
# Two samples that are more than so many sample periods apart have a gap between them.
LONG_GAP = 3.5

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

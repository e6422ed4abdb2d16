"""When the next retune is due. APScheduler's triggers give the times; the caller's clock decides when they come."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from softsensor.core.settings import SensorSettings

# Cron counts from Sunday and APScheduler from Monday, so days are passed by name.
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")


def next_retune(settings: SensorSettings, zone: ZoneInfo, after: float) -> float:
    if settings.retune_cron:
        return next_cron(settings.retune_cron, zone, after)
    start = datetime.fromtimestamp(after, ZoneInfo("UTC"))
    trigger = IntervalTrigger(seconds=settings.retune_every, start_date=start, timezone=start.tzinfo)
    return float(trigger.get_next_fire_time(start, start).timestamp())


def next_cron(line: str, zone: ZoneInfo, after: float) -> float:
    """Raises ValueError for a line that is not cron's, or that never comes."""
    fields = line.lower().split()
    if len(fields) != 5:
        raise ValueError(f"it has {len(fields)} fields, not 5")
    minute, hour, day, month, weekday = fields
    # With both a day of the month and a weekday, cron fires on either.
    either = not day.startswith("*") and not weekday.startswith("*")
    days = [(day, "*"), ("*", _weekdays(weekday))] if either else [(day, _weekdays(weekday))]
    triggers = [
        CronTrigger(month=month, day=d, day_of_week=w, hour=hour, minute=minute, timezone="UTC") for d, w in days
    ]
    # The triggers run on the plant's wall clock, so the hour that comes twice in autumn fires once.
    wall = datetime.fromtimestamp(after, zone).replace(tzinfo=ZoneInfo("UTC"))
    while True:
        times = [
            time for trigger in triggers if (time := trigger.get_next_fire_time(None, wall + timedelta(seconds=1)))
        ]
        if not times:
            raise ValueError("that date never comes")
        wall = min(times)
        if (due := float(wall.replace(tzinfo=zone, fold=0).timestamp())) > after:
            return due


def _weekdays(field: str) -> str:
    days: set[str] = set()
    for part in field.split(","):
        match = re.fullmatch(r"(\*|(\w+)(?:-(\w+))?)(?:/([1-7]))?", part)
        if not match:
            raise ValueError(f"{part!r} is not a weekday")
        first = _day_number(match[2] or "0")
        last = _day_number(match[3]) if match[3] else 6 if match[1] == "*" or match[4] else first
        days.update(_DAYS[day % 7] for day in range(first, last + 1 + 7 * (last < first), int(match[4] or 1)))
    return ",".join(sorted(days))


def _day_number(day: str) -> int:
    if day in _DAYS:
        return _DAYS.index(day)
    if day in set("01234567"):
        return int(day)
    raise ValueError(f"{day!r} is not a weekday")

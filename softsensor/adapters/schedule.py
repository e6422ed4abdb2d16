"""When the next retune is due. APScheduler's triggers give the times; the caller's clock decides when they come."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from softsensor.core.settings import SensorSettings

_WEEKDAY_NAMES = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CRON_PART = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>\d+))?", re.ASCII)


@dataclass(frozen=True)
class _Field:
    """One field of a cron line. APScheduler reads steps and weekdays unlike cron, so it is given only lists."""

    meaning: str
    low: int
    high: int
    names: tuple[str, ...] = ()
    is_weekday: bool = False

    def expand(self, text: str) -> str:
        numbers = sorted({number for part in text.split(",") for number in self._numbers(part)})
        if self.is_weekday:
            return ",".join(self.names[number % 7] for number in numbers)
        return ",".join(map(str, numbers))

    def _numbers(self, part: str) -> range:
        match = _CRON_PART.fullmatch(part)
        if not match:
            raise ValueError(f"{part!r} is not {self.meaning}")
        first = self._number(match["first"]) if match["first"] else self.low
        if match["last"]:
            last = self._number(match["last"])
        elif match["first"] and not match["step"]:
            last = first
        else:
            last = self.high
        if last < first and self.is_weekday:  # such as fri-mon
            last += 7
        if last < first:
            raise ValueError(f"the range {part!r} runs backwards")
        step = int(match["step"] or 1)
        if step == 0:
            raise ValueError(f"{part!r} has a step of 0")
        return range(first, last + 1, step)

    def _number(self, word: str) -> int:
        if word in self.names:
            return self.low + self.names.index(word)
        highest = 7 if self.is_weekday else self.high  # Sunday is both 0 and 7
        if word.isdecimal() and self.low <= int(word) <= highest:
            return int(word)
        raise ValueError(f"{word!r} is not {self.meaning}")


_FIELDS = (
    _Field("a minute", 0, 59),
    _Field("an hour", 0, 23),
    _Field("a day of the month", 1, 31),
    _Field("a month", 1, 12, _MONTH_NAMES),
    _Field("a weekday", 0, 6, _WEEKDAY_NAMES, is_weekday=True),
)


def next_retune(settings: SensorSettings, zone: ZoneInfo, after: float) -> float:
    if settings.retune_cron:
        return next_cron(settings.retune_cron, zone, after)
    start = datetime.fromtimestamp(after, ZoneInfo("UTC"))
    trigger = IntervalTrigger(seconds=settings.retune_every, start_date=start, timezone=start.tzinfo)
    return float(trigger.get_next_fire_time(start, start).timestamp())


def next_cron(line: str, zone: ZoneInfo, after: float) -> float:
    """Raises ValueError for a line that is not cron's, or that never comes."""
    triggers = _triggers(line)
    # The triggers run on the plant's wall clock, so the hour that comes twice in autumn fires once.
    wall = datetime.fromtimestamp(after, zone).replace(tzinfo=ZoneInfo("UTC"))
    while True:
        times = [trigger.get_next_fire_time(None, wall + timedelta(seconds=1)) for trigger in triggers]
        if not any(times):
            raise ValueError("that date never comes")
        wall = min(filter(None, times))
        due: float = wall.replace(tzinfo=zone, fold=0).timestamp()
        if due > after:
            return due


def _triggers(line: str) -> list[CronTrigger]:
    """The line fires whenever one of these does."""
    texts = line.lower().split()
    if len(texts) != len(_FIELDS):
        raise ValueError(f"it has {len(texts)} fields, not {len(_FIELDS)}")
    minute, hour, day, month, weekday = (field.expand(text) for field, text in zip(_FIELDS, texts, strict=True))
    common = {"minute": minute, "hour": hour, "month": month, "timezone": "UTC"}
    _, _, day_text, _, weekday_text = texts
    if day_text.startswith("*") or weekday_text.startswith("*"):
        return [CronTrigger(day=day, day_of_week=weekday, **common)]
    # With both a day of the month and a weekday, cron fires on either.
    return [CronTrigger(day=day, **common), CronTrigger(day_of_week=weekday, **common)]

"""The part of a plant's history that the studies and `import` use."""

import re
import time
from dataclasses import dataclass
from datetime import tzinfo
from math import inf
from typing import Any

from softsensor.core.settings import Section
from softsensor.core.times import iso
from softsensor.core.typed_times import parse_time
from softsensor.errors import UserError

_BETWEEN_TIMES = re.compile(r",|\.\.|\sto\s")


@dataclass(frozen=True)
class Periods:
    start: float = -inf
    end: float = inf
    excluded: tuple[tuple[float, float], ...] = ()

    def holds(self, at: float) -> bool:
        return self.start <= at <= self.end and not any(start <= at < end for start, end in self.excluded)

    def as_table(self) -> dict[str, Any]:
        """Keys of `HistorySettings`, with times that mean the same on another day and in another zone."""
        table: dict[str, Any] = {
            key: iso(at) for key, at in (("start", self.start), ("end", self.end)) if abs(at) < inf
        }
        if self.excluded:
            table["exclude"] = [f"{iso(start)},{iso(end)}" for start, end in self.excluded]
        return table


class HistorySettings(Section):
    start: str = ""
    """Leave out all before this plant time, such as `"2027-01-31 14:30"`. `--from` outranks it."""
    end: str = ""
    """Leave out all after this time. `--to` outranks it."""
    exclude: tuple[str, ...] = ()
    """Periods whose assays are neither learnt from nor scored, each as `"2027-02-01,2027-02-03 12:00"`."""

    def under(self, typed: "HistorySettings") -> "HistorySettings":
        """With the options of a command laid over it."""
        exclude = (*self.exclude, *typed.exclude)
        return HistorySettings(start=typed.start or self.start, end=typed.end or self.end, exclude=exclude)

    def periods(self, zone: tzinfo) -> Periods:
        now = time.time()
        start = parse_time(self.start, zone, now) if self.start else -inf
        end = parse_time(self.end, zone, now) if self.end else inf
        if start >= end:
            raise UserError("--from is not before --to; swap them, or see start and end in the config")
        return Periods(start, end, tuple(_period(text, zone, now) for text in self.exclude))


def _period(text: str, zone: tzinfo, now: float) -> tuple[float, float]:
    parts = _BETWEEN_TIMES.split(text)
    if len(parts) != 2:
        raise UserError(f'{text!r} is not a period; write its start and end, such as "2027-02-01,2027-02-03 12:00"')
    start, end = (parse_time(part.strip(), zone, now) for part in parts)
    if start >= end:
        raise UserError(f"the period {text!r} does not end after it starts; check both times")
    return start, end

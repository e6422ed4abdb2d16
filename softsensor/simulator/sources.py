"""What the server can serve: the evaporator, or a recording of a real plant."""

import math
from bisect import bisect_right
from collections import deque
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import exact_duration, iso
from softsensor.errors import UserError
from softsensor.simulator import signals as site
from softsensor.simulator.evaporator import RUNNING_FEED, TAGS, UNIT, Evaporator

POLLS_FOR_A_RESULT = 4  # a replayed result is shown for at least this many sample periods
LAG_ROWS = 40
ASSAYS_BETWEEN_RETUNES = 20
_BIAS_MARGIN = 2.0  # g/L beyond the simulated analyser's usual bias, so that only a fault raises the notice


class Source(Protocol):
    name: str
    settings: dict[str, Any]  # a sensor's table in the daemon's config, without the nodes
    start: float
    end: float  # when it has nothing more to give
    result_hold: float  # the least time for which a lab result is shown
    plant: Evaporator | None  # None for a recording, which has no truth and takes no set point

    def advance(self, to: float) -> tuple[list[float], list[LabResult]]:
        """The tags at a time, NaN where bad, and the results reported since the last call."""


class LivePlant(Source):
    plant: Evaporator

    def __init__(self, plant: Evaporator) -> None:
        self.name = "evaporator"
        self.plant = plant
        self.start = plant.now
        self.end = math.inf
        self.result_hold = 600.0
        self.settings = {
            "unit": UNIT,
            "sample_period": "5s",
            "lag_range": "2h",
            "running": {"input": "F1", "above": RUNNING_FEED},
            "inputs": {name: {"unit": tag.unit, "expected_sign": tag.sign} for name, tag in plant.instruments.items()},
        }
        if plant.signals.lab_input:
            feed = TAGS[site.LAB_INPUT]
            self.settings["inputs"][site.LAB_INPUT] = {"lab": True, "unit": feed.unit, "expected_sign": feed.sign}
        if plant.signals.pump:
            self.settings["tags"] = {site.PUMP: {}}
            self.settings["running"] = f"{site.PUMP} and F1 > {RUNNING_FEED:g}"
        if analyser := plant.signals.analyser:
            self.settings["analyser"] = {
                "column": site.ANALYSER,
                "unit": UNIT,
                "dead_time": exact_duration(analyser.delay),
                "max_bias": max(map(abs, analyser.bias)) + _BIAS_MARGIN,
                "valid": {"column": site.ANALYSER_VALID},
            }
        if plant.signals.grades:
            self.settings["grade"] = {"column": site.GRADE}

    def advance(self, to: float) -> tuple[list[float], list[LabResult]]:
        self.plant.step_to(to)
        return self.plant.read().tolist(), self.plant.take_assays()


class Replay(Source):
    """Each value is carried forward until the next. The tags go bad one row after the last."""

    def __init__(
        self, tags: dict[str, TagSeries], results: list[LabResult], units: dict[str, str], start: float | None = None
    ) -> None:
        times = np.unique(np.concatenate([tag.times for tag in tags.values()]))
        draws = np.unique([result.drawn_at for result in results])
        if len(times) < 2 or len(draws) < 2:
            raise UserError("a replay needs at least two rows of tags and two assays; give a longer history")
        row = float(np.median(np.diff(times)))
        between_assays = float(np.median(np.diff(draws)))
        # The lab nodes show one result at a time, so they are polled faster than rows come if assays are as frequent.
        period = round(min(row, between_assays / (POLLS_FOR_A_RESULT + 2)), 3)
        self.name = "replay"
        self.plant = None
        self.settings = {
            "sample_period": exact_duration(period),
            "lag_range": exact_duration(round(LAG_ROWS * row, 3)),
            "retune_every": exact_duration(round(ASSAYS_BETWEEN_RETUNES * between_assays, 3)),
            "inputs": {name: {"unit": units[name]} if name in units else {} for name in tags},
        }
        self.start = float(times[0]) if start is None else start
        self._tags = list(tags.values())
        self._tags_end = float(times[-1]) + row
        if not times[0] <= self.start < self._tags_end:
            raise UserError(f"the recording runs from {iso(times[0])} to {iso(times[-1])}; start within that time")
        self._waiting = deque(sorted((r for r in results if report_time(r) >= self.start), key=report_time))
        self.result_hold = POLLS_FOR_A_RESULT * period
        self.end = max(self._tags_end, max(map(report_time, results)) + self.result_hold)

    def advance(self, to: float) -> tuple[list[float], list[LabResult]]:
        reported = []
        while self._waiting and report_time(self._waiting[0]) <= to:
            reported.append(self._waiting.popleft())
        return [_carried_forward(tag, to) if to < self._tags_end else math.nan for tag in self._tags], reported


def read_replay(folder: Path, start: float | None = None) -> Replay:
    from softsensor.adapters.files import ReadOptions, read_assays, read_tags  # slow to import

    for name in ("tags.csv", "assays.csv"):
        if not (folder / name).is_file():
            raise UserError(f"{folder} has no {name}; give a folder that holds tags.csv and assays.csv")
    tags = read_tags([folder / "tags.csv"], ReadOptions())
    return Replay(tags.series, read_assays([folder / "assays.csv"], ReadOptions()).results, tags.units, start)


def report_time(result: LabResult) -> float:
    return result.drawn_at if result.reported_at is None else result.reported_at


def _carried_forward(tag: TagSeries, at: float) -> float:
    row = bisect_right(tag.times, at) - 1
    return float(tag.values[row]) if row >= 0 else math.nan

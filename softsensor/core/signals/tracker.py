"""Follows one sensor's tags: the quality of each reading, and the window that ends at it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from softsensor.core.records import PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.analyser_log import AnalyserLog, AnalyserResults, reach
from softsensor.core.signals.history import TagHistory, window_step
from softsensor.core.signals.plant_events import mark_maintenance
from softsensor.core.signals.readings import Codes, Quality, Readings
from softsensor.core.signals.watch import OWN_MARKS, InputWatch
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.types import Floats


@dataclass(frozen=True)
class Analysed:
    """The analyser's recent results, each with the tags as they stood when its sample was taken."""

    results: AnalyserResults
    times: Floats  # (k,), of those windows
    cells: Floats  # (k, ages, tags)


@dataclass(frozen=True)
class Moments:
    """The tags that are read, as they stood at some times."""

    times: Floats  # (n,)
    quality: Codes  # (n, inputs)
    cells: Floats  # (n, ages, inputs), the window at each time
    analysed: Analysed | None = None  # None with no analyser


class InputTracker:
    def __init__(self, settings: SensorSettings, watch: InputWatch | None = None) -> None:
        self._settings = settings
        self._inputs = tuple(settings.read_tags)
        self.watch = watch or InputWatch(settings)
        self._history = TagHistory(settings)

    @property
    def analyser_log(self) -> AnalyserLog:
        return self._history.analyser

    def catch_up(self, stored: Iterable[Readings], seen_until: float) -> None:
        """Takes stored readings after a restart. The watch judges again those that it has not seen."""
        for readings in stored:
            seen = int(readings.times.searchsorted(seen_until, side="right"))
            self._history.extend(readings[:seen], self.watch.stale_after)
            if unseen := readings[seen:]:
                was_judged = np.isin(unseen.quality, OWN_MARKS)
                quality = np.where(was_judged, np.uint8(Quality.GOOD), unseen.quality)
                screened = self.watch.screen(Readings(unseen.times, unseen.values, quality))
                self._history.extend(screened, screened.stale_after)

    def replace_history(self, history: TagHistory) -> None:
        self._history = history

    def take(self, readings: Readings, events: Sequence[PlantEvent]) -> Moments:
        """Takes readings that are later than all before them."""
        screened = self.watch.screen(mark_maintenance(readings, self._inputs, events))
        cells = self._history.advance(screened, screened.stale_after)
        return Moments(screened.times, screened.quality, cells, self._analysed(screened.times))

    def at(self, time: float, events: Sequence[PlantEvent]) -> Moments:
        """For a time that is not before the last reading."""
        stale_after = self.watch.stale_after
        cells = self._history.cells(time, stale_after)
        quality = self._history.quality(time, stale_after)
        present = mark_maintenance(Readings(np.array([time]), cells[:1], quality[None]), self._inputs, events)
        return Moments(present.times, present.quality, cells[None], self._analysed(present.times))

    def _analysed(self, times: Floats) -> Analysed | None:
        settings = self._settings
        if settings.analyser is None:
            return None
        results = self.analyser_log.results.known_between(times[0] - reach(settings), times[-1])
        at = np.minimum(results.sampled_at, results.known_at - window_step(settings) / 2)
        if not len(at):
            return Analysed(results, at, np.zeros((0, WINDOW_STEPS + 1, len(self._inputs))))
        return Analysed(results, at, self._history.earlier(at))

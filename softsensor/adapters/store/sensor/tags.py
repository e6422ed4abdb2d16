"""One sensor's stored readings, and the windows that are cut from them."""

from collections.abc import Iterator
from itertools import pairwise
from math import isfinite

import numpy as np

from softsensor.adapters.store.samples.samples import Samples
from softsensor.core.records import Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.analyser_log import KEPT_FOR, AnalyserLog
from softsensor.core.signals.history import TagHistory, history_span, live_span, window_step
from softsensor.core.signals.readings import Readings
from softsensor.core.signals.watch import InputWatch
from softsensor.numerics.types import Floats

# A lag range of weeks holds millions of live samples, so they are read in parts.
_SAMPLES_AT_ONCE = 20_000
_MOST_PARTS = 50


class StoredTags:
    def __init__(self, samples: Samples, sensor: str, settings: SensorSettings, imported: InputWatch) -> None:
        self._samples = samples
        self._sensor = sensor
        self._settings = settings
        self._inputs = tuple(settings.read_tags)
        self.imported = imported  # what imported history has shown

    def last_sample_at(self) -> float | None:
        return self._samples.last_time(self._sensor)

    def add_history(self, screened: Readings) -> int:
        """Returns the number of rows that were new or changed."""
        return self._samples.import_readings(self._sensor, self._inputs, screened)

    def learn_from_import(self, watch: InputWatch) -> None:
        """The watch that has seen the later history takes over what the other has learnt."""
        if watch.last_at >= self.imported.last_at:
            watch.learn_from(self.imported)
            self.imported = watch
        else:
            self.imported.learn_from(watch)

    def after(self, start: float, end: float) -> Readings:
        """The rows later than `start`, up to `end`."""
        rows = self._samples.readings(self._sensor, self._inputs, start, end)
        return rows[int(rows.times.searchsorted(start, side="right")) :]

    def parts(self, start: float, end: float) -> Iterator[Readings]:
        """The rows from the last one at or before `start`, up to `end`."""
        if not isfinite(end):
            return
        length = max(_SAMPLES_AT_ONCE * self._settings.sample_period, (end - start) / _MOST_PARTS)
        edges = [*np.arange(start + length, end, length).tolist(), end]
        yield self._samples.readings(self._sensor, self._inputs, start, edges[0])
        for since, until in pairwise(edges):
            yield self.after(since, until)

    def history(self, until: float, stale_after: Floats) -> TagHistory:
        """All that the next live sample needs."""
        history = TagHistory(self._settings)
        start = until - live_span(self._settings)
        self.recall_analyser(history.analyser, until=start)
        return self._extended(history, start, until, stale_after)

    def recall_analyser(self, log: AnalyserLog, until: float) -> None:
        """Gives an empty log the analyser's stored results."""
        if self._settings.analyser:
            for rows in self.parts(until - KEPT_FOR, until):
                log.extend(rows)

    def _extended(self, history: TagHistory, start: float, until: float, stale_after: Floats) -> TagHistory:
        for rows in self.parts(start, until):
            history.extend(rows, self._stale_after_at(until, stale_after))
        return history

    def window(self, at: float, stale_after: Floats) -> Window:
        history = self._extended(TagHistory(self._settings), at - history_span(self._settings), at, stale_after)
        cells = history.cells(at, self._stale_after_at(at, stale_after))
        return Window(self._inputs, window_step(self._settings), cells)

    def _stale_after_at(self, at: float, stale_after: Floats) -> Floats:
        """Imported rows may be much further apart than live ones."""
        is_imported = at - history_span(self._settings) <= self.imported.last_at
        return np.maximum(stale_after, self.imported.stale_after) if is_imported else stale_after

"""A sensor whose inputs are only candidates, of which each retune chooses a few.

Only the inputs in use are watched and cut into windows at each sample, so only they cost time or can raise a doubt.
Until the first model, all are in use. The assays' windows keep every candidate, for the next choice.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from softsensor.core.records import PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import TagHistory, history_span, project
from softsensor.core.signals.plant_events import mark_maintenance
from softsensor.core.signals.readings import Codes, Readings
from softsensor.core.signals.tracker import InputTracker
from softsensor.core.signals.watch import InputWatch
from softsensor.numerics.types import Floats

MAX_CANDIDATES = 2000
# An input that comes into use learns its habits from about so many of its last readings.
_ROWS_REMEMBERED = 2000


@dataclass(frozen=True)
class InputChoice:
    kept: frozenset[str] = frozenset()  # inputs that every model has


def narrowed(settings: SensorSettings, inputs: Iterable[str]) -> SensorSettings:
    return settings.model_copy(update={"inputs": {name: settings.inputs[name] for name in inputs}})


class FixedInputs:
    """A sensor that uses all of its inputs, always."""

    def __init__(self, settings: SensorSettings) -> None:
        self.in_use = settings

    def take(self, readings: Readings) -> Readings:
        """Returns the readings of the inputs in use."""
        return readings

    def quality_of_all(self, readings: Readings, of_those_in_use: Codes) -> Codes:
        return of_those_in_use

    def stale_after_of_all(self, of_those_in_use: Floats) -> Floats:
        return of_those_in_use

    def window_in_use(self, assay_id: int, window: Window) -> Window:
        return window

    def use(self, inputs: tuple[str, ...], tracker: InputTracker, events: Sequence[PlantEvent]) -> InputTracker:
        """Returns the tracker for a model that has these inputs."""
        return tracker


class Candidates(FixedInputs):
    def __init__(self, settings: SensorSettings) -> None:
        super().__init__(settings)
        self._settings = settings
        self._columns = np.arange(len(settings.read_tags))
        self._recent: deque[Readings] = deque()
        self._rows = 0
        self._windows: dict[int, tuple[Window, Window]] = {}  # by assay: as it came, and of the inputs in use

    def take(self, readings: Readings) -> Readings:
        self._recent.append(readings)
        self._rows += len(readings)
        needed_since = readings.times[-1] - 2 * history_span(self._settings)
        while self._rows - len(self._recent[0]) >= _ROWS_REMEMBERED and self._recent[0].times[-1] < needed_since:
            self._rows -= len(self._recent.popleft())
        return self._narrow(readings)

    def quality_of_all(self, readings: Readings, of_those_in_use: Codes) -> Codes:
        quality = readings.quality.copy()
        quality[:, self._columns] = of_those_in_use
        return quality

    def stale_after_of_all(self, of_those_in_use: Floats) -> Floats:
        """The others have no limits of their own, and get the longest."""
        stale_after = np.full(len(self._settings.read_tags), of_those_in_use.max())
        stale_after[self._columns] = of_those_in_use
        return stale_after

    def window_in_use(self, assay_id: int, window: Window) -> Window:
        if assay_id not in self._windows or self._windows[assay_id][0] is not window:
            tags = tuple(self.in_use.read_tags)
            self._windows[assay_id] = window, Window(tags, window.step, project(window, tags, window.step))
        return self._windows[assay_id][1]

    def use(self, inputs: tuple[str, ...], tracker: InputTracker, events: Sequence[PlantEvent]) -> InputTracker:
        """What the old tracker has learnt of an input stays."""
        if inputs == tuple(self.in_use.inputs):
            return tracker
        names = list(self._settings.read_tags)
        self.in_use = narrowed(self._settings, inputs)
        tags = tuple(self.in_use.read_tags)
        self._columns = np.array([names.index(name) for name in tags])
        self._windows.clear()

        parts = zip(*((one.times, one.values, one.quality) for one in map(self._narrow, self._recent)), strict=True)
        recent = mark_maintenance(Readings(*map(np.concatenate, parts)), tags, events)
        fresh = InputWatch(self.in_use)
        screened = fresh.screen(recent)
        history = TagHistory(self.in_use)
        history.extend(screened, screened.stale_after)
        history.analyser = tracker.analyser_log
        watch = InputWatch(self.in_use, tracker.watch.state())
        watch.learn_from(fresh)
        following = InputTracker(self.in_use, watch)
        following.replace_history(history)
        return following

    def _narrow(self, readings: Readings) -> Readings:
        if self.in_use is self._settings:
            return readings
        return Readings(readings.times, readings.values[:, self._columns], readings.quality[:, self._columns])

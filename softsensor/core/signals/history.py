"""Turns irregular readings into the fixed windows that a model sees."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from softsensor.core.records import Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import analyser_log
from softsensor.core.signals.detectors.jumps import Jump
from softsensor.core.signals.readings import Codes, Quality, Readings
from softsensor.model.dataset import WINDOW_STEPS
from softsensor.numerics.masks import any_of
from softsensor.numerics.types import Bools, Floats, Ints

# Readings closer together than a quarter of a step are summed, so memory does not grow with the sample rate.
_GRAINS_PER_STEP = 4
_STEPS_BACK = np.arange(WINDOW_STEPS + 1)
_MIDDLES_BACK = np.maximum(_STEPS_BACK - 0.5, 0)
_LONG_AGO = -1e12

# The lowest and the highest believable reading, by input.
PlausibleRanges = dict[str, tuple[float, float]]


def window_step(settings: SensorSettings) -> float:
    return settings.lag_range / WINDOW_STEPS


def history_span(settings: SensorSettings) -> float:
    """How far back the readings for one window go."""
    return settings.lag_range + 2 * window_step(settings)


def live_span(settings: SensorSettings) -> float:
    """How far back the readings for one sample go. The analyser's results are compared with windows of their time."""
    if settings.analyser is None:
        return history_span(settings)
    return history_span(settings) + analyser_log.reach(settings) + settings.analyser.dead_time


def cell_times(at: Floats, step: float) -> Floats:
    """The middle of each row of the windows that end at `at`: (n,) → (n, ages)."""
    times: Floats = at[:, None] - _MIDDLES_BACK * step
    return times


class TagHistory:
    """The last lag range of readings. A good reading is carried forward to the next, unless that is `stale_after` late.

    It keeps two running totals for each input: the integral of its value, and the time for which it had one. The mean
    over any step is then the ratio of their differences.
    """

    def __init__(self, settings: SensorSettings) -> None:
        inputs = len(settings.read_tags)
        self._step = window_step(settings)
        self._span = live_span(settings)
        self.analyser = analyser_log.AnalyserLog(settings)
        self._times = np.array([_LONG_AGO])
        self._totals = np.zeros((1, 2, inputs))
        self._latest = np.full(inputs, np.nan)
        self._quality: Codes = np.full(inputs, Quality.MISSING, dtype=np.uint8)

    def extend(self, readings: Readings, stale_after: Floats) -> None:
        """`stale_after` is (inputs,), or has a row for each reading."""
        if len(readings):
            self._add(readings, readings.good_values, stale_after)
            self._forget_old()

    def advance(self, readings: Readings, stale_after: Floats) -> Floats:
        """Extends the history, and returns the window at each of the readings: (n, ages, inputs)."""
        self._forget_old()
        values = readings.good_values
        return self._windows(readings.times, self._add(readings, values, stale_after), values)

    def earlier(self, at: Floats) -> Floats:
        """The windows (n, ages, inputs) at rising times, each at least half a step before the last reading."""
        totals = _totals_at(at, self._times, self._totals)
        next_grain = _totals_at(at + self._step / _GRAINS_PER_STEP, self._times, self._totals) - totals
        integral, covered = next_grain[:, 0], next_grain[:, 1]
        has_a_value = covered > self._step / _GRAINS_PER_STEP / 2
        return self._windows(at, totals, integral / np.where(has_a_value, covered, np.nan))

    def quality(self, at: float, stale_after: Floats) -> Codes:
        is_stale = (at - self._times[-1] > stale_after) & (self._quality == Quality.GOOD.value)
        return np.where(is_stale, np.uint8(Quality.STALE), self._quality)

    def cells(self, at: float, stale_after: Floats) -> Floats:
        """The window at `at`, which is not before the last reading: (ages, inputs)."""
        age = at - self._times[-1]
        totals = self._totals[-1:] + _increments(self._latest[None], np.array([age]), stale_after)
        present = np.where(age > stale_after, np.nan, self._latest)
        window: Floats = self._windows(np.array([at]), totals, present[None])[0]
        return window

    def _add(self, readings: Readings, values: Floats, stale_after: Floats) -> Floats:
        """`values` are the readings' good ones. Returns the totals at each of the readings."""
        self.analyser.extend(readings)
        carried = np.concatenate([self._latest[None], values[:-1]])
        times = np.concatenate([self._times, readings.times])
        spans = readings.times - times[len(self._times) - 1 : -1]
        totals: Floats = self._totals[-1] + _increments(carried, spans, stale_after).cumsum(axis=0)
        # Grains are fixed in absolute time, so the means do not depend on when the history began.
        grains = times // (self._step / _GRAINS_PER_STEP)
        kept = np.concatenate([[True], grains[1:] != grains[:-1]])
        kept[-1] = True
        self._times = times.compress(kept)
        self._totals = np.concatenate([self._totals, totals]).compress(kept, axis=0)
        self._latest = values[-1].copy()
        self._quality = readings.quality[-1].copy()
        return totals

    def _forget_old(self) -> None:
        first = int(self._times.searchsorted(self._times[-1] - self._span)) - 1
        if first <= 0:
            return
        self._times = self._times[first:]
        # Totals that grew for ever would lose their last digits.
        self._totals = self._totals[first:] - self._totals[first]

    def _windows(self, at: Floats, totals_now: Floats, present: Floats) -> Floats:
        times, totals = self._times, self._totals
        if at[-1] > times[-1]:
            times = np.append(times, at[-1])
            totals = np.concatenate([totals, totals_now[-1:]])
        at_edges = _totals_at(at[:, None] - _STEPS_BACK[1:] * self._step, times, totals)
        at_edges = np.concatenate([totals_now[:, None], at_edges], axis=1)
        in_steps = at_edges[:, :-1] - at_edges[:, 1:]
        integral, covered = in_steps[:, :, 0], in_steps[:, :, 1]
        # A step needs a value for half of its time. The margin allows for rounding at exactly half.
        means = integral / np.where(covered >= self._step / 2 * (1 - 1e-6), covered, np.nan)
        return np.concatenate([present[:, None], means], axis=1)


def _totals_at(at: Floats, times: Floats, totals: Floats) -> Floats:
    """Between the totals that are kept: (...) → (..., 2, inputs)."""
    after = np.maximum(times.searchsorted(at), 1)
    later_times, later = times[after], totals.take(after, axis=0)
    share_left = (later_times - at) / (later_times - times[after - 1])
    between: Floats = later - share_left[..., None, None] * (later - totals.take(after - 1, axis=0))
    return between


def _increments(carried: Floats, spans: Floats, stale_after: Floats) -> Floats:
    """What values (n, inputs), carried forward over `spans` (n,), add to the totals: (n, 2, inputs)."""
    counts = ~np.isnan(carried) & (spans[:, None] <= stale_after)
    covered = np.where(counts, spans[:, None], 0.0)
    return np.array([np.where(counts, carried, 0.0) * covered, covered]).swapaxes(0, 1)


def cut_window(settings: SensorSettings, readings: Readings, at: float, stale_after: Floats) -> Window:
    """The tags as they were at `at`, from screened readings that may reach far to either side."""
    first, last = np.searchsorted(readings.times, [at - history_span(settings), at], side="right")
    history = TagHistory(settings)
    history.extend(readings[max(first - 1, 0) : last], stale_after)
    return Window(tuple(settings.read_tags), window_step(settings), history.cells(at, stale_after))


def project(window: Window, inputs: tuple[str, ...], step: float) -> Floats:
    """The cells of a window that was cut under other settings. What it did not see is NaN."""
    cells = window.cells
    if window.inputs == inputs and window.step == step and cells.shape[-2] == len(_STEPS_BACK):
        return cells
    ages = cells.shape[-2]
    if window.step == step and ages == len(_STEPS_BACK):
        columns = _columns(window.inputs, inputs)
        taken = cells.take(columns, axis=-1)
        if any_of(is_absent := columns < 0):
            np.copyto(taken, np.nan, where=is_absent)
        return taken
    padded = np.full((*cells.shape[:-2], ages + 1, len(window.inputs) + 1), np.nan)
    padded[..., :-1, :-1] = cells
    rows = np.ceil(-cell_times(np.zeros(1), step)[0] / window.step).astype(np.intp)
    projected: Floats = padded[..., np.minimum(rows, ages), :][..., _columns(window.inputs, inputs)]
    return projected


@lru_cache(maxsize=4096)
def _columns(names: tuple[str, ...], wanted: tuple[str, ...]) -> Ints:
    """Where each wanted name is among the names, or -1."""
    places = {name: place for place, name in enumerate(names)}
    return np.array([places.get(name, -1) for name in wanted], dtype=np.intp)


def blank_implausible(cells: Floats, inputs: tuple[str, ...], ranges: PlausibleRanges) -> Bools:
    """Edits the windows (n, ages, inputs). Returns where they were implausible."""
    low, high = np.array([ranges.get(name, (-np.inf, np.inf)) for name in inputs]).T
    implausible: Bools = (cells < low) | (cells > high)
    cells[implausible] = np.nan
    return implausible


def remove_offsets(cells: Floats, inputs: tuple[str, ...], step: float, at: Floats, offsets: Iterable[Jump]) -> None:
    """Puts the windows (n, ages, inputs), which end at `at`, in the terms of the instruments before they shifted."""
    for offset in offsets:
        if offset.input in inputs:
            times = cell_times(at, step)
            tag = cells[..., inputs.index(offset.input)]
            tag[times >= offset.at] -= offset.size
            # The step lies somewhere in these means.
            tag[:, 1:][(times[:, 1:] > offset.at - 2 * step) & (times[:, 1:] < offset.at + step / 2)] = np.nan

"""Turns irregular readings into the fixed windows that a model sees."""

import numpy as np

from softsensor.core.records import Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.readings import Codes, Quality, Readings
from softsensor.model.dataset import WINDOW_STEPS
from softsensor.numerics.types import Floats

# Readings closer together than a quarter of a step are summed, so memory does not grow with the sample rate.
_GRAINS_PER_STEP = 4
_STEPS_BACK = np.arange(WINDOW_STEPS + 1)


def window_step(settings: SensorSettings) -> float:
    return settings.lag_range / WINDOW_STEPS


def history_span(settings: SensorSettings) -> float:
    """How far back the readings for one window go."""
    return settings.lag_range + 2 * window_step(settings)


def cell_times(at: Floats, step: float) -> Floats:
    """The middle of each row of the windows that end at `at`: (n,) → (n, rows)."""
    times: Floats = at[:, None] - np.maximum(_STEPS_BACK - 0.5, 0) * step
    return times


class TagHistory:
    """The last lag range of readings, as the integral of each held value and of the time that it was good."""

    def __init__(self, settings: SensorSettings) -> None:
        self._step = window_step(settings)
        self._span = history_span(settings)
        inputs = len(settings.inputs)
        self._edges = np.array([-1e12])
        self._amounts = np.zeros((0, 2 * inputs))
        self._latest = np.full(inputs, np.nan)
        self._quality: Codes = np.full(inputs, Quality.MISSING, dtype=np.uint8)

    def extend(self, readings: Readings, holds: Floats) -> None:
        """`holds` is, for each input, the longest gap across which its value is held."""
        if not len(readings):
            return
        good = np.where(readings.quality == 0, readings.values, np.nan)
        edges = np.concatenate([self._edges, readings.times])
        spans = np.diff(edges[-len(readings) - 1 :])
        held = np.concatenate([self._latest[None], good[:-1]])
        amounts = np.concatenate([self._amounts, _amounts(held, spans, holds)])
        first = max(int(edges.searchsorted(edges[-1] - self._span)) - 1, 0)
        # Grains are fixed in absolute time, so the sums do not depend on when the history began.
        grains = edges[first:-1] // (self._step / _GRAINS_PER_STEP)
        starts = first + np.flatnonzero(np.append(True, grains[1:] != grains[:-1]))
        self._amounts = np.add.reduceat(amounts, starts)
        self._edges = np.append(edges[starts], edges[-1])
        self._latest, self._quality = good[-1].copy(), readings.quality[-1].copy()

    def quality(self, at: float, holds: Floats) -> Codes:
        is_stale = (at - self._edges[-1] > holds) & (self._quality == 0)
        return np.where(is_stale, np.uint8(Quality.STALE), self._quality)

    def cells(self, at: float, holds: Floats) -> Floats:
        """The window at `at`, which is not before the last reading: (WINDOW_STEPS + 1, inputs)."""
        age = at - self._edges[-1]
        edges, amounts = self._edges, self._amounts
        if age > 0:
            edges = np.append(edges, at)
            amounts = np.concatenate([amounts, _amounts(self._latest[None], np.array([age]), holds)])
        # Summed from the newest, so that rounding does not depend on how much older history is kept.
        ages, amounts = at - edges[::-1], amounts[::-1]
        position = np.interp(_STEPS_BACK * self._step, ages, np.arange(len(ages)))
        whole = np.minimum(position.astype(np.intp), len(amounts) - 1)
        totals = np.cumsum(amounts, axis=0)[whole] - (whole + 1 - position)[:, None] * amounts[whole]
        sums, covered = np.hsplit(totals[1:] - totals[:-1], 2)
        means = sums / np.where(covered >= self._step / 2, covered, np.nan)
        return np.concatenate([np.where(age > holds, np.nan, self._latest)[None], means])


def _amounts(held: Floats, spans: Floats, holds: Floats) -> Floats:
    counts = ~np.isnan(held) & (spans[:, None] <= holds)
    covered = counts * spans[:, None]
    return np.concatenate([np.where(counts, held, 0) * covered, covered], axis=1)


def cut_window(settings: SensorSettings, readings: Readings, at: float, holds: Floats) -> Window:
    """The tags as they were at `at`, from screened readings that may reach far to either side."""
    first, last = np.searchsorted(readings.times, [at - history_span(settings), at], side="right")
    history = TagHistory(settings)
    history.extend(readings[max(first - 1, 0) : last], holds)
    return Window(tuple(settings.inputs), window_step(settings), history.cells(at, holds))


def project(window: Window, inputs: tuple[str, ...], step: float) -> Floats:
    """The cells of a window that was cut under other settings. What it did not see is NaN."""
    if window.inputs == inputs and window.step == step and len(window.cells) == len(_STEPS_BACK):
        return window.cells
    padded = np.pad(window.cells, ((0, 1), (0, 1)), constant_values=np.nan)
    rows = np.ceil(-cell_times(np.zeros(1), step)[0] / window.step).astype(np.intp)
    columns = [window.inputs.index(name) if name in window.inputs else -1 for name in inputs]
    cells: Floats = padded[np.minimum(rows, len(window.cells))][:, columns]
    return cells

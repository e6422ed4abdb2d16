"""Judges each reading of a sensor's inputs, from the readings before it alone."""

from typing import Any

import numpy as np

from softsensor.core.readings import Quality, Readings, TagSeries
from softsensor.core.settings import SensorSettings
from softsensor.numerics.types import Bools, Floats

# Control systems mark a dead instrument with numbers such as 3.4e38.
ABSURD = 1e15
# A tag that has hardly ever moved, such as a set point, cannot be told from a frozen one.
_CHANGES_TO_LEARN = 30
# The limit is a multiple of the third-longest flat run, so that two real freezes do not teach it.
_RUNS_KEPT = 3
_RUN_MARGIN = 3.0
_GAP_MARGIN = 8.0
_GAPS_TO_LEARN = 10
_STOPS_KEPT = 500
_BATCH = 20_000
_ARRAYS = ("recent", "changed_at", "changes", "longest_runs")


def align(series: list[TagSeries], times: Floats | None = None, most_cells: float = np.inf) -> Readings:
    """Puts tags on one time axis. A value holds until its tag's next one, and is never interpolated.

    Tags that each have their own times multiply the rows. Past `most_cells`, only every n-th row is made, which
    still leaves as many as the busiest tag has.
    """
    if times is None:
        axes = list({id(tag.times): tag.times for tag in series}.values())
        times = np.unique(np.concatenate(axes)) if len(axes) > 1 else axes[0]
        if (every := int(len(times) / max(most_cells / len(series), *map(len, axes), 1))) > 1:
            times = times[(len(times) - 1) % every :: every]
    values = np.empty((len(times), len(series)))
    for column, tag in enumerate(series):
        rows = slice(1, None) if tag.times is times else np.searchsorted(tag.times, times, side="right")
        values[:, column] = np.append(np.nan, tag.values)[rows]
    return Readings(times, values, np.isnan(values).astype(np.uint8) * np.uint8(Quality.BAD))


def stopped(settings: SensorSettings, inputs: tuple[str, ...], values: Floats) -> Bools:
    """Where `values`, shaped (..., inputs), show the plant stopped. A missing value shows nothing."""
    result = np.zeros(values.shape[:-1], dtype=bool)
    if (running := settings.running) and running.input in inputs:
        tag = values[..., inputs.index(running.input)]
        if running.above is not None:
            result |= tag <= running.above
        if running.below is not None:
            result |= tag >= running.below
    return result


class InputWatch:
    """Marks readings out of range, spiking or frozen, and notes the plant's stops."""

    def __init__(self, settings: SensorSettings) -> None:
        self._settings = settings
        self._inputs = tuple(settings.inputs)
        tags = settings.inputs.values()
        self._low, self._high = np.array([tag.valid_range or (-ABSURD, ABSURD) for tag in tags]).T
        self._spike = np.array([tag.spike_limit or np.inf for tag in tags])
        self._frozen_after = np.array([tag.frozen_after or np.nan for tag in tags])
        self._shortest_limit = max(10 * settings.sample_period, settings.lag_range / 8)
        self.recent = np.full((len(tags), 2), np.nan)
        self.changed_at = np.full(len(tags), np.nan)
        self.changes = np.zeros(len(tags))
        self.longest_runs = np.zeros((len(tags), _RUNS_KEPT))
        self.last_at = -np.inf
        self.gaps = self.gap_octaves = 0  # for the geometric mean of the gaps between rows, which outages hardly move
        self.stops: list[float] = []  # the last moment of each stop

    @property
    def holds(self) -> Floats:
        """For each input, how long a reading stands with none after it before it is stale."""
        usual_gap = 2 ** (self.gap_octaves / self.gaps) if self.gaps >= _GAPS_TO_LEARN else 0.0
        return np.maximum(self._limits(self.longest_runs[:, 0]), _GAP_MARGIN * usual_gap)

    def screen(self, readings: Readings) -> Readings:
        """The same readings with their quality marked. One batch or row by row gives the same marks."""
        quality = readings.quality.copy()
        for start in range(0, len(readings), _BATCH):
            rows = slice(start, start + _BATCH)
            self._mark(Readings(readings.times[rows], readings.values[rows], quality[rows]))
        return Readings(readings.times, readings.values, quality)

    def _limits(self, runs: Floats) -> Floats:
        learnt = np.maximum(_RUN_MARGIN * runs, self._shortest_limit)
        return np.where(np.isnan(self._frozen_after), learnt, self._frozen_after)

    def _mark(self, batch: Readings) -> None:
        times, values, quality = batch.times, batch.values, batch.quality
        quality[(quality == 0) & np.isnan(values)] = Quality.BAD
        quality[(quality == 0) & ((values < self._low) | (values > self._high))] = Quality.OUT_OF_RANGE
        usable = quality == 0
        seen = _held_forward(np.concatenate([self.recent.T, np.where(usable, values, np.nan)]))
        # Against the last two readings, so that the return from a spike is not a spike.
        jump = np.minimum(abs(seen[2:] - seen[1:-1]), abs(seen[2:] - seen[:-2]))
        quality[usable & (jump > self._spike)] = Quality.SPIKE
        is_stopped = stopped(self._settings, self._inputs, np.where(quality == 0, values, np.nan))
        # A stopped plant is flat for a good reason: its rows restart every run, and teach nothing.
        changed = (usable & (values != seen[1:-1])) | is_stopped[:, None]
        quality[(quality == 0) & self._frozen(times, changed)] = Quality.FROZEN
        self._note_stops(times[is_stopped])
        self.recent = seen[-2:].T.copy()
        gaps = np.diff(np.append(self.last_at, times) if self.last_at > -np.inf else times)
        self.gaps += len(gaps)
        self.gap_octaves += int(np.log2(np.maximum(gaps, 0.001)).round().sum())
        self.last_at = float(times[-1])

    def _frozen(self, times: Floats, changed: Bools) -> Bools:
        since = np.fmax.accumulate(np.concatenate([self.changed_at[None], np.where(changed, times[:, None], np.nan)]))
        # A run ends at the last row that showed its value, so a gap in the rows teaches nothing.
        ended = np.append(self.last_at, times[:-1])[:, None] - since[:-1]
        runs = np.repeat(self.longest_runs[None, :, 0], len(times), axis=0)
        for row, tag in zip(*np.nonzero(changed & (ended > runs)), strict=True):
            longest = self.longest_runs[tag]
            if ended[row, tag] > longest[0]:
                longest[0] = ended[row, tag]
                longest.sort()
                runs[row:, tag] = longest[0]
        changes = self.changes + np.cumsum(changed, axis=0)
        self.changed_at, self.changes = since[-1].copy(), changes[-1].copy()
        judged = (changes >= _CHANGES_TO_LEARN) | ~np.isnan(self._frozen_after)
        frozen: Bools = judged & (times[:, None] - since[1:] > self._limits(runs))
        return frozen

    def _note_stops(self, times: Floats) -> None:
        if len(times):
            moments = np.append(self.stops[-1:], times)
            ends = moments[np.append(np.diff(moments) > self._settings.lag_range, True)]
            self.stops = [*self.stops[:-1], *ends.tolist()][-_STOPS_KEPT:]

    def snapshot(self) -> dict[str, Any]:
        """What has been learnt, as plain JSON. It is kept by input name, so inputs may change."""
        inputs = {
            name: {key: _with_nulls(getattr(self, key)[column]) for key in _ARRAYS}
            for column, name in enumerate(self._inputs)
        }
        last_at = self.last_at if self.last_at > -np.inf else None
        return {"inputs": inputs, "last_at": last_at, "gaps": [self.gaps, self.gap_octaves], "stops": self.stops}

    def restore(self, snapshot: dict[str, Any]) -> None:
        for column, name in enumerate(self._inputs):
            for key, value in snapshot["inputs"].get(name, {}).items():
                getattr(self, key)[column] = np.array(value, dtype=float)
        self.last_at = -np.inf if snapshot["last_at"] is None else snapshot["last_at"]
        (self.gaps, self.gap_octaves), self.stops = snapshot["gaps"], list(snapshot["stops"])

    def learn_from(self, other: "InputWatch") -> None:
        """Takes over what imported history has shown. Doing so twice changes nothing."""
        self.longest_runs = np.maximum(self.longest_runs, other.longest_runs)
        self.changes = np.maximum(self.changes, other.changes)
        self.stops = sorted({*self.stops, *other.stops})[-_STOPS_KEPT:]


def _held_forward(values: Floats) -> Floats:
    missing = np.isnan(values)
    if not missing.any():
        return values
    rows = np.maximum.accumulate(np.where(missing, 0, np.arange(len(values))[:, None]))
    return np.take_along_axis(values, rows, axis=0)


def _with_nulls(values: Floats) -> object:
    return np.where(np.isnan(values), np.array(None), values).tolist()

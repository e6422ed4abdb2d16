"""Judges each reading of a sensor's inputs, from the readings before it alone."""

from typing import Any

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.freezes import Freezes
from softsensor.core.signals.jumps import Jumps
from softsensor.core.signals.readings import Quality, Readings, TagSeries, with_nulls
from softsensor.model import ABSURD as ABSURD
from softsensor.numerics.types import Bools, Floats

_GAP_MARGIN = 8.0
_GAPS_TO_LEARN = 10
_STOPS_KEPT = 500
_BATCH = 20_000
_TOGETHER = ""  # in a snapshot; no input has this name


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
    """Marks readings out of range, spiking or frozen, and notes the plant's stops and the inputs' jumps."""

    def __init__(self, settings: SensorSettings) -> None:
        self._settings = settings
        self._inputs = tuple(settings.inputs)
        tags = settings.inputs.values()
        self._low, self._high = np.array([tag.valid_range or (-ABSURD, ABSURD) for tag in tags]).T
        self._spike = np.array([tag.spike_limit or np.inf for tag in tags])
        self._freezes = Freezes(settings)
        self.jumps = Jumps(self._inputs)
        self.recent = np.full((len(tags), 2), np.nan)
        self.last_at = -np.inf
        self.gaps = self.gap_octaves = 0  # for the geometric mean of the gaps between rows, which outages hardly move
        self.stops: list[float] = []  # the last moment of each stop

    @property
    def stale_after(self) -> Floats:
        """For each input, how long a reading is carried forward when no other follows it."""
        usual_gap = 2 ** (self.gap_octaves / self.gaps) if self.gaps >= _GAPS_TO_LEARN else 0.0
        return np.maximum(self._freezes.limits, _GAP_MARGIN * usual_gap)

    holds = stale_after

    def screen(self, readings: Readings) -> Readings:
        """The same readings with their quality marked. One batch or row by row gives the same marks."""
        quality = readings.quality.copy()
        for start in range(0, len(readings), _BATCH):
            rows = slice(start, start + _BATCH)
            self._mark(Readings(readings.times[rows], readings.values[rows], quality[rows]))
        return Readings(readings.times, readings.values, quality)

    def _mark(self, batch: Readings) -> None:
        times, values, quality = batch.times, batch.values, batch.quality
        quality[(quality == 0) & np.isnan(values)] = Quality.BAD
        quality[(quality == 0) & ((values < self._low) | (values > self._high))] = Quality.OUT_OF_RANGE
        usable = quality == 0
        numbers = np.where(usable, values, np.nan)
        self.jumps.find(times, numbers)
        seen = _held_forward(np.concatenate([self.recent.T, numbers]))
        # Against the last two readings, so that the return from a spike is not a spike.
        jump = np.minimum(abs(seen[2:] - seen[1:-1]), abs(seen[2:] - seen[:-2]))
        quality[usable & (jump > self._spike)] = Quality.SPIKE
        is_stopped = stopped(self._settings, self._inputs, np.where(quality == 0, values, np.nan))
        # A stopped plant is flat for a good reason: its rows restart every run, and teach nothing.
        changed = (usable & (values != seen[1:-1])) | is_stopped[:, None]
        quality[(quality == 0) & self._freezes.find(times, usable, changed)] = Quality.FROZEN
        self._note_stops(times[is_stopped])
        self.recent = seen[-2:].T.copy()
        gaps = np.diff(np.append(self.last_at, times) if self.last_at > -np.inf else times)
        self.gaps += len(gaps)
        self.gap_octaves += int(np.log2(np.maximum(gaps, 0.001)).round().sum())
        self.last_at = float(times[-1])

    def _note_stops(self, times: Floats) -> None:
        if len(times):
            moments = np.append(self.stops[-1:], times)
            ends = moments[np.append(np.diff(moments) > self._settings.lag_range, True)]
            self.stops = [*self.stops[:-1], *ends.tolist()][-_STOPS_KEPT:]

    def _learnt(self) -> dict[str, Floats]:
        return {"recent": self.recent} | {key: getattr(self._freezes, key) for key in Freezes.LEARNT}

    def snapshot(self) -> dict[str, Any]:
        """What has been learnt, as plain JSON. It is kept by input name, so inputs may change."""
        inputs: dict[str, dict[str, object]] = {name: {} for name in (*self._inputs, _TOGETHER)}
        for key, array in self._learnt().items():
            for entry, row in zip(inputs.values(), array, strict=False):
                entry[key] = with_nulls(row)
        last_at = self.last_at if self.last_at > -np.inf else None
        gaps, jumps = [self.gaps, self.gap_octaves], self.jumps.snapshot()
        return {"inputs": inputs, "last_at": last_at, "gaps": gaps, "stops": self.stops, "jumps": jumps}

    def restore(self, snapshot: dict[str, Any]) -> None:
        learnt = self._learnt()
        for row, name in enumerate((*self._inputs, _TOGETHER)):
            for key, value in snapshot["inputs"].get(name, {}).items():
                learnt[key][row] = np.array(value, dtype=float)
        self.last_at = -np.inf if snapshot["last_at"] is None else snapshot["last_at"]
        (self.gaps, self.gap_octaves), self.stops = snapshot["gaps"], list(snapshot["stops"])
        self.jumps.restore(snapshot["jumps"])

    def learn_from(self, other: "InputWatch") -> None:
        """Takes over what imported history has shown. Doing so twice changes nothing."""
        self._freezes.learn_from(other._freezes)
        self.jumps.learn_from(other.jumps)
        self.stops = sorted({*self.stops, *other.stops})[-_STOPS_KEPT:]


def _held_forward(values: Floats) -> Floats:
    missing = np.isnan(values)
    if not missing.any():
        return values
    rows = np.maximum.accumulate(np.where(missing, 0, np.arange(len(values))[:, None]))
    return np.take_along_axis(values, rows, axis=0)

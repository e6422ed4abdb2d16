"""An input that is itself a lab result. It is unknown until it is reported, and then counts from its draw.

Between draws and after the last one, nobody knows the value. It is taken to wander about its mean μ with variance σ²,
and to keep a correlation of ρ(τ) = exp(-τ / T) over a time τ. With a = ρ(since the draw before) and
b = ρ(until the draw after), which is 0 while there is none:

    value    = μ + [a (1 - b²) (before - μ) + b (1 - a²) (after - μ)] / (1 - a² b²)
    variance = σ² (1 - a²) (1 - b²) / (1 - a² b²)

So a result that says little about the next one soon gives way to the mean, and a steady input is simply held.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from softsensor.core.records import Assay
from softsensor.core.signals.readings import Codes, Quality
from softsensor.model import OVERDUE_INTERVALS
from softsensor.numerics.types import Floats

# The mean, the variance and the correlation are taken from the latest so many results.
_RESULTS_JUDGED = 200
# From one result to the next. The least still lets a result count for a draw that is a few minutes from its own.
_LEAST_CORRELATION = 0.05
_MOST_CORRELATION = 0.999
# In spans from the 10% to the 90% quantile. A slipped decimal point must not pass for the input's variance.
_FURTHEST_COUNTED = 1.5
# A result may be this many usual intervals later than usual with nothing amiss.
_USUAL_LATENESS = 0.25


class LabValues(Protocol):
    def values(self, times: Floats) -> Floats:
        """In the shape of `times`. NaN before the first result."""


class LabSeries:
    """One lab input's results, as far as they have been reported."""

    def __init__(self, assays: Iterable[Assay] = ()) -> None:
        self.assays = {assay.id: assay for assay in assays}
        rows = [
            (one.drawn_at, one.reported_at, one.value) for one in self.assays.values() if one.decision != "retracted"
        ]
        drawn_at, reported_at, values = np.array(sorted(rows)).reshape(-1, 3).T
        # Results of one draw are replicates, and count as one.
        self._drawn_at, draw, counts = np.unique(drawn_at, return_inverse=True, return_counts=True)
        self._values = np.bincount(draw, values) / counts
        self._reported_at = reported_at[counts.cumsum() - 1]
        recent = slice(-_RESULTS_JUDGED, None)
        self._habit = _Habit.of(self._drawn_at[recent], self._reported_at[recent], self._values[recent])

    @property
    def last_drawn_at(self) -> float | None:
        return float(self._drawn_at[-1]) if len(self._drawn_at) else None

    def revised(self, assays: Iterable[Assay]) -> "LabSeries":
        return LabSeries([*self.assays.values(), *assays])

    def latest(self, times: Floats) -> tuple[Floats, Codes]:
        """The last result that was drawn by each time, and its quality then."""
        place = self._drawn_at.searchsorted(times, side="right")
        age = times - np.append(-np.inf, self._drawn_at)[place]
        is_overdue = age > self._habit.turnaround + OVERDUE_INTERVALS * self._habit.interval
        quality = np.select([place == 0, is_overdue], [Quality.MISSING, Quality.STALE], Quality.GOOD)
        return np.append(np.nan, self._values)[place], quality.astype(np.uint8)

    def values(self, times: Floats) -> Floats:
        place, a, b = self._neighbours(times)
        mean = self._habit.mean
        deviations = np.concatenate([[np.nan], self._values - mean, [0.0]])
        weighted = a * (1 - b**2) * deviations[place] + b * (1 - a**2) * deviations[place + 1]
        return np.asarray(mean + weighted / (1 - (a * b) ** 2))

    def variance(self, times: Floats) -> Floats:
        """Of the true value about `values`."""
        _, a, b = self._neighbours(times)
        return np.asarray(self._habit.variance * (1 - a**2) * (1 - b**2) / (1 - (a * b) ** 2))

    def variance_as_known(self, at: Floats, delay: float) -> Floats:
        """Of the value `delay` before each time, from only the results that had been reported by that time."""
        drawn_at = np.append(-np.inf, self._drawn_at)[self._last_reported(at)]
        return self._variance_at_age(at - delay - drawn_at)

    def usual_variance(self, delay: float) -> float:
        """The most that the variance comes to while results arrive as they usually do."""
        oldest = self._habit.turnaround + (1 + _USUAL_LATENESS) * self._habit.interval
        return float(self._variance_at_age(np.array(oldest - delay)))

    def last_reported(self, times: Floats) -> Floats:
        """What a display would have shown at each time."""
        return np.asarray(np.append(np.nan, self._values)[self._last_reported(times)])

    def _last_reported(self, times: Floats) -> np.typing.NDArray[np.intp]:
        """The place of the latest draw that had been reported by each time, counted from 1; 0 if there is none."""
        # A draw that is reported after a later one never becomes the latest.
        shown_from = np.minimum.accumulate(self._reported_at[::-1])[::-1]
        return np.asarray(shown_from.searchsorted(times, side="right"))

    def _variance_at_age(self, age: Floats) -> Floats:
        return np.asarray(self._habit.variance * (1 - np.exp(-2 * np.maximum(age, 0) / self._habit.memory)))

    def _neighbours(self, times: Floats) -> tuple[np.typing.NDArray[np.intp], Floats, Floats]:
        place = np.asarray(self._drawn_at.searchsorted(times, side="right"))
        draws = np.concatenate([[-np.inf], self._drawn_at, [np.inf]])
        a = np.exp((draws[place] - times) / self._habit.memory)
        b = np.exp((times - draws[place + 1]) / self._habit.memory)
        return place, a, b


LabInputs = Mapping[str, LabSeries]


@dataclass(frozen=True)
class AsReported:
    """A lab input as a control system has it: the last result, from its report on."""

    series: LabSeries

    def values(self, times: Floats) -> Floats:
        return self.series.last_reported(times)


@dataclass(frozen=True)
class _Habit:
    mean: float
    variance: float
    memory: float  # T, in seconds
    interval: float
    turnaround: float

    @classmethod
    def of(cls, drawn_at: Floats, reported_at: Floats, values: Floats) -> "_Habit":
        if len(values) < 2:
            return cls(float(values.sum()), variance=0.0, memory=1.0, interval=np.inf, turnaround=0.0)
        low, high = np.quantile(values, [0.1, 0.9])
        if high > low:
            values = values.clip(low - _FURTHEST_COUNTED * (high - low), high + _FURTHEST_COUNTED * (high - low))
        variance = float(values.var(ddof=1))
        correlation = 1 - np.mean(np.diff(values) ** 2) / (2 * variance) if variance else 1.0
        interval = float(np.median(np.diff(drawn_at)))
        memory = -interval / np.log(np.clip(correlation, _LEAST_CORRELATION, _MOST_CORRELATION))
        # Old results that were loaded in one go have late report times, so the quicker ones show the turnaround.
        turnaround = float(np.quantile(reported_at - drawn_at, 0.25))
        return cls(float(values.mean()), variance, float(memory), interval, turnaround)

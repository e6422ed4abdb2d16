"""What is usual for each input: its level, and its step from one reading to the next.

They are judged from probes, which are healthy readings taken at even times over about the last dozen lag ranges.
"""

from dataclasses import dataclass

import numpy as np

from softsensor.numerics.types import Bools, Floats

_PROBES_PER_LAG_RANGE = 8
_PROBES_KEPT = 96
_PROBES_TO_LEARN = 20
# An input is steady if the middle 60% of its probes span less than this share of its level. Most flows are.
_STEADY_SPREAD = 0.4
# A steady input has collapsed when it is this near zero, as a share of its level.
_COLLAPSED = 0.05
# Any input is at rest when it is this near zero, as a share of its larger values. A closed valve's flow is.
_AT_REST = 0.02
# The band within which an input is quiet, as a share of its usual step. Noise of a twentieth of the usual fits in it.
_QUIET_BAND = 0.5
# An input that repeats its value less often than this has no reason to sit on one value, unless it is clipped there.
_SELDOM_REPEATS = 0.1


@dataclass
class HabitMemory:
    """Each array has a row for each input. NaN is not known."""

    levels: Floats  # (inputs, _PROBES_KEPT), the oldest first
    steps: Floats  # each probe's distance from the reading before it
    collapsed_below: Floats  # 0 for an input that is not steady
    at_rest_below: Floats
    quiet_band: Floats
    repeat_share: Floats

    @classmethod
    def blank(cls, inputs: int) -> "HabitMemory":
        probes = (np.full((inputs, _PROBES_KEPT), np.nan) for _ in range(2))
        return cls(*probes, *(np.full(inputs, np.nan) for _ in range(4)))


class Habits:
    def __init__(self, inputs: int, lag_range: float) -> None:
        self._probe_every = lag_range / _PROBES_PER_LAG_RANGE
        self.memory = HabitMemory.blank(inputs)

    @property
    def is_steady(self) -> Bools:
        return self.memory.collapsed_below > 0

    @property
    def seldom_repeats(self) -> Bools:
        return self.memory.repeat_share < _SELDOM_REPEATS

    def is_collapsed(self, values: Floats) -> Bools:
        return abs(values) < self.memory.collapsed_below

    def is_at_rest(self, values: Floats) -> Bools:
        return abs(values) <= np.fmax(self.memory.at_rest_below, 0)

    def is_due(self, last_at: float, until: float) -> bool:
        """Whether a probe falls among the rows from after `last_at` to `until`."""
        return max(last_at, 0) // self._probe_every != until // self._probe_every

    def probe(self, last_at: float, times: Floats, values: Floats, before: Floats, healthy: Bools) -> None:
        """Takes the next rows (n, inputs), which follow the time `last_at`."""
        slots = np.append(max(last_at, 0), times) // self._probe_every
        rows = np.flatnonzero(slots[1:] != slots[:-1])
        memory = self.memory
        for tag in range(values.shape[1]):
            taken = rows[healthy[rows, tag]]
            memory.levels[tag] = np.append(memory.levels[tag], values[taken, tag])[-_PROBES_KEPT:]
            steps = abs(values[taken, tag] - before[taken, tag])
            memory.steps[tag] = np.append(memory.steps[tag], steps)[-_PROBES_KEPT:]

    def update(self) -> None:
        """Sets the limits from the probes so far."""
        memory = self.memory
        for tag in np.flatnonzero(np.isfinite(memory.steps).sum(axis=1) >= _PROBES_TO_LEARN):
            known = np.isfinite(memory.steps[tag])
            levels, steps = memory.levels[tag, known], memory.steps[tag, known]
            low, level, high = np.quantile(levels, [0.2, 0.5, 0.8])
            memory.collapsed_below[tag] = _COLLAPSED * level if high - low < _STEADY_SPREAD * level else 0.0
            memory.repeat_share[tag] = np.mean(steps == 0)
            if (moved := steps > 0).any():
                memory.at_rest_below[tag] = _AT_REST * np.quantile(abs(levels[moved]), 0.9)
                # The largest steps are cut down, or one move of a set point would outweigh all the noise.
                usual_step = np.minimum(steps[moved], np.quantile(steps[moved], 0.75)).mean()
                memory.quiet_band[tag] = _QUIET_BAND * usual_step

    def learn_from(self, other: "Habits") -> None:
        """Only the levels, and only until there are probes of our own."""
        ours, theirs = self.memory, other.memory
        ours.collapsed_below = np.where(np.isnan(ours.collapsed_below), theirs.collapsed_below, ours.collapsed_below)
        ours.at_rest_below = np.where(np.isnan(ours.at_rest_below), theirs.at_rest_below, ours.at_rest_below)

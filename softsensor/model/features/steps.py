"""Jumps in the level of the product, and the fouling that builds up between cleanings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from softsensor.numerics.types import Floats

# After a declared upset the level may move by about as much as the product usually varies.
UPSET_VARIANCE = 1.0
# In usual intervals between assays. Fouling is slow beside the lab, and levels off.
_FOULING_TIME = 60.0


@dataclass(frozen=True)
class Steps:
    times: Floats  # rising: the moments at which the level may have jumped
    variances: Floats  # of each jump
    cleanings: Floats  # rising: the moments from which fouling is counted; none if no upset was declared

    @classmethod
    def declared(cls, upsets: Floats, draws: Floats) -> "Steps":
        # Several upsets between two draws make one step, and those before the first draw make none.
        draws_before = np.sort(draws).searchsorted(upsets)
        times = upsets[np.diff(draws_before, prepend=0) > 0]
        cleanings = np.union1d(upsets, min(upsets[0], draws.min())) if len(times) else np.zeros(0)
        return cls(times, np.full(len(times), UPSET_VARIANCE), cleanings)

    def with_jump(self, time: float, variance: float) -> "Steps":
        place = self.times.searchsorted(time)
        times = np.insert(self.times, place, time)
        return replace(self, times=times, variances=np.insert(self.variances, place, variance))

    def jump_variance(self, times: Floats) -> Floats:
        """The variance of all the jumps up to each of the times."""
        return self._totals[self.times.searchsorted(times, side="right")]

    @cached_property
    def _totals(self) -> Floats:
        return np.concatenate([[0], self.variances.cumsum()])

    def fouling(self, times: Floats) -> Floats:
        """From 0 just after a cleaning towards 1. The assays say how far it moves the product, if at all."""
        if not len(self.cleanings):
            return np.zeros(len(times))
        # No draw comes before the first of the cleanings.
        last_cleaning = self.cleanings[self.cleanings.searchsorted(times, side="right") - 1]
        return np.asarray(-np.expm1((last_cleaning - times) / _FOULING_TIME))

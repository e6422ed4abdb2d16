"""Jumps in the level of the product, and the fouling that builds up between cleanings."""

from bisect import bisect
from dataclasses import dataclass, replace
from math import expm1

import numpy as np

from softsensor.numerics.types import Floats

# After a declared upset the level may move by about as much as the product usually varies.
_BREAK_VARIANCE = 1.0
# In usual intervals between assays.
_FOULING_TIME = 60.0


@dataclass(frozen=True)
class Steps:
    times: list[float]  # rising: the moments at which the level may have jumped
    variances: list[float]  # of each jump
    cleanings: list[float]  # rising: the moments from which fouling is counted; none if no upset was declared

    @classmethod
    def declared(cls, breaks: Floats, draws: Floats) -> "Steps":
        # Several upsets between two draws make one step, and those before the first draw make none.
        times = breaks[np.diff(np.sort(draws).searchsorted(breaks), prepend=0) > 0].tolist()
        cleanings = np.union1d(breaks, min(breaks[0], draws.min())).tolist() if times else []
        return cls(times, [_BREAK_VARIANCE] * len(times), cleanings)

    def and_one(self, time: float, variance: float) -> "Steps":
        times, variances = zip(*sorted([*zip(self.times, self.variances, strict=True), (time, variance)]), strict=True)
        return replace(self, times=list(times), variances=list(variances))

    def at(self, time: float) -> tuple[float, float]:
        """The variance of all the jumps so far; and the fouling, from 0 just after a cleaning towards 1.

        The assays say how far fouling moves the product, if at all.
        """
        jumps = sum(self.variances[: bisect(self.times, time)])
        cleaned = bisect(self.cleanings, time)
        return jumps, -expm1((self.cleanings[cleaned - 1] - time) / _FOULING_TIME) if cleaned else 0.0

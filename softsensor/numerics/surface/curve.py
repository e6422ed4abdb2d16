"""An error known at a few places along one axis, and where it is worth measuring next."""

from itertools import pairwise

import numpy as np

from softsensor.numerics.types import Floats

# A steep wall on the far side pulls a parabola's bottom too near to the best place, so a probe goes at least this far.
_LEAST_SHARE_OF_CELL = 1 / 3


class Curve:
    """Log errors joined by straight lines, except for a parabola through the best one and its two neighbours."""

    def __init__(self, log_errors: dict[float, float]) -> None:
        self.places = sorted(log_errors)
        self.values = [log_errors[place] for place in self.places]
        self.best = self.values.index(min(self.values))
        self.bracketed = 0 < self.best < len(self.places) - 1
        # How far the parabola sags below the straight line in each cell, times four.
        self._sag = np.zeros(len(self.places))
        if self.bracketed:
            near = slice(self.best - 1, self.best + 2)
            gaps = [b - a for a, b in pairwise(self.places[near])]
            left, middle, right = self.values[near]
            curvature = ((left - middle) / gaps[0] + (right - middle) / gaps[1]) / sum(gaps)
            self._sag[self.best - 1 : self.best + 1] = [curvature * gap**2 for gap in gaps]

    def __call__(self, at: Floats) -> Floats:
        share, cell = np.modf(np.interp(at, self.places, np.arange(len(self.places))))
        values: Floats = np.interp(at, self.places, self.values) - share * (1 - share) * self._sag[cell.astype(np.intp)]
        return values

    def promising(self, gain: float, finest: float) -> float | None:
        """A place near the parabola's bottom, if that promises more than `gain` in a cell wider than `finest`."""
        if not self.bracketed:
            return None
        for other in (self.best - 1, self.best + 1):
            sag = self._sag[min(other, self.best)]
            step = self.places[other] - self.places[self.best]
            rise = self.values[other] - self.values[self.best]
            if sag > rise and (sag - rise) ** 2 > 4 * sag * gain and abs(step) > finest:
                return self.places[self.best] + step * max(float(sag - rise) / float(2 * sag), _LEAST_SHARE_OF_CELL)
        return None

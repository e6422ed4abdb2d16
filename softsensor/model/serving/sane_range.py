"""The values that an estimate may take."""

from dataclasses import dataclass
from math import inf

import numpy as np

from softsensor.numerics.types import Floats

# In standard deviations of the product. However alike the assays are, a value may leave their range by this much.
_LEAST_ROOM = 2.0


@dataclass(frozen=True)
class SaneRange:
    """No value lies further outside the assays' range than that is wide."""

    low: float  # this and the next are on the level that all grades share
    high: float
    floor: float  # of the interval too

    @classmethod
    def of(cls, assays: Floats, offsets: Floats, spread: float) -> "SaneRange":
        """`offsets` were taken out of the assays, for their grades."""
        least, most = float(assays.min()), float(assays.max())
        room = max(most - least, _LEAST_ROOM * spread)
        # A concentration that has never been below zero is not estimated there.
        floor = 0.0 if (assays >= -offsets).all() else -inf
        return cls(least - room, most + room, floor)

    def in_grade(self, values: Floats, offsets: Floats | float) -> Floats:
        """The values within this range, and back on the levels of their grades."""
        return np.maximum(np.minimum(np.maximum(values, self.low), self.high) + offsets, self.floor)

    def width(self, offset: float) -> float:
        return self.high - max(self.low, self.floor - offset)

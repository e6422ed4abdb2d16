"""Puts columns on one scale, and keeps a spike or a typing error from ruling a fit."""

from dataclasses import dataclass

import numpy as np

from softsensor.numerics.types import Floats


@dataclass(frozen=True)
class Scaling:
    """(clip(x, low, high) - centre) / spread, for each column, or for a lone column given as a vector."""

    low: Floats
    high: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, x: Floats) -> "Scaling":
        """The limits lie as far outside the middle 90% of the values as that is wide. NaN is passed over."""
        known = ~np.isnan(x)
        count = np.maximum(known.sum(axis=0), 1)
        places = np.multiply.outer((0, 0.05, 0.95, 1), count - 1).round().astype(np.intp)
        least, lower, upper, most = np.nan_to_num(np.take_along_axis(np.sort(x, axis=0), places, axis=0))
        width = upper - lower
        low, high = np.where(width > 0, (lower - width, upper + width), (least, most))
        clipped = x.clip(low, high)
        centre = clipped.sum(axis=0, where=known) / count
        spread = np.sqrt(np.square(clipped - centre).sum(axis=0, where=known) / count)
        # Averaging leaves rounding noise on a constant, which must not be blown up into a signal.
        varies = spread > 1e-10 * np.abs(centre)
        return cls(np.where(varies, low, centre), np.where(varies, high, centre), centre, np.where(varies, spread, 1))

    def __call__(self, x: Floats) -> Floats:
        scaled: Floats = (x.clip(self.low, self.high) - self.centre) / self.spread
        return scaled


def standardised(x: Floats) -> Floats:
    """A missing value counts as the mean, and a constant column becomes zeros."""
    return np.nan_to_num(Scaling.of(x)(x), copy=False)

"""Puts columns on one scale, and keeps a spike or a typing error from ruling a fit. NaN is always passed over."""

from dataclasses import dataclass

import numpy as np

from softsensor.numerics.types import Bools, Floats

# Averaging leaves rounding noise on a constant. A spread under this share of the mean is taken to be that noise.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Fences:
    """Tukey's rule for values that are far out: they lie `widths` times the middle's width outside the middle."""

    tail: float  # the share of the values on each side of the middle
    widths: float
    interpolate: bool = True  # if not, the middle ends at actual values, and a wild neighbour cannot pull it out

    def limits(self, x: Floats) -> tuple[Floats, Floats]:
        """The low and high fence of each column of x (rows, ...). If the middle has no width, nothing is far out."""
        ordered = np.sort(x, axis=0)
        least, lower, upper, most = (self._quantile(ordered, share) for share in (0, self.tail, 1 - self.tail, 1))
        margin = self.widths * (upper - lower)
        return np.where(margin > 0, lower - margin, least), np.where(margin > 0, upper + margin, most)

    def far_out(self, x: Floats) -> Bools:
        low, high = self.limits(x)
        is_far: Bools = (x < low) | (x > high)
        return is_far

    def _quantile(self, ordered: Floats, share: float) -> Floats:
        """Of sorted columns, which end in their NaNs. It is 0 for a column that has nothing else."""
        last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
        place = share * last if self.interpolate else np.round(share * last)
        neighbours = np.array([np.floor(place), np.ceil(place)], dtype=np.intp)
        below, above = np.nan_to_num(np.take_along_axis(ordered, neighbours, axis=0))
        return np.asarray(below + (above - below) * (place % 1))


NO_FENCES = Fences(tail=0.0, widths=0.0)
# These keep all of a skewed or two-level signal, and still cut off a slipped decimal point.
_USUAL_FENCES = Fences(tail=0.05, widths=1.0, interpolate=False)


@dataclass(frozen=True)
class Scaling:
    """(clip(x, low, high) - centre) / spread, for each column, or for a lone column given as a vector."""

    low: Floats
    high: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, x: Floats, fences: Fences = _USUAL_FENCES) -> "Scaling":
        """The mean and standard deviation after clipping at the fences. A constant column is scaled to zeros."""
        low, high = fences.limits(x)
        clipped = x.clip(low, high)
        known = ~np.isnan(x)
        count = np.maximum(known.sum(axis=0), 1)
        centre = clipped.sum(axis=0, where=known) / count
        spread = np.sqrt(np.square(clipped - centre).sum(axis=0, where=known) / count)
        varies = spread > _ROUNDING * np.abs(centre)
        return cls(np.where(varies, low, centre), np.where(varies, high, centre), centre, np.where(varies, spread, 1))

    @property
    def varies(self) -> Bools:
        return self.high > self.low

    def __call__(self, x: Floats) -> Floats:
        scaled: Floats = (x.clip(self.low, self.high) - self.centre) / self.spread
        return scaled


def standardised(x: Floats, fences: Fences = _USUAL_FENCES) -> Floats:
    """A missing value counts as the mean, and a constant column becomes zeros."""
    return np.nan_to_num(Scaling.of(x, fences)(x), copy=False)

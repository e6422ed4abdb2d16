"""Where the plant has been: which assays to keep, and how far an operating point is from them."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from softsensor.model.arrays import Stored, rounded
from softsensor.model.dataset import Dataset
from softsensor.model.limits import ABSURD
from softsensor.numerics.lssvm import squared_distances, squared_norms
from softsensor.numerics.types import Floats, Ints

_RECENT_SHARE = 0.75
# In standard deviations: how far the weightiest input may be from all its values at the assays.
_NEAR = 0.5
_LEAST_WEIGHT = 0.04
# In standard deviations beyond its range at the assays.
_WILD = 3.0


@dataclass(frozen=True, eq=False)
class Region:
    """A map on which each input counts by its effect on the product, at the ages at which it has it."""

    focus: Stored  # (inputs, ages)
    radius: float  # a point further than this from every assay is new, even if each input alone is not

    @classmethod
    def learn(cls, x: Floats, stakes: Floats, weights: Floats) -> "Region":
        sizes = np.sqrt(np.maximum(weights, _LEAST_WEIGHT))[:, None]
        focus = rounded(sizes * (stakes + 1e-12) / (stakes + 1e-12).sum(axis=1, keepdims=True))
        points = cls(focus, 1.0).points(x).T
        distances = squared_distances(points, points) + np.diag(np.full(len(points), np.inf))
        return cls(focus, max(1.5 * float(np.quantile(distances.min(axis=1), 0.95)) ** 0.5, 2 * _NEAR))

    def points(self, x: Floats) -> Floats:
        """(inputs, n, ages) → (inputs, n)."""
        return (x @ self.focus[:, :, None])[:, :, 0]


@dataclass(frozen=True)
class Territory:
    """What the assays of one fit have covered."""

    region: Region
    visited: Floats  # (inputs, n), on the region's map
    limits: list[list[float]]  # for each input, the present values beyond which it is wild, in plant units

    @classmethod
    def of(cls, region: Region, x: Floats, windows: Floats, per_unit: Floats) -> "Territory":
        margins, present = _WILD / (per_unit + 1e-100), windows[:, 0]
        limits = np.column_stack([np.fmin.reduce(present) - margins, np.fmax.reduce(present) + margins])
        return cls(region, region.points(x), limits.tolist())

    def novelty(self, x: Floats) -> float:
        """The distance of one window's scores from the assays. Above 1 is extrapolation."""
        squares = self.visited - self.region.points(x)
        squares *= squares
        alone, together = max(squares.min(axis=1).tolist()), float(squares.sum(axis=0).min())
        return max(sqrt(alone) / _NEAR, sqrt(together) / self.region.radius)

    def is_wild(self, window: Floats) -> bool:
        """Whether an input is far out just now, even if that has yet to reach the product."""
        return any(
            value < low or value > high for value, (low, high) in zip(window[0].tolist(), self.limits, strict=True)
        )


def bounded(data: Dataset, size: int) -> Ints:
    """At most `size` rows: the recent ones, then again and again the one furthest from all that are chosen."""
    rows = np.flatnonzero(np.isfinite(data.values))
    if len(rows) <= size:
        return rows
    points = _places(data)[rows]
    chosen = np.arange(len(rows)) >= len(rows) - int(_RECENT_SHARE * size)
    distances = np.where(chosen, -1, squared_distances(points, points[chosen]).min(axis=1))
    for _ in range(size - chosen.sum()):
        furthest = len(rows) - 1 - distances[::-1].argmax()
        distances = np.minimum(distances, squared_norms(points - points[furthest]))
        chosen[furthest], distances[furthest] = True, -1
    return rows[chosen]


def _places(data: Dataset) -> Floats:
    """Each input's level at each assay, in standard scores. The assay plays no part, or typing errors would be kept."""
    seen = abs(data.windows) < ABSURD
    levels = data.windows.sum(axis=1, where=seen) / np.maximum(seen.sum(axis=1), 1)
    present = seen.any(axis=1)
    counts = np.maximum(present.sum(axis=0), 1)
    centred = (levels - levels.sum(axis=0) / counts) * present
    scores: Floats = centred / (np.sqrt((centred**2).sum(axis=0) / counts) + 1e-100)
    return scores.clip(-5, 5)

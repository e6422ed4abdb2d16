"""Where the plant has been, and how far an operating point is from there."""

from dataclasses import dataclass

import numpy as np

from softsensor.model.arrays import NEAR_ZERO, rounded
from softsensor.model.features.units import shared_among_ages
from softsensor.numerics.distances import squared_distances
from softsensor.numerics.types import Bools, Floats

# In standard deviations: how far the weightiest input may be from all its values at the assays.
_NEAR = 0.5
# An input with less weight counts as this much, since its effect may only be unknown.
_LEAST_WEIGHT = 0.04
# The radius is somewhat more than nearly every assay's distance from its nearest neighbour.
_NEIGHBOUR_QUANTILE = 0.95
_RADIUS_MARGIN = 1.5
_LEAST_RADIUS = 2 * _NEAR
# In standard deviations beyond an input's range at the assays.
_WILD = 3.0
# Windows are compared with the assays in groups of about this many numbers, which fit the processor's cache.
_CACHED_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Region:
    """A map on which each input counts by its effect on the product, at the ages at which it has it."""

    focus: Floats  # (inputs, ages)
    radius: float  # a place further than this from every assay is new, even if each input alone is not

    @classmethod
    def learn(cls, x: Floats, cell_importance: Floats, weights: Floats) -> "Region":
        """From the assays' scores (inputs, n, ages), and the inputs' weights (inputs,) from 0 to 1."""
        focus = rounded(shared_among_ages(np.sqrt(np.maximum(weights, _LEAST_WEIGHT)), cell_importance))
        places = cls(focus, _LEAST_RADIUS).places(x).T
        distances = squared_distances(places, places)
        np.fill_diagonal(distances, np.inf)
        spacing = float(np.quantile(distances.min(axis=1), _NEIGHBOUR_QUANTILE)) ** 0.5
        return cls(focus, max(_RADIUS_MARGIN * spacing, _LEAST_RADIUS))

    def places(self, x: Floats) -> Floats:
        """(inputs, n, ages) → (inputs, n)."""
        return (x @ self.focus[:, :, None])[:, :, 0]


@dataclass(frozen=True)
class Territory:
    """What the assays of one fit have covered."""

    region: Region
    visited: Floats  # (inputs, n), on the region's map
    lowest: Floats  # (inputs,), in plant units: a present value outside these two is wild
    highest: Floats

    @classmethod
    def of(cls, region: Region, x: Floats, present: Floats, per_unit: Floats) -> "Territory":
        """From the assays' scores (inputs, n, ages), and their present values (n, inputs) in plant units."""
        margins = _WILD / (per_unit + NEAR_ZERO)
        return cls(region, region.places(x), np.fmin.reduce(present) - margins, np.fmax.reduce(present) + margins)

    def novelty(self, x: Floats) -> Floats:
        """How far scores (inputs, m, ages) are from the assays, (m,). Above 1 is extrapolation."""
        places = self.region.places(x).T
        novelty = np.empty(len(places))
        group = max(_CACHED_CELLS // self.visited.size, 1)
        for start in range(0, len(places), group):
            squares = places[start : start + group, :, None] - self.visited
            squares *= squares
            one_input = squares.min(axis=2).max(axis=1) / _NEAR**2
            all_inputs = squares.sum(axis=1).min(axis=1) / self.region.radius**2
            novelty[start : start + group] = np.maximum(one_input, all_inputs)
        return np.sqrt(novelty)

    def is_wild(self, present: Floats) -> Bools:
        """Whether an input is far out just now, even if that has yet to reach the product: (m, inputs) → (m,)."""
        return np.asarray(((present < self.lowest) | (present > self.highest)).any(axis=1))

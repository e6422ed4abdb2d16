"""The features that a kernel term sees of a window."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from softsensor.model.arrays import rounded
from softsensor.model.features.lags import bumps
from softsensor.numerics.types import Bools, Floats


@dataclass(frozen=True, eq=False)
class Bank:
    """A filter bank: each input's mean under each of some bumps over the ages, times a weight."""

    centres: Floats  # (inputs, bumps), or (1, bumps) if all inputs share them
    widths: Floats
    weights: Floats  # (inputs, bumps)

    @cached_property
    def filters(self) -> Floats:
        """(inputs or 1, ages, bumps)."""
        return bumps(self.centres, self.widths)

    def features(self, x: Floats) -> Floats:
        """(inputs, n, ages) → (n, inputs × bumps)."""
        features = np.empty((x.shape[1], *self.weights.shape))
        np.matmul(x, self.filters, out=features.transpose(1, 0, 2))
        features *= self.weights
        return features.reshape(x.shape[1], -1)

    def by_age(self, slopes: Floats) -> Floats:
        """Slopes along the features (n, inputs × bumps) as slopes along the cells (inputs, n, ages)."""
        weighted = slopes.reshape(-1, *self.weights.shape) * self.weights
        cells: Floats = weighted.transpose(1, 0, 2) @ self.filters.mT
        return cells

    def without(self, inputs: Bools) -> "Bank":
        return replace(self, weights=np.where(inputs[:, None], 0.0, self.weights))

    def rounded(self, scale: float = 1.0) -> "Bank":
        """With the digits that are worth storing, and the weights multiplied by `scale`."""
        return Bank(rounded(self.centres), rounded(self.widths), rounded(self.weights * scale))

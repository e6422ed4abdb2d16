"""The features that a kernel term sees of a window."""

from collections.abc import Sequence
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

    @classmethod
    def joined(cls, banks: Sequence["Bank"]) -> tuple["Bank", Bools]:
        """One bank with the bumps of all, and which of its features are each one's: (banks, inputs × bumps)."""
        centres = np.hstack([np.broadcast_to(bank.centres, bank.weights.shape) for bank in banks])
        widths = np.hstack([np.broadcast_to(bank.widths, bank.weights.shape) for bank in banks])
        weights = np.hstack([bank.weights for bank in banks])
        owners = np.hstack([np.full(bank.weights.shape, place) for place, bank in enumerate(banks)])
        return cls(centres, widths, weights), owners.ravel() == np.arange(len(banks))[:, None]

    @cached_property
    def filters(self) -> Floats:
        """(inputs or 1, ages, bumps)."""
        return bumps(self.centres, self.widths)

    def features(self, x: Floats) -> Floats:
        """(inputs, n, ages) → (n, inputs × bumps)."""
        features = np.empty((x.shape[1], len(x), self.weights.shape[1]))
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

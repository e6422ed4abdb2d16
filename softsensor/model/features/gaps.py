"""Gives each missing cell its expected score, from the input's nearest good cells and the other inputs at that time."""

from dataclasses import dataclass

import numpy as np

from softsensor.model.arrays import TINY, rounded
from softsensor.model.features.lags import AGES
from softsensor.numerics.types import Floats, Ints

# With more inputs missing at one time than this, each is filled from its own history alone, which is quicker.
_MOST_FILLED_TOGETHER = 8
# A correlation of 1 would claim that a missing cell is known exactly.
_MOST_MEMORY = 0.999
# Few assays cannot show how many inputs move together, so correlations are shrunk by up to this share.
_MOST_SHRINKAGE = 0.2


@dataclass(frozen=True, eq=False)
class GapFiller:
    precision: Floats  # (inputs, inputs), the inverse of their correlations
    memory: Floats  # (inputs, ages), each input's correlation with its past

    @classmethod
    def learn(cls, x: Floats) -> "GapFiller":
        """From scores (inputs, n, ages) with NaN in their gaps."""
        precision = np.linalg.inv(_correlations(x)).astype(float)
        return cls(rounded(precision), rounded(_memory(x)))

    def fill(self, x: Floats) -> Floats | None:
        """Fills the NaNs of x (inputs, n, ages) in place. Returns each cell's variance, or None if none was missing."""
        missing = np.flatnonzero(np.isnan(x))
        if not len(missing):
            return None
        certainty, pull = self._from_neighbours(x, missing)
        variances = 1 / (1 + certainty)
        values = pull * variances

        x.put(missing, 0)
        from_others = (self.precision @ x.reshape(len(x), -1)).take(missing)
        # A moment is one age of one window. Moments that lack the same number of inputs are solved in one batch.
        inputs, moments = np.divmod(missing, x[0].size)
        by_moment = moments.argsort(kind="stable")
        missing_together = np.bincount(moments)[moments[by_moment]]
        for count in range(1, min(_MOST_FILLED_TOGETHER, len(x) - 1, missing_together.max()) + 1):
            cells = by_moment[missing_together == count].reshape(-1, count)
            joint = self.precision[inputs[cells][:, :, None], inputs[cells][:, None]]
            covariance = np.linalg.inv(joint + certainty[cells][:, None] * np.eye(count))
            values[cells] = np.einsum("nij,nj->ni", covariance, pull[cells] - from_others[cells])
            variances[cells] = np.einsum("nii->ni", covariance)

        x.put(missing, values)
        of_every_cell = np.zeros(x.shape)
        of_every_cell.put(missing, variances)
        return of_every_cell

    def _from_neighbours(self, x: Floats, missing: Ints) -> tuple[Floats, Floats]:
        """The precision that the good cells on either side of a gap lend to it, and its product with their mean.

        `missing` holds places in x.flat, rising.
        """
        opens_gap = np.append(True, np.diff(missing) > 1)
        closes_gap = np.append(opens_gap[1:], True)
        gap = opens_gap.cumsum() - 1
        sides = np.array([missing[opens_gap][gap] - 1, missing[closes_gap][gap] + 1])
        in_window = sides // len(AGES) == missing // len(AGES)
        distances = np.where(in_window, abs(sides - missing), 0)
        correlations = np.where(in_window, self.memory[missing // x[0].size, distances], 0)
        scores = np.where(in_window, x.take(sides, mode="clip"), 0)
        lent = correlations / (1 - correlations**2)
        return (lent * correlations).sum(axis=0), (lent * scores).sum(axis=0)


def _memory(x: Floats) -> Floats:
    """Two scores with a correlation of ρ differ by a mean square of 2(1 - ρ). Memory never rises with age."""
    changes = (x - x[..., :1]) ** 2
    pairs = np.isfinite(changes).sum(axis=1)
    correlations = 1 - np.nansum(changes, axis=1) / (2 * np.maximum(pairs, 1))
    return np.minimum.accumulate(np.where(pairs > 0, correlations.clip(0, _MOST_MEMORY), 0), axis=1)


def _correlations(x: Floats) -> Floats:
    inputs, assays, _ = x.shape
    flat = np.nan_to_num(x).reshape(inputs, -1)
    flat /= np.linalg.norm(flat, axis=1, keepdims=True) + TINY
    correlations: Floats = flat @ flat.T * (1 - _MOST_SHRINKAGE * inputs / (inputs + assays))
    np.fill_diagonal(correlations, 1)
    return correlations

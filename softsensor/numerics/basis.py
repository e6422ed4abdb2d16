"""A low-rank stand-in for the RBF kernel matrix, K ≈ ΦΦᵀ, grown until it is as good as K for a given C."""

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.numerics.distances import rbf, squared_distances, squared_norms
from softsensor.numerics.types import Floats, Ints

# A row whose kernel variance is explained down to this adds only rounding error.
EXPLAINED = 1e-13
# Pivots are added in blocks, for speed. A block is a small part of the rank, so that the last one overshoots little.
SMALLEST_BLOCK = 32
BLOCKS_PER_RANK = 6
# Past this rank the tolerance loosens, because each further digit costs the square of the rank.
CHEAP_RANK = 256
DISCOUNT_POWER = 1.5


class Basis:
    """A partial Cholesky factor Φ of K, whose pivots are drawn in proportion to what is still unexplained.

    1/C is the noise variance in units of the kernel's, so C × the mean of diag(K - ΦΦᵀ) is the share by which
    leaving out the rest can be expected to raise the mean squared error.
    """

    def __init__(self, x: Floats, sigma: float, most: int, rng: np.random.Generator) -> None:
        self._x = x
        self._sigma = sigma
        self._rng = rng
        self._factor = np.empty((min(len(x), most), len(x)))
        self.pivots: Ints = np.zeros(0, np.intp)
        self.unexplained = np.ones(len(x))

    @property
    def features(self) -> Floats:
        """Φ (rows, rank). Its rows at the pivots form a lower triangle."""
        return self._factor[: len(self.pivots)].T

    @property
    def shortfall(self) -> float:
        """The expected rise in mean squared error for each unit of C, discounted at a high rank."""
        return float(self.unexplained.mean() / max(1.0, len(self.pivots) / CHEAP_RANK) ** DISCOUNT_POWER)

    @property
    def full(self) -> bool:
        return len(self.pivots) == len(self._factor)

    def grow(self, c: float, tolerance: float) -> bool:
        """Adds pivots until the shortfall at C is within the tolerance or the basis is full. Says if it added any."""
        before = len(self.pivots)
        while not self.full and (not len(self.pivots) or c * self.shortfall > tolerance):
            rank = len(self.pivots)
            size = max(SMALLEST_BLOCK, rank // BLOCKS_PER_RANK)
            if not self._add_block(min(size, len(self._factor) - rank)):
                break
        return len(self.pivots) > before

    def _add_block(self, size: int) -> int:
        rank = len(self.pivots)
        # Weighted sampling without replacement; of twice the number wanted, the most independent half is kept.
        keys = self.unexplained / self._rng.exponential(size=len(self._x))
        drawn = np.argsort(keys)[-2 * size :]
        known = self._factor[:rank, drawn]
        among = self._kernel(drawn, self._x[drawn]) - known.T @ known
        if among.diagonal().max() <= EXPLAINED:
            return 0
        triangle, order, independent, _ = lapack.dpstrf(among, tol=EXPLAINED, lower=1)
        kept = order[: min(size, independent)] - 1
        columns = self._kernel(drawn[kept], self._x) - known[:, kept].T @ self._factor[:rank]
        block = blas.dtrsm(1.0, triangle[: len(kept), : len(kept)], columns.T, side=1, lower=1, trans_a=1).T

        self._factor[rank : rank + len(kept)] = block
        self.pivots = np.concatenate([self.pivots, drawn[kept]])
        self.unexplained = np.maximum(self.unexplained - squared_norms(block.T), 0)
        return len(kept)

    def _kernel(self, rows: Ints, others: Floats) -> Floats:
        return rbf(squared_distances(self._x[rows], others), self._sigma)

"""The solver of the least-squares support vector machine: [[0, 1ᵀ], [1, K + I/C]] [b; α] = [0; y]."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Floats, Ints

# What is added in turn to a diagonal that rounding has spoilt, as shares of its median.
_JITTERS = np.logspace(-12, 0, 7)
# Below twice this many rows, LAPACK inverts a triangle as fast as matrix products do.
_SMALLEST_HALF = 40


class Solution:
    """One Cholesky factorisation LLᵀ = K + I/C, and everything that follows from it.

    `bias` is b and `weights` is α. The other results are computed when they are first asked for.
    """

    def __init__(self, matrix: Floats, y: Floats, centre: float = 0.0) -> None:
        """`matrix` (n, n) is K + I/C. The targets y (n,) are solved for as offsets from `centre`."""
        self.factor = cholesky(matrix)
        self._centre = centre
        # L⁻¹y: each row's surprise after the rows before it, in standard deviations, were the bias at the centre.
        self.innovations = self._whiten(y - centre)
        self._white_ones = self._whiten(np.ones(len(y)))

    @classmethod
    def of(cls, kernel: Floats, y: Floats, c: float) -> "Solution":
        # The mean comes off first, because rounding error grows with C times the size of y.
        return cls(with_diagonal(kernel, 1 / c), y, float(y.mean()))

    @property
    def bias(self) -> float:
        return self._centre + float(self._offsets[-1])

    @cached_property
    def residuals(self) -> Floats:
        """(n,): the innovations once the bias is taken off."""
        residuals: Floats = self.innovations - self._offsets[-1] * self._white_ones
        return residuals

    @cached_property
    def weights(self) -> Floats:
        return self.unwhiten(self.residuals)

    @cached_property
    def whitener(self) -> Floats:
        """W = L⁻¹, so that WᵀW = (K + I/C)⁻¹."""
        return invert_lower(self.factor.copy(order="F"))

    @cached_property
    def left_out(self) -> Floats:
        """(n,): each row's residual under the model fitted without it, which is αᵢ over the inverse's diagonal."""
        of_ones = self.unwhiten(self._white_ones)
        inverse_diagonal = squared_norms(self.whitener.T) - of_ones**2 / of_ones.sum()
        left_out: Floats = self.weights / inverse_diagonal
        return left_out

    @property
    def error(self) -> float:
        """The leave-one-out RMSE."""
        return float(np.sqrt(np.mean(self.left_out**2)))

    @property
    def negative_log_likelihood(self) -> float:
        """Of y, less a constant, if K + I/C is its covariance about the centre."""
        return float(self.innovations @ self.innovations / 2 + np.log(self.factor.diagonal()).sum())

    def inverse(self) -> Floats:
        """(K + I/C)⁻¹."""
        lower = lapack.dlauum(self.whitener, lower=True)[0]
        inverse: Floats = lower + lower.T
        np.fill_diagonal(inverse, lower.diagonal())
        return inverse

    def forward(self, known: Ints) -> tuple[Floats, Floats]:
        """Predicts each row i from the first known[i] ≤ i rows: the means (n,), and the variance that they explain.

        The leading block of a Cholesky factor is the factor of the leading rows, so nothing is solved again.
        """
        # Transposed, the mask lies in memory as the factor does.
        is_known = (np.arange(len(known))[:, None] < known).T
        past = self.factor * is_known
        means = past @ self.innovations + self._offsets[known] * (1 - past @ self._white_ones)
        return self._centre + means, squared_norms(past)

    def unwhiten(self, white: Floats) -> Floats:
        """L⁻ᵀ white. For white = L⁻¹v, that is (K + I/C)⁻¹v."""
        return np.asarray(blas.dtrsv(self.factor, white, lower=True, trans=True))

    def _whiten(self, values: Floats) -> Floats:
        return np.asarray(blas.dtrsv(self.factor, values, lower=True))

    @cached_property
    def _offsets(self) -> Floats:
        """(n + 1,): the bias less the centre, as estimated from the first 0 to n rows."""
        ones = self._white_ones
        return np.append(0, np.cumsum(self.innovations * ones) / np.cumsum(ones * ones))


def with_diagonal(matrix: Floats, addition: Floats | float) -> Floats:
    """A copy of the matrix, with something added to its diagonal."""
    total = matrix.copy()
    total.flat[:: len(total) + 1] += addition
    return total


def cholesky(matrix: Floats) -> Floats:
    """The lower factor of a symmetric matrix. Where rounding has spoilt it, the least jitter that mends it is added."""
    # The transpose is the same matrix, already in LAPACK's order.
    factor, failed = lapack.dpotrf(matrix.T, lower=True)
    if not failed:
        return np.asarray(factor)
    for jitter in _JITTERS * np.median(matrix.diagonal()):
        factor, failed = lapack.dpotrf(with_diagonal(matrix, jitter).T, lower=True)
        if not failed:
            return np.asarray(factor)
    raise np.linalg.LinAlgError("the kernel matrix is not positive definite")


def invert_lower(triangle: Floats) -> Floats:
    """Inverts a lower triangle in place, by halves: matrix products run much faster than LAPACK's own routine."""
    half = len(triangle) // 2
    if half < _SMALLEST_HALF:
        triangle[:] = lapack.dtrtri(triangle, lower=1)[0]
        return triangle
    first = invert_lower(triangle[:half, :half])
    second = invert_lower(triangle[half:, half:])
    corner = blas.dtrmm(1.0, first, triangle[half:, :half], side=1, lower=1)
    triangle[half:, :half] = blas.dtrmm(-1.0, second, corner, lower=1, overwrite_b=1)
    return triangle

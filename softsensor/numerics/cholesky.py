"""The Cholesky factor LLᵀ of a symmetric matrix. Its leading block is the factor of the matrix's leading rows."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Floats

# What is added in turn to a diagonal that rounding has spoilt, as shares of its median.
_JITTERS = np.logspace(-12, 0, 7)
# Below twice this many rows, LAPACK inverts a triangle as fast as matrix products do.
_SMALLEST_HALF = 40


class Cholesky:
    def __init__(self, lower: Floats, leading_inverse_diagonal: Floats | None = None) -> None:
        """`leading_inverse_diagonal` is the `inverse_diagonal` of some leading rows, if that is known."""
        self.lower = lower
        self._inverse_diagonal = leading_inverse_diagonal

    @classmethod
    def of(cls, matrix: Floats) -> "Cholesky":
        """Where rounding has spoilt the matrix, the least jitter that mends it is added."""
        # The transpose is the same matrix, already in LAPACK's order.
        lower, failed = lapack.dpotrf(matrix.T, lower=True)
        if not failed:
            return cls(lower)
        for jitter in _JITTERS * np.median(matrix.diagonal()):
            lower, failed = lapack.dpotrf(with_diagonal(matrix, jitter).T, lower=True)
            if not failed:
                return cls(lower)
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")

    def continued(self, last_rows: Floats) -> "Cholesky | None":
        """The factor of a matrix (n, n) that ends in `last_rows` (m, n), and before them is as this one's.

        It takes time as mn², and not as n³. It is None if rounding has spoilt that matrix.
        """
        added, size = last_rows.shape
        kept = size - added
        lower = np.empty((size, size), order="F")
        lower[:kept, :kept] = leading = self.lower[:kept, :kept]
        lower[:kept, kept:] = 0
        if added:
            lower[kept:, :kept] = beside = _solve_lower(leading, last_rows[:, :kept])
            lower[kept:, kept:], failed = lapack.dpotrf(last_rows[:, kept:] - beside @ beside.T, lower=True)
            if failed:
                return None
        return Cholesky(lower, self._inverse_diagonal if kept == len(self.lower) else None)

    @cached_property
    def whitener(self) -> Floats:
        """W = L⁻¹, so that WᵀW is the inverse of the matrix."""
        return _invert_lower(self.lower.copy(order="F"))

    def inverse(self) -> Floats:
        lower = lapack.dlauum(self.whitener, lower=True)[0]
        inverse: Floats = lower + lower.T
        np.fill_diagonal(inverse, lower.diagonal())
        return inverse

    @property
    def inverse_diagonal(self) -> Floats:
        """(n,): the sum of the squares of W's rows. A matrix that grows only adds rows to W."""
        size = len(self.lower)
        if self._inverse_diagonal is None:
            self._inverse_diagonal = squared_norms(self.whitener.T)
        elif (known := len(self._inverse_diagonal)) < size:
            new_rows = _solve_lower(self.lower, np.eye(size - known, size, known), transposed=True)
            earlier = np.append(self._inverse_diagonal, np.zeros(size - known))
            self._inverse_diagonal = earlier + squared_norms(new_rows.T)
        return self._inverse_diagonal

    def whiten(self, values: Floats) -> Floats:
        """L⁻¹v, for one v (n,) or for each row of (m, n)."""
        return _solve_lower(self.lower, values)

    def unwhiten(self, white: Floats) -> Floats:
        """L⁻ᵀ white. For white = L⁻¹v, that is the inverse of the matrix times v."""
        return _solve_lower(self.lower, white, transposed=True)


def _solve_lower(lower: Floats, values: Floats, transposed: bool = False) -> Floats:
    """L⁻¹v or L⁻ᵀv, for one v (n,) or for each row of (m, n)."""
    if values.size == len(lower):
        # The routine for several first rearranges the triangle, which takes longer than solving for one.
        return np.asarray(blas.dtrsv(lower, values.ravel(), lower=True, trans=transposed)).reshape(values.shape)
    return np.asarray(blas.dtrsm(1.0, lower, values.T, lower=True, trans_a=transposed).T)


def with_diagonal(matrix: Floats, addition: Floats | float) -> Floats:
    """A copy of the matrix, with something added to its diagonal."""
    total = matrix.copy()
    total.flat[:: len(total) + 1] += addition
    return total


def _invert_lower(triangle: Floats) -> Floats:
    """Inverts a lower triangle in place, by halves: matrix products run much faster than LAPACK's own routine."""
    half = len(triangle) // 2
    if half < _SMALLEST_HALF:
        triangle[:] = lapack.dtrtri(triangle, lower=1)[0]
        return triangle
    first = _invert_lower(triangle[:half, :half])
    second = _invert_lower(triangle[half:, half:])
    corner = blas.dtrmm(1.0, first, triangle[half:, :half], side=1, lower=1)
    triangle[half:, :half] = blas.dtrmm(-1.0, second, corner, lower=1, overwrite_b=1)
    return triangle

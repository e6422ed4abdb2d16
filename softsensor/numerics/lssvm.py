"""The least-squares support vector machine."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.numerics.types import Floats


def squared_norms(rows: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->i", rows, rows)
    return norms


def squared_distances(x: Floats, z: Floats) -> Floats:
    """‖x-z‖² between the rows of x (n, inputs) and z (m, inputs). Centre them first, or digits are lost."""
    distances: Floats = x @ (-2 * z.T)
    distances += squared_norms(x)[:, None]
    distances += squared_norms(z)
    return np.maximum(distances, 0, out=distances)


def rbf(distances: Floats, sigma: float) -> Floats:
    """exp(-‖x-z‖² / 2σ²) from squared distances."""
    exponent = distances * (-0.5 / sigma**2)
    # Products of numbers nearer to zero than this underflow, which processors handle very slowly.
    np.maximum(exponent, -70, out=exponent)
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class Solution:
    """α and b of [[0, 1ᵀ], [1, K + I/C]] [b; α] = [0; y], with what the same factorisation gives for free."""

    weights: Floats
    bias: float
    # Each row's residual under the model fitted without it: αᵢ over the i-th diagonal entry of the system's inverse.
    left_out: Floats
    # W with WᵀW = (K + I/C)⁻¹.
    whitener: Floats

    @classmethod
    def of(cls, kernel: Floats, y: Floats, c: float) -> "Solution":
        whitener = inverse_factor(kernel, 1 / c)
        # The mean comes off first, because rounding error grows with C times the size of y.
        mean = y.mean()
        of_ones, of_y = (np.array([np.ones(len(y)), y - mean]) @ whitener.T) @ whitener
        bias = of_y.sum() / of_ones.sum()
        weights = of_y - bias * of_ones
        left_out = weights / (squared_norms(whitener.T) - of_ones**2 / of_ones.sum())
        return cls(weights, float(mean + bias), left_out, whitener)

    @property
    def error(self) -> float:
        """The leave-one-out RMSE."""
        return float(np.sqrt(self.left_out @ self.left_out / len(self.left_out)))


def inverse_factor(matrix: Floats, ridge: float) -> Floats:
    """L⁻¹, where LLᵀ = matrix + ridge × I."""
    system = matrix.copy().T
    np.fill_diagonal(system, system.diagonal() + ridge)
    factor, failed = lapack.dpotrf(system, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError(f"the kernel matrix is not positive definite even with {ridge:.3g} on its diagonal")
    return _invert_lower(factor)


def _invert_lower(triangle: Floats) -> Floats:
    """In place, by halves: matrix products run much faster than LAPACK's own routine."""
    half = len(triangle) // 2
    if half < 40:
        triangle[:] = lapack.dtrtri(triangle, lower=1)[0]
        return triangle
    upper, lower = _invert_lower(triangle[:half, :half]), _invert_lower(triangle[half:, half:])
    corner = triangle[half:, :half]
    corner[:] = blas.dtrmm(-1.0, lower, blas.dtrmm(1.0, upper, corner, side=1, lower=1), lower=1, overwrite_b=1)
    return triangle

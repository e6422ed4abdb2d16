"""The least-squares support vector machine."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from softsensor.numerics.types import Floats


def squared_distances(x: Floats, z: Floats) -> Floats:
    """‖x-z‖² between the rows of x (n, inputs) and z (m, inputs). Centre them first, or digits are lost."""
    distances: Floats = x @ (-2 * z.T)
    distances += np.einsum("ij,ij->i", x, x)[:, None]
    distances += np.einsum("ij,ij->i", z, z)
    return np.maximum(distances, 0, out=distances)


def rbf(distances: Floats, sigma: float) -> Floats:
    """exp(-‖x-z‖² / 2σ²) from squared distances."""
    exponent = distances * (-0.5 / sigma**2)
    # Products of numbers nearer to zero than this underflow, which processors handle very slowly.
    np.maximum(exponent, -70, out=exponent)
    return np.exp(exponent, out=exponent)


def solve(kernel: Floats, y: Floats, c: float) -> tuple[Floats, float]:
    """α and b of [[0, 1ᵀ], [1, K + I/C]] [b; α] = [0; y]."""
    factor = cho_factor(kernel + np.eye(len(y)) / c, lower=True, check_finite=False)
    of_ones, of_y = cho_solve(factor, np.column_stack([np.ones(len(y)), y]), check_finite=False).T
    bias = float(of_y.sum() / of_ones.sum())
    return of_y - bias * of_ones, bias

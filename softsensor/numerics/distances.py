"""Distances between rows, and the radial basis function of them."""

import numpy as np

from softsensor.numerics.types import Floats

# Products of numbers nearer to zero than exp of this underflow, which processors handle very slowly.
_LEAST_EXPONENT = -70.0


def squared_norms(rows: Floats) -> Floats:
    """(n, columns) → (n,)."""
    norms: Floats = np.einsum("ij,ij->i", rows, rows)
    return norms


def squared_distances(x: Floats, z: Floats, z_norms: Floats | None = None) -> Floats:
    """‖x-z‖² between the rows of x (n, inputs) and z (m, inputs). Centre them first, or digits are lost.

    A caller that uses one z many times can keep its squared norms.
    """
    distances: Floats = (-2 * x) @ z.T
    distances += squared_norms(x)[:, None]
    distances += squared_norms(z) if z_norms is None else z_norms
    return np.maximum(distances, 0, out=distances)


def rbf(distances: Floats, sigma: float) -> Floats:
    """exp(-‖x-z‖² / 2σ²) from squared distances."""
    return decay(distances, 2 * sigma**2)


def decay(distances: Floats, scale: Floats | float) -> Floats:
    """exp(-distance / scale), for distances in space or in time."""
    exponent: Floats = distances * (-1 / scale)
    np.maximum(exponent, _LEAST_EXPONENT, out=exponent)
    return np.exp(exponent, out=exponent)

"""Distances between rows, and the radial basis function of them."""

from typing import cast

import numpy as np

from softsensor.numerics.types import Floats

# Products of numbers nearer to zero than exp of this underflow, which processors handle very slowly.
_LEAST_EXPONENT = -70.0
_LEAST_SINGLE_EXPONENT = -20.0


def squared_norms(rows: Floats) -> Floats:
    """(n, columns) → (n,)."""
    norms: Floats = np.vecdot(rows, rows)
    return norms


def squared_distances(x: Floats, z: Floats) -> Floats:
    """‖x-z‖² between the rows of x (n, inputs) and z (m, inputs). Centre them first, or digits are lost."""
    distances: Floats = (-2 * x) @ z.T
    distances += squared_norms(x)[:, None]
    distances += squared_norms(z)
    return np.maximum(distances, 0, out=distances)


def single(values: Floats) -> Floats:
    """In single precision, which is enough for a search. The type stays `Floats`, so that the same code takes both."""
    return cast(Floats, values.astype(np.float32))


def rbf(distances: Floats, sigma: float) -> Floats:
    """exp(-‖x-z‖² / 2σ²) from squared distances."""
    return decay(distances, 2 * sigma**2)


def decay(distances: Floats, scale: Floats | float) -> Floats:
    """exp(-distance / scale), for distances in space or in time. Single precision stays so, and is quicker."""
    exponent: Floats = distances * (-1 / scale)
    least = _LEAST_SINGLE_EXPONENT if exponent.dtype == np.float32 else _LEAST_EXPONENT
    np.maximum(exponent, least, out=exponent)
    return np.exp(exponent, out=exponent)

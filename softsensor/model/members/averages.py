"""Averages over past assays."""

import numpy as np

from softsensor.numerics.types import Bools, Floats


def running_mean(values: Floats, weights: Floats | Bools, half_life: float, start: float) -> Floats:
    """Means (..., n + 1) of the first 0 to n values (..., n), the older ones fading. `start` counts as one value."""
    count = values.shape[-1]
    # Letting newer weights grow is the same as letting older ones fade. Centring the exponents puts off overflow.
    growth = np.exp2((np.arange(count + 1) - count / 2) / half_life)
    growth[1:] *= weights
    first = np.broadcast_to(start, (*values.shape[:-1], 1))
    means: Floats = np.cumsum(np.concatenate([first, values], axis=-1) * growth, axis=-1) / np.cumsum(growth)
    return means

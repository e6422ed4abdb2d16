"""A sinh-arcsinh warp of the assays, which suits impurities that sit near zero and spike."""

import numpy as np

from softsensor.numerics.types import Floats

# The warp bends within about this many standard deviations of the middle, and is straight beyond.
_KNEE = 2.0


def warp(values: Floats, skew: Floats | float) -> Floats:
    """sinh(asinh(v) - skew), stretched to the knee. The opposite skew undoes it."""
    warped: Floats = values * np.cosh(skew) - _root(values) * np.sinh(skew)
    return warped


def unwarp(means: Floats, spreads: Floats, skew: Floats | float) -> tuple[Floats, Floats]:
    """The means and standard deviations of normal variables after unwarping, by two-point quadrature."""
    halves = warp(np.array([means - spreads, means + spreads]), -skew) / 2
    low, high = halves[0], halves[1]
    return high + low, high - low


def stretch(values: Floats, skew: float) -> Floats:
    """∂warp/∂value."""
    slopes: Floats = np.cosh(skew) - values / _root(values) * np.sinh(skew)
    return slopes


def mean_stretch(values: Floats, skew: float) -> Floats:
    """The mean of `stretch` over one standard deviation around each value."""
    return warp(values + 0.5, skew) - warp(values - 0.5, skew)


def slopes_along_skew(values: Floats, skew: float) -> tuple[Floats, Floats]:
    """∂warp/∂skew and ∂stretch/∂skew."""
    root = _root(values)
    return -root * stretch(values, skew), np.sinh(skew) - values / root * np.cosh(skew)


def _root(values: Floats) -> Floats:
    return np.sqrt(_KNEE * _KNEE + values * values)

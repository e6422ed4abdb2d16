"""The hyperparameters of one LSSVM of the blend, and its kernel. Times are in usual intervals between assays."""

from dataclasses import dataclass
from math import cosh, sinh
from typing import TypeVar

import numpy as np

from softsensor.model.arrays import Stored
from softsensor.model.filters import Bank
from softsensor.numerics.lssvm import rbf, squared_distances
from softsensor.numerics.types import Floats

Values = TypeVar("Values", float, Floats)
# A constant in the kernel does not change an LSSVM's solution; it lends the bias term a prior for the evidence.
BIAS_VARIANCE = 4.0
# The warp bends within about this many standard deviations of the middle, and is straight beyond.
KNEE = 2.0
# The share of the radial term that never fades, so that an old operating region is still known.
_LASTING = 0.5


def warp(values: Values, skew: float) -> Values:
    """sinh(asinh(v) - skew), stretched to the knee. The opposite skew undoes it."""
    bent: Values = values * cosh(skew) - (KNEE * KNEE + values * values) ** 0.5 * sinh(skew)
    return bent


def unwarp(means: Values, scatters: Values, skew: float) -> tuple[Values, Values]:
    """The mean and the standard deviation after unwarping, by two-point quadrature."""
    low, high = warp(means - scatters, -skew), warp(means + scatters, -skew)
    return (high + low) / 2, (high - low) / 2


def decay(gaps: Floats, time: float) -> Floats:
    exponent = np.maximum(gaps * (-1 / time), -50)
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class Drift:
    """What the tags do not explain: a smooth part that soon passes, and a slow wander such as fouling."""

    fast_variance: float
    fast_time: float
    slow_variance: float
    slow_time: float

    def fast(self, gaps: Floats) -> Floats:
        return (self.fast_variance + gaps * (self.fast_variance / self.fast_time)) * decay(gaps, self.fast_time)

    def slow(self, gaps: Floats) -> Floats:
        return self.slow_variance * decay(gaps, self.slow_time)


@dataclass(frozen=True, eq=False)
class Radial:
    """variance × exp(-‖a - b‖² / 2σ²) over a bank's features, partly fading with the time between two assays."""

    bank: Bank
    variance: float
    fade_time: float | None

    def kernel(self, a: Floats, b: Floats, gaps: Floats, sigma: float) -> Floats:
        return rbf(squared_distances(a, b), sigma) * (self.lasting + self.fading(gaps))

    @property
    def lasting(self) -> float:
        return self.variance * (1 if self.fade_time is None else _LASTING)

    def fading(self, gaps: Floats) -> Floats:
        return (self.variance - self.lasting) * decay(gaps, self.fade_time or np.inf)


@dataclass(frozen=True, eq=False)
class Member:
    """K = radial + linear + drift, solved for the warped assay less the pinned inputs' effect."""

    name: str
    C: float
    sigma: float
    radial: Radial | None = None
    linear: Bank | None = None
    drift: Drift | None = None
    skew: float = 0.0
    level: float = 1.0  # turns the kernel into variances
    pinned: Stored | None = None  # (inputs, ages): fixed slopes of inputs that the assays would give the wrong sign

    def pinned_effect(self, x: Floats) -> Floats | float:
        return 0.0 if self.pinned is None else np.einsum("ina,ia->n", x, self.pinned)

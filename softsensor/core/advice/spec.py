"""The chance that the product itself is off spec."""

from math import inf

import numpy as np
from scipy.special import stdtr, stdtrit

from softsensor.core.settings import SensorSettings, Spec
from softsensor.numerics.regressor import COVERAGE
from softsensor.numerics.types import Floats

# Errors have longer tails than a normal curve, so they are taken to follow Student's t.
_DEGREES_OF_FREEDOM = 5
_HALF_WIDTH_IN_SCALES = float(stdtrit(_DEGREES_OF_FREEDOM, (1 + COVERAGE) / 2))
_LEAST_HALF_WIDTH = np.finfo(float).tiny ** 0.5
# The flag rises when off spec is more likely than not. It falls at a lower chance, so that it does not chatter.
FLAG_RISES_AT = 0.5
FLAG_FALLS_AT = 0.3


def off_spec_chance(spec: Spec, value: Floats, product_half_width: Floats) -> Floats:
    """`product_half_width` is that of the interval which holds the product, without the lab's noise."""
    scale = np.maximum(product_half_width, _LEAST_HALF_WIDTH) / _HALF_WIDTH_IN_SCALES
    low = -inf if spec.low is None else spec.low
    high = inf if spec.high is None else spec.high
    below = stdtr(_DEGREES_OF_FREEDOM, (low - value) / scale)
    above = stdtr(_DEGREES_OF_FREEDOM, (value - high) / scale)
    return np.asarray(below + above)


def is_flagged(chance: float | None, was_flagged: bool) -> bool:
    """With no value there is no news, so the flag stays as it was."""
    if chance is None:
        return was_flagged
    return chance >= (FLAG_FALLS_AT if was_flagged else FLAG_RISES_AT)


def limits_of(settings: SensorSettings, grades: Floats) -> Floats:
    """The low and the high limit, (2, n), for readings of the grade tag (n,). NaN where there is none."""
    limits = np.full((2, len(grades)), np.nan)
    for grade in np.unique(grades).tolist():
        is_unknown = np.isnan(grade)
        if spec := settings.spec_of(None if is_unknown else grade):
            rows = np.isnan(grades) if is_unknown else grades == grade
            limits[:, rows] = np.array([[spec.low], [spec.high]], dtype=float)
    return limits

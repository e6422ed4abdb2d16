"""Sizes the interval by past forward errors, and widens it where they say little. All is in standard scores."""

import numpy as np

from softsensor.model.arrays import TINY
from softsensor.model.limits import OVERDUE_INTERVALS
from softsensor.model.members.averages import running_mean
from softsensor.numerics.regressor import COVERAGE
from softsensor.numerics.types import Bools, Floats, Ints

# In assays. The interval follows a noisier lab within about a dozen.
_SIZE_HALF_LIFE = 12.0
# An error counts as at most this many median errors, so that one blunder does not widen the next dozen intervals.
_LARGEST_COUNTED = 6.0
# The 90% quantile of a normal error's size: over its standard deviation, and over its mean size.
_NORMAL_OVER_SPREAD = 1.645
_NORMAL_OVER_MEAN = 2.06
# A quantile of few errors is unsure, so the normal one counts beside it as this many assays.
_NORMAL_WORTH = 30

# Few assays, if any, have tested the model in a new region, with an input lost, or long after the last one. The
# variance already grows in each case, so these factors are modest.
_MOST_FOR_NOVELTY = 2.0
_FOR_A_LOST_INPUT = 1.05
_FOR_EACH_LOG_OVERDUE = 0.05


def interval_factor(ratios: Floats, scored: Bools, known: Ints) -> float:
    """Half the interval over the expected spread, from the past errors (n,) over theirs.

    Recent errors set the size, and all of them, each against the size at its time, set the quantile.
    """
    typical = float(np.median(ratios[scored])) if scored.any() else 1.0
    capped = np.minimum(ratios, _LARGEST_COUNTED * typical)
    sizes = running_mean(capped, scored, _SIZE_HALF_LIFE, start=typical) + TINY
    scores = (ratios / sizes[known])[scored]
    quantile = _NORMAL_OVER_MEAN
    if len(scores):
        trust = len(scores) / (len(scores) + _NORMAL_WORTH)
        quantile += trust * (float(np.quantile(scores, COVERAGE, method="weibull")) - quantile)
    return float(sizes[-1] * quantile)


def half_width(factor: float, variance: Floats, missing_cost: Floats) -> Floats:
    """Past errors have not calibrated the variance that missing inputs cost, so that is taken as normal."""
    return np.sqrt(factor**2 * variance + _NORMAL_OVER_SPREAD**2 * missing_cost)


def widening(novelty: Floats, input_lost: Bools, since_last_assay: Floats) -> Floats:
    """(m,): a factor of 1 or more."""
    for_novelty = np.minimum(np.maximum(novelty, 1), _MOST_FOR_NOVELTY)
    for_input = np.where(input_lost, _FOR_A_LOST_INPUT, 1)
    overdue = np.maximum(since_last_assay - OVERDUE_INTERVALS, 0)
    factor: Floats = for_novelty * for_input * (1 + _FOR_EACH_LOG_OVERDUE * np.log1p(overdue))
    return factor

"""Sizes the interval by past forward errors, and widens it where they say little. All is in standard scores."""

import numpy as np

from softsensor.model.arrays import TINY
from softsensor.model.features.steps import Steps
from softsensor.model.members.averages import running_mean
from softsensor.numerics.regressor import COVERAGE
from softsensor.numerics.types import Bools, Floats, Ints

# In assays. The interval follows a noisier lab within about a dozen.
_SIZE_HALF_LIFE = 12.0
# The 90% quantile of a normal error's size: over its standard deviation, and over its mean size.
NORMAL_OVER_SPREAD = 1.645
_NORMAL_OVER_MEAN = 2.06
# A quantile of few errors is unsure, so the normal one counts beside it as this many assays.
_NORMAL_WORTH = 30

# Few assays, if any, have tested the model in a new region, with an input lost, or just after a step. The
# variance already grows in each case, so these factors are modest.
_FOR_NOVELTY = 0.5
_MOST_FOR_NOVELTY = 3.0
_FOR_A_LOST_INPUT = 1.05
_AFTER_A_STEP = 0.6
_STEP_HALF_LIFE = 6.0  # assays

# What no assay foretells of the next is partly the lab's noise, and partly the product's own quick changes. Single
# assays cannot tell the two apart. With this share, the chance of off spec is near the truth at either extreme.
_LAB_SHARE_OF_NOISE = 0.7

# A healthy plant's interval varies with its operating point. Up to this many times its median, that is still usual.
_WIDEST_USUAL = 2.0
# In standard deviations. An input this far out may be in another unit, or another tag. Assays drawn there do not show
# what it would have read, so its effect stays in doubt until a retune has taken its new range in.
WILD_SCORE = 6.3
# In standard deviations of the product.
_LEAST_WHILE_REPEATING = 0.15


def interval_factor(ratios: Floats, scored: Bools, known: Ints) -> tuple[float, float]:
    """Half the interval over the expected spread, now and in the long run, from the past errors (n,) over theirs.

    Recent errors set the size, and all of them, each against the size at its time, set the quantile.
    """
    typical = float(np.median(ratios[scored])) if scored.any() else 1.0
    sizes = running_mean(ratios, scored, _SIZE_HALF_LIFE, start=typical) + TINY
    scores = (ratios / sizes[known])[scored]
    quantile = _NORMAL_OVER_MEAN
    if len(scores):
        trust = len(scores) / (len(scores) + _NORMAL_WORTH)
        quantile += trust * (float(np.quantile(scores, COVERAGE, method="weibull")) - quantile)
    return float(sizes[-1] * quantile), float(np.median(sizes) * quantile)


def after_steps(steps: Steps, draws: Floats) -> float:
    """A factor of 1 or more. Whatever shifted the level may have changed more, and the past errors predate it."""
    if not len(steps.times):
        return 1.0
    assays_since = int((draws >= steps.times[-1]).sum())
    return float(1 + _AFTER_A_STEP * 0.5 ** (assays_since / _STEP_HALF_LIFE))


def repeats(assays: Floats) -> Bools:
    """(n,): those that equal the two before them. They show rounding or a stuck result, and not a small error."""
    same = np.append(False, assays[1:] == assays[:-1])
    return np.asarray(same & np.append(False, same[:-1]))


def least_half_width(assays: Floats) -> float:
    """Half of the lab's resolution, as far as the assays show it. While they repeat, it may be much coarser."""
    gaps = np.diff(np.unique(assays))
    least = float(gaps.min()) / 2 if len(gaps) else 0.0
    return max(least, _LEAST_WHILE_REPEATING) if repeats(assays)[-1] else least


def with_costs(half_width: Floats, variance: Floats) -> Floats:
    """Past errors have not calibrated the variance that missing or wild inputs cost, so that is taken as normal."""
    return np.sqrt(half_width**2 + NORMAL_OVER_SPREAD**2 * variance)


def without_lab_noise(half_width: Floats, noise_half_width: float) -> Floats:
    """Half the interval that holds the product itself, from that which holds an assay."""
    left = half_width**2 - _LAB_SHARE_OF_NOISE * noise_half_width**2
    return np.sqrt(np.maximum(left, (1 - _LAB_SHARE_OF_NOISE) * half_width**2))


def usual_half_width(own: Floats, median: float) -> Floats:
    """What the model gives at each operating point when nothing is amiss, within limits around its median."""
    return np.minimum(np.maximum(own, median), _WIDEST_USUAL * median)


def widening(novelty: Floats, input_lost: Bools) -> Floats:
    """(m,): a factor of 1 or more."""
    for_novelty = np.minimum(1 + _FOR_NOVELTY * np.maximum(novelty - 1, 0), _MOST_FOR_NOVELTY)
    for_input = np.where(input_lost, _FOR_A_LOST_INPUT, 1)
    factor: Floats = for_novelty * for_input
    return factor

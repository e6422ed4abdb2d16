"""Weighs the members, and sizes the interval, by forward errors. Everything is in standard scores."""

from typing import TypeVar

import numpy as np

from softsensor.core.model.rows import Rows
from softsensor.core.model.screening import running_mean
from softsensor.numerics.types import Floats

COVERAGE = 0.9
# The first assays are predicted from too few to judge by.
WARM_UP = 5
WEIGHT_POWER = 4.0
WEIGHT_HALF_LIFE = 60.0
SCALE_HALF_LIFE = 20.0
_NORMAL_QUANTILE = 1.645
Doubt = TypeVar("Doubt", float, Floats)


class Blend:
    def __init__(self, forwards: Floats, rows: Rows) -> None:
        """`forwards` (members, n) has the member that sees no tags last."""
        self.scored = ~rows.held & (rows.known >= WARM_UP)
        squares = (forwards - rows.y) ** 2
        # An error with tags missing says little about the members.
        clarity = 1 / (1 + rows.doubt / (np.median(squares[0]) + 1e-9))
        history = running_mean(squares, self.scored * clarity, WEIGHT_HALF_LIFE, 1e-3)
        self.squares = history[:, -1:]
        self.weights = weights(history[:, rows.known], rows.doubt, rows.blind)
        self.forward = (self.weights * forwards).sum(axis=0)
        self.alone = history[-1, rows.known]


def weights(squares: Floats, doubt: Floats, blind: Floats) -> Floats:
    """(members, n), from their mean squared errors. The more tags are missing, the more the assays alone count."""
    errors = squares + doubt
    errors[-1] = squares[-1]
    shares = (errors.min(axis=0) / errors) ** WEIGHT_POWER
    shares[:-1] *= ~blind
    return shares / shares.sum(axis=0)


def interval_factor(ratios: Floats, scored: Floats, known: Floats) -> float:
    """Half the interval over the expected spread, from past errors over theirs.

    Recent errors set the size, and all of them, each against the size at its time, set the quantile.
    """
    typical = np.median(ratios[scored]) if scored.any() else 1.0
    sizes = running_mean(np.minimum(ratios, 6 * typical), scored, SCALE_HALF_LIFE, typical) + 1e-9
    scores = (ratios / sizes[known])[scored]
    # A quantile of few errors is rough, so it starts as that of a normal distribution.
    trust = len(scores) / (len(scores) + 30)
    quantile = np.quantile(scores, COVERAGE, method="weibull") if trust else 0.0
    return float(sizes[-1] * (trust * quantile + (1 - trust) * _NORMAL_QUANTILE * np.sqrt(np.pi / 2)))

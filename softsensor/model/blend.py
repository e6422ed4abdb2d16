"""Weighs the members, and sizes the interval, by forward errors. Everything is in standard scores."""

import numpy as np

from softsensor.model.rows import Rows
from softsensor.model.screening import running_mean
from softsensor.numerics.types import Bools, Floats, Ints

COVERAGE = 0.9
# The first assays are predicted from too few to judge by.
WARM_UP = 5
_WEIGHT_POWER = 3.0
# Half-lives are in assays.
_WEIGHT_HALF_LIFE = 60.0
_SIZE_HALF_LIFE = 12.0
# The 90% quantile of a normal error's size, over its mean size; and how many assays that guess is worth.
_NORMAL_QUANTILE = 2.06
_NORMAL_WORTH = 30
_FITTED_NUMBERS = 10


class Blend:
    def __init__(self, forwards: Floats, rows: Rows, static: bool = False) -> None:
        """`forwards` (members, n) has the member that sees no tags last. A static model calls on it only when blind."""
        self.scored = ~rows.held & (rows.known >= WARM_UP)
        squares = (forwards - rows.y) ** 2
        # An error with tags missing says little about the members, and one across a step says nothing.
        stepped = rows.stepped[0]
        seen = np.maximum.accumulate(np.append(0, stepped * ~rows.held))[rows.known]
        clarity = (stepped <= seen) / (1 + rows.doubt / (np.median(squares[0]) + 1e-9))
        history = running_mean(squares, self.scored * clarity, _WEIGHT_HALF_LIFE, 1e-3)
        self._static, self.squares = static, history[:, -1].copy()  # each member's mean squared error now
        past, lost = self._weigh(history[:, rows.known], rows.doubt, rows.blind)
        self.forward: Floats = (past * forwards).sum(axis=0)
        # What each forward variance gains from the members' disagreement and from missing tags.
        self.added: Floats = (past * (forwards - self.forward) ** 2).sum(axis=0) + lost
        self.weights = self.now(np.zeros(1), np.zeros(1, dtype=bool))[0]

    def now(self, doubt: Floats, blind: Bools) -> tuple[Floats, float]:
        """For one window: the weights (members,), and the variance that its missing tags add."""
        weights, lost = self._weigh(self.squares[:, None], doubt, blind)
        return weights[:, 0], float(lost[0])

    def _weigh(self, squares: Floats, doubt: Floats, blind: Bools) -> tuple[Floats, Floats]:
        """The more tags are missing, the more the assays alone count, and they cap what is lost."""
        errors, alone = np.where(blind, np.inf, squares + doubt), squares[-1]
        errors[-1] = np.where(self._static & ~blind, np.inf, alone)
        return shares(errors), np.where(blind, alone, np.minimum(doubt, alone))


def flattery(assays: int) -> float:
    """How much larger errors are at new assays than at the ones that a recipe was tuned on."""
    return 1 + _FITTED_NUMBERS / assays


def shares(squares: Floats) -> Floats:
    """Weights, along the first axis, from mean squared errors."""
    powers = (squares.min(axis=0) / squares) ** _WEIGHT_POWER
    return np.asarray(powers / powers.sum(axis=0))


def interval_factor(ratios: Floats, scored: Bools, known: Ints) -> float:
    """Half the interval over the expected spread, from the past errors over theirs.

    Recent errors set the size, and all of them, each against the size at its time, set the quantile.
    """
    typical = float(np.median(ratios[scored])) if scored.any() else 1.0
    sizes = running_mean(np.minimum(ratios, 6 * typical), scored, _SIZE_HALF_LIFE, typical) + 1e-9
    scores = (ratios / sizes[known])[scored]
    trust = len(scores) / (len(scores) + _NORMAL_WORTH)
    quantile = np.quantile(scores, COVERAGE, method="weibull") if trust else 0.0
    return float(sizes[-1] * (trust * quantile + (1 - trust) * _NORMAL_QUANTILE))

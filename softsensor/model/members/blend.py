"""Weighs the members by their recent forward errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softsensor.model.arrays import TINY
from softsensor.model.features.rows import Rows
from softsensor.model.members.averages import running_mean
from softsensor.model.members.member import Member
from softsensor.numerics.types import Bools, Floats

# The first assays are predicted from too few to judge by.
WARM_UP = 5
# A member with a tenth more squared error gets a quarter less weight: near equals share, and a poor one drops out.
_WEIGHT_POWER = 3.0
# In assays. Telling two good members apart takes many.
_WEIGHT_HALF_LIFE = 60.0
# All members start from this squared error. It is small, so that their own errors soon decide.
_FIRST_SQUARED_ERROR = 1e-3
# Tuning fits about this many numbers to the assays.
_FITTED_NUMBERS = 10
# A curve flatters itself on those assays by about this many assays' error more than a straight line does.
_CURVE_OPTIMISM = 30


@dataclass(frozen=True)
class Weighting:
    """Weighs the members for m windows. The last member is the one that sees no tags."""

    squared_errors: Floats  # (members, m or 1), each member's recent mean
    static: bool  # a static model calls on the last member only when it is blind

    def __call__(self, missing_input_variance: Floats, blind: Bools) -> tuple[Floats, Floats]:
        """The weights (members, m), and the variance (m,) that the missing inputs cost.

        The more is missing, the more the assays alone count, and the cost is never more than their error.
        """
        assays_alone = self.squared_errors[-1]
        expected = np.where(blind, np.inf, self.squared_errors + missing_input_variance)
        expected[-1] = np.where(blind, assays_alone, np.inf) if self.static else assays_alone
        cost = np.where(blind, assays_alone, np.minimum(missing_input_variance, assays_alone))
        return shares(expected), cost

    @cached_property
    def with_every_input(self) -> Floats:
        """(members, 1): the weights for windows in which nothing is missing."""
        weights, _ = self(np.zeros(1), np.zeros(1, dtype=bool))
        return weights


@dataclass(frozen=True)
class Blend:
    """The members' forward estimates, each assay's weighed by the errors that were known at its draw."""

    forward: Floats  # (n,)
    added_variance: Floats  # (n,), from the members' disagreement and from missing inputs
    scored: Bools  # (n,), the rows whose errors count
    weighting: Weighting  # as of the last assay

    @classmethod
    def of(cls, forwards: Floats, rows: Rows, static: bool = False, optimism: Floats | float = 1.0) -> "Blend":
        """`forwards` (members, n) has the leader first, and the member that sees no tags last.

        Their squared errors count `optimism` times.
        """
        scored = ~rows.held_back & was_foretold(rows)
        squares = (forwards - rows.y) ** 2
        # An error with tags missing says little about the members, and one across a step says nothing.
        clarity = 1 / (1 + rows.missing_input_variance / (np.median(squares[0]) + TINY))
        clarity[~scored | _is_across_a_step(rows)] = 0
        history = running_mean(squares * optimism, clarity, _WEIGHT_HALF_LIFE, _FIRST_SQUARED_ERROR)
        weights, missing_cost = Weighting(history[:, rows.known], static)(rows.missing_input_variance, rows.blind)
        forward, disagreement = weighted_moments(forwards, weights)
        return cls(forward, disagreement + missing_cost, scored, Weighting(history[:, -1:].copy(), static))


def was_foretold(rows: Rows) -> Bools:
    """(n,): whether enough was known at each draw for its estimate to be judged."""
    return (rows.known >= WARM_UP) & rows.knows_the_grade


def shares(squared_errors: Floats) -> Floats:
    """Weights that sum to 1 along the first axis."""
    powers = (squared_errors.min(axis=0) / squared_errors) ** _WEIGHT_POWER
    return np.asarray(powers / powers.sum(axis=0))


def weighted_moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean (m,) of the members' values (members, m), and their variance about it."""
    mean = (weights * values).sum(axis=0)
    return mean, (weights * (values - mean) ** 2).sum(axis=0)


def optimism_factor(assays: int) -> float:
    """How much larger errors are at new assays than at the ones that a model was tuned on."""
    return 1 + _FITTED_NUMBERS / assays


def optimism_of_curves(members: Sequence[Member], was_tuned_on: Bools, assays: int) -> Floats:
    """(members, n). It makes the linear member lead unless a curve is clearly better, or has proved so since."""
    is_curved = np.array([member.radial is not None for member in members])
    has_a_line = any(member.kernel.reads_inputs and not member.radial for member in members)
    return np.where(has_a_line & is_curved[:, None] & was_tuned_on, 1 + _CURVE_OPTIMISM / assays, 1.0)


def _is_across_a_step(rows: Rows) -> Bools:
    """Whether the level may have jumped between the assays that were known at each draw, and that draw."""
    jumps = rows.points.jump_variance
    seen = np.maximum.accumulate(np.append(0, np.where(rows.held_back, 0, jumps)))
    return np.asarray(jumps > seen[rows.known])

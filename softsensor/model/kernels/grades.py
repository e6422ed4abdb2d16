"""Grades: each has a level of its own, and shares all else with the others.

k(a, b) = variance if a and b are of one grade, and 0 otherwise

The grades come with the assays and not from training, so this term has no prior and is not stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from softsensor.model.features.points import Points
from softsensor.model.kernels.base import Parts, SolvedTerms, Term
from softsensor.numerics.types import ALL, Floats, Subset


@dataclass(frozen=True)
class GradeLevels(Term):
    variance: float

    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        assert assays.grades
        return self.variance * _are_alike(assays.grades.of_each[only], assays.grades.of_each)

    @classmethod
    def solved(cls, terms: Sequence[Self], assays: Points, weights: Floats, with_variance: bool) -> SolvedTerms:
        assert assays.grades
        variances = np.array([[term.variance] for term in terms])
        return _SolvedLevels(assays.grades.of_each, variances * weights, terms[0].variance if with_variance else None)


def _are_alike(grades: Floats, others: Floats) -> Floats:
    return np.where(grades[:, None] == others, 1.0, 0.0)


@dataclass(frozen=True, eq=False)
class _SolvedLevels(SolvedTerms):
    grades: Floats  # (n,), of the assays
    weights: Floats  # (k, n), times each term's variance
    variance: float | None  # the first term's, if it is asked for

    def at(self, points: Points, waits: Floats) -> Parts:
        assert points.grades
        alike = _are_alike(points.grades.of_each, self.grades)
        means = self.weights @ alike.T
        drifts = np.zeros(means.shape)
        if self.variance is None:
            return Parts(means, drifts)
        return Parts(means, drifts, self.variance * alike, self.variance)

"""Grades: each has a level of its own, and shares all else with the others.

k(a, b) = variance if a and b are of one grade, and 0 otherwise

The grades come with the assays and not from training, so this term has no prior and is not stored.
"""

from dataclasses import dataclass

import numpy as np

from softsensor.model.features.points import Points
from softsensor.model.kernels.base import Part, SolvedTerm, Term
from softsensor.numerics.types import ALL, Floats, Subset


@dataclass(frozen=True)
class GradeLevels(Term):
    variance: float

    def between(self, grades: Floats, others: Floats) -> Floats:
        return np.where(grades[:, None] == others, self.variance, 0.0)

    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        assert assays.grades
        return self.between(assays.grades.of_each[only], assays.grades.of_each)

    def solved(self, assays: Points, weights: Floats, with_variance: bool) -> SolvedTerm:
        assert assays.grades
        return _SolvedLevels(self, assays.grades.of_each, weights, with_variance)


@dataclass(frozen=True, eq=False)
class _SolvedLevels(SolvedTerm):
    term: GradeLevels
    grades: Floats  # (n,), of the assays
    weights: Floats
    with_variance: bool

    def at(self, points: Points, waits: Floats) -> Part:
        assert points.grades
        cross = self.term.between(points.grades.of_each, self.grades)
        if not self.with_variance:
            return Part(cross @ self.weights)
        return Part(cross @ self.weights, cross=cross, diagonal=self.term.variance)

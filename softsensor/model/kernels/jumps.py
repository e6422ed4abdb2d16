"""Cleanings and instrument changes: the level jumps at each step, and fouling builds up after each cleaning.

k(a, b) = scale × (the variance of the jumps before both + fouling(a) × fouling(b))

The steps come with the assays and not from training, so this term has no prior and is not stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from softsensor.model.features.points import Points
from softsensor.model.kernels.base import Parts, SolvedTerms, Term
from softsensor.numerics.types import ALL, Floats, Subset


@dataclass(frozen=True)
class Jumps(Term):
    scale: float

    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        jumps = self.scale * assays.jump_variance
        matrix: Floats = np.minimum.outer(jumps[only], jumps)
        if len(assays.steps.cleanings):
            matrix += np.outer(self.scale * assays.fouling[only], assays.fouling)
        return matrix

    @classmethod
    def solved(cls, terms: Sequence[Self], assays: Points, weights: Floats, with_variance: bool) -> SolvedTerms:
        return _SolvedJumps(terms, assays, weights, with_variance)


class _SolvedJumps(SolvedTerms):
    """Every jump before a draw also lies before a prediction, so only the fouling depends on its time."""

    def __init__(self, terms: Sequence[Jumps], assays: Points, weights: Floats, with_variance: bool) -> None:
        self._scale = terms[0].scale
        jumps, fouling = assays.jump_variance, assays.fouling
        self._parts = (self._scale * jumps, self._scale * fouling) if with_variance else None
        scaled = np.array([[term.scale] for term in terms]) * weights
        self._of_jumps = scaled @ jumps[:, None]
        self._of_fouling = scaled @ fouling[:, None]
        # The draws between two steps share one row of the jumps' matrix.
        levels, draws = np.unique(jumps, return_counts=True)
        usual_jumps = draws @ np.minimum.outer(levels, jumps) / draws.sum()
        self._usual_levels = scaled @ usual_jumps[:, None] + fouling.mean() * self._of_fouling

    def at(self, points: Points, waits: Floats) -> Parts:
        means = self._of_jumps + points.fouling * self._of_fouling
        if self._parts is None:
            return Parts(means, means - self._usual_levels)
        jumps, fouling = self._parts
        cross = jumps + points.fouling[:, None] * fouling
        diagonal = self._scale * (points.jump_variance + points.fouling**2)
        return Parts(means, means - self._usual_levels, cross, diagonal)

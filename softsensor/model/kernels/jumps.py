"""Cleanings and instrument changes: the level jumps at each step, and fouling builds up after each cleaning.

k(a, b) = scale × (the variance of the jumps before both + fouling(a) × fouling(b))

The steps come with the assays and not from training, so this term has no prior and is not stored.
"""

from dataclasses import dataclass

import numpy as np

from softsensor.model.features.points import Points
from softsensor.model.kernels.base import Part, SolvedTerm, Term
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

    def solved(self, assays: Points, weights: Floats, with_variance: bool) -> SolvedTerm:
        return _SolvedJumps(self, assays, weights, with_variance)


class _SolvedJumps(SolvedTerm):
    """Every jump before a draw also lies before a prediction, so only the fouling depends on its time."""

    def __init__(self, term: Jumps, assays: Points, weights: Floats, with_variance: bool) -> None:
        self._scale = term.scale
        parts = term.scale * np.array([assays.jump_variance, assays.fouling])
        self._parts = parts if with_variance else None
        self._of_jumps, self._of_fouling = (parts @ weights).tolist()
        # The draws between two steps share one row of the jumps' matrix.
        levels, draws = np.unique(parts[0], return_counts=True)
        of_jumps = draws @ np.minimum.outer(levels, parts[0]) @ weights / draws.sum()
        self._usual_level = float(of_jumps + assays.fouling.mean() * self._of_fouling)

    def at(self, points: Points, waits: Floats) -> Part:
        mean = self._of_jumps + points.fouling * self._of_fouling
        if self._parts is None:
            return Part(mean, mean - self._usual_level)
        jumps, fouling = self._parts
        cross = jumps + points.fouling[:, None] * fouling
        diagonal = self._scale * (points.jump_variance + points.fouling**2)
        return Part(mean, mean - self._usual_level, cross, diagonal)

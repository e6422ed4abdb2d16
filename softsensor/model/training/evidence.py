"""Shapes a member's kernel by the marginal likelihood of the assays, under the priors of its structure."""

from dataclasses import replace
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from softsensor.model.features.rows import Rows
from softsensor.model.kernels.base import Kernel, LogNormal
from softsensor.model.members.member import Member
from softsensor.model.members.system import System
from softsensor.model.members.warp import slopes_along_skew, stretch
from softsensor.model.training.structures import Structure
from softsensor.numerics.descent import descend
from softsensor.numerics.types import Floats

# The lab's noise is expected at about a twelfth of the product's variance. The least keeps the equations solvable.
_NOISE = LogNormal(mean=-2.5, spread=1.6)
_LEAST_NOISE = 1e-5
# Most products are nearly symmetric.
_SKEW_SPREAD = 0.25
# In standard deviations of its prior. A number counts as no further out, so that a long trial step cannot overflow.
_FURTHEST = 6.0
# The search stops when a step gains less than this share of the cost.
_TOLERANCE = 1e-4
# The time grows as the cube of the assays, so more than this many are cut into spans that count as independent.
_LONGEST_SPAN = 140


class Shaped(NamedTuple):
    member: Member
    numbers: Floats


class Evidence:
    """-log p(assays | numbers) - log p(numbers), with its gradient. No row may be held back.

    The numbers are one for the noise, one for the skew, and then those of each term's prior.
    """

    def __init__(self, structure: Structure, rows: Rows, pinned: Floats | None = None) -> None:
        self._structure = structure
        self._spans = _spans(rows)
        self._pinned = pinned
        inputs = len(rows.points.x)
        self._used = np.ones(inputs, dtype=bool) if pinned is None else np.asarray(~pinned.any(axis=1))
        starts = [np.zeros(2), *(prior.start(inputs) for prior in structure.terms)]
        self.start: Floats = np.concatenate(starts)
        self._parts = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, starts)]))]

    def best(self, start: Floats | None = None) -> Shaped:
        """`start` may be the numbers of an earlier search of the same structure."""
        first = self.start if start is None else start
        numbers = descend(self, first, self._structure.evaluations, _TOLERANCE)
        member = self.member(numbers)
        return Shaped(replace(member, kernel=Kernel(tuple(term.finished() for term in member.kernel.terms))), numbers)

    def member(self, numbers: Floats) -> Member:
        (noise, skew), *of_terms = self._split(numbers)
        terms = (prior.term(own, self._used) for prior, own in zip(self._structure.terms, of_terms, strict=True))
        return Member(
            self._structure.name,
            Kernel(tuple(terms)),
            C=1 / (_NOISE(noise) + _LEAST_NOISE),
            skew=float(_SKEW_SPREAD * skew),
            pinned=self._pinned,
        )

    def __call__(self, numbers: Floats) -> tuple[float, Floats]:
        member = self.member(numbers)
        costs, slopes = zip(*(self._of_span(member, rows) for rows in self._spans), strict=True)
        cost = float(sum(costs) + numbers @ numbers / 2)
        return cost, numbers + np.where(abs(numbers) < _FURTHEST, sum(slopes), 0)

    def _of_span(self, member: Member, rows: Rows) -> tuple[float, Floats]:
        kernel = np.zeros((len(rows), len(rows)))
        gradients = []
        for prior, term in zip(self._structure.terms, member.kernel.terms, strict=True):
            matrix, gradient = prior.differentiate(term, rows.points)
            kernel += matrix
            gradients.append(gradient)
        solution = System(member, kernel, member.targets(rows)).solve_once(rows)
        # The likelihood is that of the assays themselves, so the warp's stretch counts in it.
        stretches = stretch(rows.y, member.skew)
        cost = solution.negative_log_likelihood - np.log(stretches).sum()

        # With a = K⁻¹y, the cost's slope is a along y, and (K⁻¹ - aaᵀ) / 2 along K.
        by_targets = solution.cholesky.unwhiten(solution.innovations)
        sensitivity = solution.cholesky.inverse()
        sensitivity -= np.outer(by_targets, by_targets)
        sensitivity /= 2
        by_noise = _NOISE.spread * (sensitivity.diagonal() @ rows.noise_share) * (1 / member.C - _LEAST_NOISE)
        of_targets, of_stretches = slopes_along_skew(rows.y, member.skew)
        by_skew = _SKEW_SPREAD * (by_targets @ of_targets - (of_stretches / stretches).sum())
        slopes = np.concatenate([[by_noise, by_skew], *(gradient(sensitivity) for gradient in gradients)])
        return float(cost), slopes

    def _split(self, numbers: Floats) -> list[Floats]:
        clipped = numbers.clip(-_FURTHEST, _FURTHEST)
        return [clipped[part] for part in self._parts]


def _spans(rows: Rows) -> list[Rows]:
    places = np.arange(len(rows))
    spans = np.array_split(places, ceil(len(rows) / _LONGEST_SPAN))
    return [replace(rows, held_back=~np.isin(places, span)).taken() for span in spans]

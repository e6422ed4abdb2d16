"""The solved members, cut down to what predictions need. Everything is in standard scores."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.model.features.points import Points
from softsensor.model.kernels.base import Parts, SolvedTerms, Term
from softsensor.model.members.blend import weighted_moments
from softsensor.model.members.solved import SolvedMember
from softsensor.model.members.system import BIAS_VARIANCE
from softsensor.model.members.warp import unwarp
from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Floats


class Prediction(NamedTuple):
    value: Floats  # (m,)
    drift: Floats  # (in full,)
    variance: Floats  # (in full,): the leader's, with the members' disagreement added


class _Members(NamedTuple):
    values: Floats  # (members, m)
    without_drift: Floats
    warped_leader: Floats  # (m,)
    parts: list[Parts]  # of each kind of term


class Predictor:
    def __init__(self, members: Sequence[SolvedMember]) -> None:
        """The leader comes first. Only it gives a variance, which takes a matrix over the assays."""
        self._terms, self._owners = _solved_by_kind(members)
        self._biases = np.array([[solved.solution.bias] for solved in members])
        no_slopes = np.zeros(members[0].rows.points.x[:, 0].shape)
        pinned = [no_slopes if solved.member.pinned is None else solved.member.pinned for solved in members]
        self._pinned = np.reshape(pinned, (len(members), -1))
        self._skews = np.array([[solved.member.skew] for solved in members])
        self._usual_errors = np.array([[solved.forward.usual_error] for solved in members])
        self._variance = _Variance(members[0])

    def predict(self, points: Points, waits: Floats, weights: Floats, in_full: int) -> Prediction:
        """For m points, `waits` (m,) after the last draw, with the members' weights (members, m or 1).

        Only so many of the first are predicted `in_full`. The others get a value alone.
        """
        each = self._each_member(points, waits)
        value, disagreement = weighted_moments(each.values, weights)
        drift = np.vecdot(weights.T, (each.values - each.without_drift).T)
        return Prediction(value, drift[:in_full], self._variance(each, in_full) + disagreement[:in_full])

    def values(self, points: Points, waits: Floats, weights: Floats) -> Floats:
        return np.asarray(np.vecdot(weights.T, self._each_member(points, waits).values.T))

    def change_variance(self, points: Points, waits: Floats, weights: Floats) -> Floats:
        """Of the differences (m,) between the last m of 2m points and the first m. Each pair has one time."""
        each = self._each_member(points, waits)
        before, after = np.split(each.values, 2, axis=1)
        _, disagreement = weighted_moments(after - before, weights[:, : before.shape[1]])
        return self._variance.of_changes(points, each) + disagreement

    def _each_member(self, points: Points, waits: Floats) -> _Members:
        parts = [terms.at(points, waits) for terms in self._terms]
        means = self._owners @ np.concatenate([part.means for part in parts])
        means += self._pinned @ points.cells.T + self._biases
        drifts = self._owners @ np.concatenate([part.drifts for part in parts])
        values, _ = unwarp(np.array([means, means - drifts]), self._usual_errors, self._skews)
        return _Members(values[0], values[1], means[0], parts)


def _solved_by_kind(members: Sequence[SolvedMember]) -> tuple[list[SolvedTerms], Floats]:
    """The members' terms, and a matrix (members, terms) that adds up each member's. A member has one of a kind."""
    assays = members[0].rows.points
    by_kind: dict[type[Term], dict[int, Term]] = defaultdict(dict)
    for owner, solved in enumerate(members):
        for term in (*solved.member.kernel.terms, *solved.member.given_terms(assays)):
            assert owner not in by_kind[type(term)]
            by_kind[type(term)][owner] = term
    weights = np.array([solved.solution.weights for solved in members])
    solved_terms = [
        kind.solved(list(terms.values()), assays, weights[list(terms)], with_variance=0 in terms)
        for kind, terms in by_kind.items()
    ]
    owners = [owner for terms in by_kind.values() for owner in terms]
    return solved_terms, np.eye(len(members))[:, owners]


class _Variance:
    """k(x, x) + 1/C - ‖L⁻¹k‖², unwarped.

    L is most of a sensor's memory, so it is kept as a packed triangle in single precision, which is enough for an
    interval. The arithmetic is in double precision, so that a result does not depend on the batch that it is in.
    """

    def __init__(self, solved: SolvedMember) -> None:
        self._member = solved.member
        packed, _ = lapack.dtrttp(solved.solution.cholesky.lower, uplo="L")
        self._factor = packed.astype(np.float32)

    def __call__(self, each: _Members, count: int) -> Floats:
        """Of the first so many points."""
        member = self._member
        cross = np.asarray(sum([part.cross for part in each.parts], BIAS_VARIANCE))[:count]
        diagonals = sum([part.diagonal for part in each.parts], BIAS_VARIANCE + 1 / member.C)
        diagonal = np.full(len(each.warped_leader), diagonals)[:count]
        warped_spreads = member.spread(diagonal - squared_norms(self._whiten(cross)))
        _, spreads = unwarp(each.warped_leader[:count], warped_spreads, member.skew)
        return spreads**2

    def of_changes(self, points: Points, each: _Members) -> Floats:
        """k(a, a) + k(b, b) - 2k(a, b) - ‖L⁻¹(kₐ - k_b)‖², unwarped. The lab's noise, the bias and the drift cancel."""
        member = self._member
        before, after = np.split(np.arange(len(points.times)), 2)
        prior = member.kernel.matrix(points)
        cross = np.asarray(sum(part.cross for part in each.parts))
        unexplained = prior[before, before] + prior[after, after] - 2 * prior[before, after]
        unexplained -= squared_norms(self._whiten(cross[after] - cross[before]))
        warped_spreads = np.sqrt(member.variance_scale * np.maximum(unexplained, 0))
        _, spreads = unwarp(each.warped_leader[after], warped_spreads, member.skew)
        return spreads**2

    def _whiten(self, cross: Floats) -> Floats:
        """L⁻¹k for each row of (m, n)."""
        points, assays = cross.shape
        packed = self._factor.astype(float)
        if points == 1:
            # Unpacking would take longer than this whole solve.
            return np.asarray(blas.dtpsv(assays, packed, cross[0], lower=True)[None])
        factor, _ = lapack.dtpttr(assays, packed, uplo="L")
        return np.asarray(blas.dtrsm(1.0, factor, cross.T, lower=True).T)

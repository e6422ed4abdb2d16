"""The solved members, cut down to what predictions need. Everything is in standard scores."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.model.features.points import Points
from softsensor.model.kernels.base import Part
from softsensor.model.members.blend import weighted_moments
from softsensor.model.members.solved import SolvedMember
from softsensor.model.members.system import BIAS_VARIANCE
from softsensor.model.members.warp import unwarp
from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Floats

# A member with less weight than this is not worth computing.
_NEGLIGIBLE = 0.005


class Prediction(NamedTuple):
    value: Floats  # (m,)
    drift: Floats  # (in full,)
    variance: Floats  # (in full,): the leader's, with the members' disagreement added


class _Members(NamedTuple):
    values: Floats  # (members, m)
    without_drift: Floats
    weights: Floats  # (members, m or 1)
    leader: Part


class Predictor:
    def __init__(self, members: Sequence[SolvedMember]) -> None:
        """The leader comes first. Only it gives a variance, which takes a matrix over the assays."""
        leader = members[0]
        self._members = [_MemberPredictor(solved, with_variance=solved is leader) for solved in members]
        self._skews = np.array([[solved.member.skew] for solved in members])
        self._usual_errors = np.array([[solved.forward.usual_error] for solved in members])
        self._variance = _Variance(leader)

    def predict(self, points: Points, waits: Floats, weights: Floats, in_full: int) -> Prediction:
        """For m points, `waits` (m,) after the last draw, with the members' weights (members, m or 1).

        Only so many of the first are predicted `in_full`. The others get a value alone.
        """
        each = self._each_member(points, waits, weights)
        value, disagreement = weighted_moments(each.values, each.weights)
        drift = (each.weights * (each.values - each.without_drift)).sum(axis=0)
        return Prediction(value, drift[:in_full], self._variance(each.leader, in_full) + disagreement[:in_full])

    def values(self, points: Points, waits: Floats, weights: Floats) -> Floats:
        each = self._each_member(points, waits, weights)
        return np.asarray((each.weights * each.values).sum(axis=0))

    def change_variance(self, points: Points, waits: Floats, weights: Floats) -> Floats:
        """Of the differences (m,) between the last m of 2m points and the first m. Each pair has one time."""
        each = self._each_member(points, waits, weights)
        before, after = np.split(each.values, 2, axis=1)
        _, disagreement = weighted_moments(after - before, each.weights[:, : before.shape[1]])
        return self._variance.of_changes(points, each.leader) + disagreement

    def _each_member(self, points: Points, waits: Floats, weights: Floats) -> _Members:
        counts = weights > _NEGLIGIBLE
        # The leader is computed in any case, for the variance.
        counts[0] = True
        weights = np.where(counts, weights, 0)
        weights /= weights.sum(axis=0)

        means = np.zeros((len(self._members), len(waits)))
        drifts = np.zeros(means.shape)
        needed = np.flatnonzero(counts.any(axis=1)).tolist()
        totals = {index: self._members[index].at(points, waits) for index in needed}
        for index, total in totals.items():
            means[index] = total.mean
            drifts[index] = total.drift
        (values, without_drift), _ = unwarp(np.array([means, means - drifts]), self._usual_errors, self._skews)
        return _Members(values, without_drift, weights, totals[0])


class _MemberPredictor:
    def __init__(self, solved: SolvedMember, with_variance: bool) -> None:
        self._member = member = solved.member
        assays = solved.rows.points
        terms = [*member.kernel.terms, *member.given_terms(assays)]
        self._terms = [term.solved(assays, solved.solution.weights, with_variance) for term in terms]
        self._bias = solved.solution.bias

    def at(self, points: Points, waits: Floats) -> Part:
        """The sum of the terms' parts, with the bias and the pinned inputs. Its mean is still warped."""
        total = reduce(add, [term.at(points, waits) for term in self._terms])
        total.mean = total.mean + (self._bias + self._member.pinned_effect(points))
        return total


class _Variance:
    """k(x, x) + 1/C - ‖L⁻¹k‖², unwarped.

    L is most of a sensor's memory, so it is kept as a packed triangle in single precision, which is enough for an
    interval. The arithmetic is in double precision, so that a result does not depend on the batch that it is in.
    """

    def __init__(self, solved: SolvedMember) -> None:
        self._member = solved.member
        packed, _ = lapack.dtrttp(solved.solution.cholesky.lower, uplo="L")
        self._factor = packed.astype(np.float32)

    def __call__(self, total: Part, count: int) -> Floats:
        """Of the first so many points."""
        member = self._member
        cross = np.asarray(total.cross)[:count] + BIAS_VARIANCE
        diagonal = np.full(len(total.mean), total.diagonal)[:count] + (BIAS_VARIANCE + 1 / member.C)
        warped_spreads = member.spread(diagonal - squared_norms(self._whiten(cross)))
        _, spreads = unwarp(total.mean[:count], warped_spreads, member.skew)
        return spreads**2

    def of_changes(self, points: Points, total: Part) -> Floats:
        """k(a, a) + k(b, b) - 2k(a, b) - ‖L⁻¹(kₐ - k_b)‖², unwarped. The lab's noise, the bias and the drift cancel."""
        member = self._member
        before, after = np.split(np.arange(len(points.times)), 2)
        prior = member.kernel.matrix(points)
        cross = np.asarray(total.cross)
        unexplained = prior[before, before] + prior[after, after] - 2 * prior[before, after]
        unexplained -= squared_norms(self._whiten(cross[after] - cross[before]))
        _, spreads = unwarp(total.mean[after], np.sqrt(member.variance_scale * np.maximum(unexplained, 0)), member.skew)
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

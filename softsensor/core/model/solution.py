"""One member solved on the assays."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.core.model.member import BIAS_VARIANCE, Member, Values, warp
from softsensor.core.model.rows import Rows
from softsensor.numerics.lssvm import rbf, squared_norms
from softsensor.numerics.types import Floats

# A held assay keeps its row, with so much noise that it counts for nothing.
HELD_NOISE = 1e14
# Gains are means over the operating points of this many recent assays.
RECENT = 30

# Once glibc has freed a block this large, it reuses the memory of kernel matrices instead of mapping each afresh,
# which would take as long as the arithmetic.
np.empty(16 << 20, dtype=np.uint8)


def cholesky(matrix: Floats) -> Floats:
    """The lower factor. Where rounding has spoilt the matrix, the least jitter that mends it is added."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True)
    jitter = 1e-12 * float(np.median(matrix.diagonal()))
    while failed and jitter < HELD_NOISE:
        factor, failed = lapack.dpotrf(matrix + jitter * np.eye(len(matrix)), lower=True)
        jitter *= 100
    return np.asarray(factor)


def whiten(factor: Floats, values: Floats) -> Floats:
    return np.asarray(lapack.dtrtrs(factor, values, lower=True)[0])


@dataclass(frozen=True)
class System:
    """A member's equations on some rows, before holds and steps."""

    member: Member
    radial: Floats  # features (n, ...) of each term; no columns if the member lacks it
    linear: Floats
    kernel: Floats  # with 1/C on the diagonal
    targets: Floats

    @classmethod
    def of(cls, member: Member, rows: Rows) -> "System":
        radial = linear = np.zeros((len(rows.y), 0))
        kernel = np.full(rows.gaps.shape, BIAS_VARIANCE)
        kernel.flat[:: len(kernel) + 1] += 1 / member.C
        if member.radial:
            radial = member.radial.bank.features(rows.x)
            kernel += member.radial.kernel(radial, radial, rows.gaps, member.sigma)
        if member.linear:
            linear = member.linear.features(rows.x)
            kernel += linear @ linear.T
        if member.drift:
            kernel += member.drift.fast(rows.gaps)
            kernel += member.drift.slow(rows.gaps)
        return cls(member, radial, linear, kernel, warp(rows.y, member.skew) - member.pinned_effect(rows.x))

    def matrix(self, rows: Rows) -> Floats:
        member = self.member
        matrix = self.kernel + (rows.steps.kernel(rows.times, rows.times) / member.level if member.drift else 0)
        matrix.flat[:: len(matrix) + 1] += HELD_NOISE * rows.held + (rows.doubt / member.level if member.radial else 0)
        return matrix


class Solution:
    """α and b of [[0, 1ᵀ], [1, K + I/C]] [b; α] = [0; y], and what follows from them.

    The rows are in order of report, so the leading block of the Cholesky factor is the factor of what was known at
    the time: one factorisation gives every assay's forward prediction.
    """

    def __init__(self, system: System, rows: Rows, with_variance: bool = False) -> None:
        self.member = member = system.member
        self._times, self._radial = rows.times, system.radial
        self._steps = rows.steps
        factor = cholesky(system.matrix(rows))
        white = whiten(factor, np.column_stack([np.where(rows.held, 0, system.targets), np.ones(len(factor))]))
        sums = np.cumsum(white * white[:, 1:], axis=0)
        biases = np.append(0, sums[:, 0] / sums[:, 1])
        self._bias = float(biases[-1])
        self._alpha = blas.dtrsv(factor, white[:, 0] - self._bias * white[:, 1], lower=True, trans=True)
        self._cell_slopes = np.zeros((len(rows.x), rows.x.shape[2])) if member.pinned is None else member.pinned
        if member.linear:
            self._cell_slopes = self._cell_slopes + member.linear.by_age(self._alpha @ system.linear)[:, 0]
        self._central = rbf(squared_norms(self._radial), member.sigma) * self._alpha
        sampled = rows.times[:: 1 + len(rows.times) // 30]
        self._usual_drift = float(np.mean(self._in_time(sampled)[2]))

        past = factor * (np.arange(len(factor))[:, None] < rows.known).T
        of_targets, of_ones = (past @ white).T
        means = of_targets + biases[rows.known] * (1 - of_ones) + member.pinned_effect(rows.x)
        prior = system.kernel.diagonal() + (rows.steps.variance_by(rows.times) / member.level if member.drift else 0)
        variances = member.level * np.maximum(prior - squared_norms(past), 1 / member.C)
        typical = np.cumsum(np.log(variances)) / np.arange(1, len(means) + 1)
        self._scatter = float(np.exp(typical[-1] / 2))
        self.forward = self._expected(means, np.exp(typical / 2))
        self.forward_variances = self._unwarped_variance(means, variances)
        if with_variance:
            self._factor = factor.T[np.tri(len(factor), dtype=bool).T].astype(np.float32)
            self._linear = system.linear.astype(np.float32)
            self._own_kernel = float(system.kernel[0, 0] - system.linear[0] @ system.linear[0])
        self._with_variance = with_variance

    def predict(self, x: Floats, time: float) -> tuple[float, float, float]:
        """For scores (inputs, 1, ages): the value, the part of it that is drift, and its variance if that is kept."""
        member, times = self.member, np.array([time])
        (kernel,), fading, (drift,) = self._in_time(times)
        if member.radial:
            likeness = rbf(squared_norms(self._radial - member.radial.bank.features(x)), member.sigma)
            kernel += likeness * (member.radial.lasting + fading[0])
        mean = self._bias + float(np.vdot(self._cell_slopes, x) + kernel @ self._alpha)
        value, variance = self._expected(mean, self._scatter), 0.0
        if self._with_variance:
            linear = member.linear.features(x)[0].astype(np.float32) if member.linear else np.zeros(0, np.float32)
            white = blas.stpsv(len(kernel), self._factor, kernel + BIAS_VARIANCE + self._linear @ linear, lower=True)
            step = float(self._steps.variance_by(times)[0]) / member.level if member.drift else 0.0
            left = self._own_kernel + step + float(linear @ linear) - float(white @ white)
            variance = self._unwarped_variance(mean, member.level * max(left, 1 / member.C))
        return value, value - self._expected(mean - float(drift - self._usual_drift), self._scatter), variance

    def slopes(self, x: Floats, y: Floats, times: Floats) -> Floats:
        """∂value/∂cell at scores x (inputs, n, ages) and values y (n,), in the shape of x."""
        member = self.member
        slopes = np.repeat(self._cell_slopes[:, None], len(y), axis=1)
        if member.radial:
            features, gaps = member.radial.bank.features(x), abs(times[:, None] - self._times)
            pulls = member.radial.kernel(features, self._radial, gaps, member.sigma) * self._alpha
            towards = pulls @ self._radial - pulls.sum(axis=1, keepdims=True) * features
            slopes += member.radial.bank.by_age(towards / member.sigma**2)
        return slopes / (warp(y + 0.5, member.skew) - warp(y - 0.5, member.skew))[:, None]

    def _in_time(self, times: Floats) -> tuple[Floats, Floats, Floats]:
        """The kernel of the drift, the radial term's fading, and what both add when every input is at its centre."""
        member, gaps = self.member, abs(times[:, None] - self._times)
        if not member.drift:
            return np.zeros_like(gaps), np.zeros_like(gaps), np.zeros_like(times)
        kernel = member.drift.fast(gaps) + member.drift.slow(gaps)
        if len(self._steps.times):
            kernel += self._steps.kernel(times, self._times) / member.level
        fading = member.radial.fading(gaps) if member.radial else np.zeros_like(gaps)
        return kernel, fading, kernel @ self._alpha + fading @ self._central

    def _expected(self, means: Values, scatter: Values) -> Values:
        """The mean after unwarping, by two-point quadrature."""
        return (warp(means - scatter, -self.member.skew) + warp(means + scatter, -self.member.skew)) / 2

    def _unwarped_variance(self, means: Values, variances: Values) -> Values:
        scatter = variances**0.5
        half: Values = (warp(means + scatter, -self.member.skew) - warp(means - scatter, -self.member.skew)) / 2
        return half * half

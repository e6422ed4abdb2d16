"""One member solved on the assays."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from softsensor.model.member import BIAS_VARIANCE, Member, unwarp, warp
from softsensor.model.rows import Rows
from softsensor.numerics.lssvm import squared_norms
from softsensor.numerics.types import Floats, Ints

# A held assay keeps its row, with so much noise that it counts for nothing.
HELD_NOISE = 1e14
_RECENT = 30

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
        matrix = self.kernel + (rows.step_kernel / member.level if member.drift else 0)
        noise = (rows.doubt + rows.slack) / member.level if member.radial else 0
        matrix.flat[:: len(matrix) + 1] += HELD_NOISE * rows.held + noise
        return matrix


class Solution:
    """α and b of [[0, 1ᵀ], [1, K + I/C]] [b; α] = [0; y], and what follows from them.

    The rows are in order of report, so the leading block of the Cholesky factor is the factor of what was known at
    the time: one factorisation gives every assay's forward prediction.
    """

    def __init__(self, system: System, rows: Rows) -> None:
        self.system, self.rows, member = system, rows, system.member
        self.factor = factor = cholesky(system.matrix(rows))
        white = whiten(factor, np.column_stack([np.where(rows.held, 0, system.targets), np.ones(len(factor))]))
        sums = np.cumsum(white * white[:, 1:], axis=0)
        biases = np.append(0, sums[:, 0] / sums[:, 1])
        self.bias = float(biases[-1])
        self.alpha: Floats = blas.dtrsv(factor, white[:, 0] - self.bias * white[:, 1], lower=True, trans=True)
        # The slopes (inputs, ages) of the pinned inputs and the linear term together.
        self.straight = np.zeros((len(rows.x), rows.x.shape[2])) if member.pinned is None else member.pinned
        if member.linear:
            self.straight = self.straight + member.linear.by_age(self.alpha @ system.linear)[:, 0]

        past = factor * (np.arange(len(factor))[:, None] < rows.known).T
        of_targets, of_ones = (past @ white).T
        means = of_targets + biases[rows.known] * (1 - of_ones) + member.pinned_effect(rows.x)
        prior = system.kernel.diagonal() + (rows.step_kernel.diagonal() / member.level if member.drift else 0)
        variances = member.level * np.maximum(prior - squared_norms(past), 1 / member.C)
        scatters = np.exp(np.cumsum(np.log(variances)) / np.arange(1, len(means) + 1) / 2)
        self.scatter = float(scatters[-1])  # the usual forward error, warped
        self.forward = unwarp(means, scatters, member.skew)[0]
        self.forward_variances = unwarp(means, np.sqrt(variances), member.skew)[1] ** 2

    def slopes(self, at: Ints | slice = slice(None), time: float | None = None) -> Floats:
        """∂value/∂cell (inputs, rows, ages) at some rows' operating points, at their own times or at one."""
        rows, member, y = self.rows, self.system.member, self.rows.y[at]
        slopes = np.repeat(self.straight[:, None], len(y), axis=1)
        if member.radial:
            features, gaps = self.system.radial, rows.gaps[at] if time is None else abs(rows.times - time)
            pulls = member.radial.kernel(features[at], features, gaps, member.sigma) * self.alpha
            towards = pulls @ features - pulls.sum(axis=1, keepdims=True) * features[at]
            slopes += member.radial.bank.by_age(towards / member.sigma**2)
        return slopes / (warp(y + 0.5, member.skew) - warp(y - 0.5, member.skew))[:, None]

    def response(self) -> Floats:
        """The mean slopes (inputs, ages) as of now, at the operating points of the recent assays."""
        taken = self.rows.believed
        return np.asarray(self.slopes(taken[-_RECENT:], self.rows.times[taken].max()).mean(axis=1))

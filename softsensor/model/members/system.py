"""A member's equations on the assays."""

from dataclasses import dataclass

import numpy as np

from softsensor.model.features.rows import Rows
from softsensor.model.members.member import Member
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.types import Floats

# A constant in the kernel does not change an LSSVM's solution. It lends the bias a prior, of two standard deviations
# of the product, for the evidence and the variances.
BIAS_VARIANCE = 4.0
# An assay that is held back keeps its row, with so much noise that it counts for nothing.
_HELD_BACK_NOISE = 1e14

# Once glibc has freed a block this large, it reuses the memory of kernel matrices instead of mapping each afresh,
# which would take as long as the arithmetic.
np.empty(16 << 20, dtype=np.uint8)


@dataclass(frozen=True)
class System:
    """The part that is costly to make. Screening solves it again and again, with other steps and held-back rows."""

    member: Member
    kernel: Floats  # (n, n), of the member's own terms
    targets: Floats  # (n,)

    @classmethod
    def of(cls, member: Member, rows: Rows) -> "System":
        return cls(member, member.kernel.matrix(rows.points), member.targets(rows))

    def covariance(self, rows: Rows) -> Floats:
        """K + I/C (n, n), with the bias, the given terms and the inputs' noise, as if no row were held back."""
        matrix = self.kernel + BIAS_VARIANCE
        for term in self.member.given_terms(rows.points):
            matrix += term.matrix(rows.points)
        matrix.flat[:: len(matrix) + 1] += rows.noise_share / self.member.C + self.input_noise(rows)
        return matrix

    def input_noise(self, rows: Rows) -> Floats | float:
        return rows.input_variance / self.member.variance_scale if self.member.kernel.reads_inputs else 0.0

    def solve(self, rows: Rows) -> Solution:
        return self.solve_with(self.covariance(rows), rows)

    def solve_with(self, covariance: Floats, rows: Rows) -> Solution:
        """For a caller that already has the covariance, which is changed in place."""
        held_back = np.flatnonzero(rows.held_back)
        covariance[held_back, held_back] += _HELD_BACK_NOISE
        return Solution(covariance, np.where(rows.held_back, 0, self.targets))

"""A member's equations on the assays."""

from dataclasses import dataclass, field

import numpy as np

from softsensor.model.features.rows import Rows
from softsensor.model.members.member import Member
from softsensor.model.members.reuse import Shelf
from softsensor.numerics.cholesky import Cholesky
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.types import ALL, Floats, Subset

# A constant in the kernel does not change an LSSVM's solution. It lends the bias a prior, of two standard deviations
# of the product, for the evidence and the variances.
BIAS_VARIANCE = 4.0
# An assay that is held back keeps its row, with so much noise that it counts for nothing.
_HELD_BACK_NOISE = 1e14
# Screening solves once for each surprise. More factors than this would take much memory, and save little.
_FACTORS_KEPT = 8

# Once glibc has freed a block this large, it reuses the memory of kernel matrices instead of mapping each afresh,
# which would take as long as the arithmetic.
np.empty(16 << 20, dtype=np.uint8)


@dataclass(frozen=True)
class System:
    """The part that is costly to make. Screening solves it again and again, with other steps and held-back rows."""

    member: Member
    kernel: Floats  # (n, n), of the member's own terms
    targets: Floats  # (n,)
    factors: Shelf[Cholesky] = field(default_factory=lambda: Shelf(_FACTORS_KEPT))

    @classmethod
    def of(cls, member: Member, rows: Rows) -> "System":
        return cls(member, member.kernel.matrix(rows.points), member.targets(rows))

    def continued(self, shared: int, rows: Rows) -> "System":
        """As `of`, for rows whose first so many have the windows and draw times that this system's have."""
        kernel = self.kernel
        if not shared == len(kernel) == len(rows):
            kernel = np.empty((len(rows), len(rows)))
            kernel[:shared, :shared] = self.kernel[:shared, :shared]
            kernel[shared:] = self.member.kernel.matrix(rows.points, slice(shared, None))
            kernel[:shared, shared:] = kernel[shared:, :shared].T
        return System(self.member, kernel, self.member.targets(rows), self.factors.up_to(shared))

    def covariance(self, rows: Rows, only: Subset = ALL) -> Floats:
        """K + I/C (n, n), with the bias, the given terms and the inputs' noise, as if no row were held back."""
        return self._with_noise(rows, self._noise(rows), only)

    def input_noise(self, rows: Rows) -> Floats | float:
        return rows.input_variance / self.member.variance_scale if self.member.kernel.reads_inputs else 0.0

    def solve(self, rows: Rows) -> Solution:
        return Solution(self._factorise(rows), np.where(rows.held_back, 0, self.targets))

    def solve_once(self, rows: Rows) -> Solution:
        """As `solve`, with nothing kept for the next time. No row may be held back."""
        return Solution(Cholesky.of(self.covariance(rows)), self.targets)

    def _factorise(self, rows: Rows) -> Cholesky:
        noise = self._noise(rows) + np.where(rows.held_back, _HELD_BACK_NOISE, 0)
        beside_the_kernel = np.column_stack([noise, *rows.points.circumstances])
        shared, earlier = self.factors.nearest(beside_the_kernel)
        if earlier and shared == len(earlier.lower) == len(rows):
            return earlier
        factor = earlier.continued(self._with_noise(rows, noise, slice(shared, None))) if earlier else None
        factor = factor or Cholesky.of(self._with_noise(rows, noise, ALL))
        self.factors.put(beside_the_kernel, factor, earlier, shared)
        return factor

    def _noise(self, rows: Rows) -> Floats:
        return rows.noise_share / self.member.C + self.input_noise(rows)

    def _with_noise(self, rows: Rows, noise: Floats, only: Subset) -> Floats:
        matrix = self.kernel[only] + BIAS_VARIANCE
        for term in self.member.given_terms(rows.points):
            matrix += term.matrix(rows.points, only)
        matrix[np.arange(len(matrix)), np.arange(len(rows))[only]] += noise[only]
        return matrix

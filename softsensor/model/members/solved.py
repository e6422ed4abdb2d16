"""One member solved on the assays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softsensor.model.features.rows import Rows
from softsensor.model.members.member import Member
from softsensor.model.members.system import System
from softsensor.model.members.warp import mean_stretch, unwarp
from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Floats, Ints

# Gains are averaged over the operating points of this many recent assays, so that one odd point does not rule them.
_RECENT = 30


@dataclass(frozen=True)
class Forward:
    """Each assay's estimate from those that had been reported by its draw."""

    values: Floats  # (n,)
    variances: Floats  # (n,)
    usual_error: float  # the geometric mean of the errors' standard deviations, before unwarping


class SolvedMember:
    def __init__(self, system: System, rows: Rows) -> None:
        self.member = system.member
        self.rows = rows
        self._system = system
        self.solution = system.solve(rows)

    @classmethod
    def of(cls, member: Member, rows: Rows) -> "SolvedMember":
        return cls(System.of(member, rows), rows)

    @cached_property
    def forward(self) -> Forward:
        member = self.member
        means, unexplained = self.solution.forward(self.rows.known)
        if len(held_back := np.flatnonzero(self.rows.held_back)):
            unexplained[held_back] = self._unexplained(held_back)
        means += member.pinned_effect(self.rows.points)
        spreads = member.spread(unexplained - self._system.input_noise(self.rows))
        # A running mean, since an estimate must not depend on later assays.
        usual_errors = np.exp(np.cumsum(np.log(spreads)) / np.arange(1, len(means) + 1))
        values, _ = unwarp(means, usual_errors, member.skew)
        _, unwarped_spreads = unwarp(means, spreads, member.skew)
        return Forward(values, unwarped_spreads**2, float(usual_errors[-1]))

    def _unexplained(self, held_back: Ints) -> Floats:
        """The factor's band has the noise that stands for holding back, which swamps all else."""
        priors = self._system.covariance(self.rows, held_back)[np.arange(len(held_back)), held_back]
        was_known = np.arange(len(self.rows)) < self.rows.known[held_back, None]
        return np.asarray(priors - squared_norms(np.where(was_known, self.solution.cholesky.lower[held_back], 0)))

    def slopes(self) -> Floats:
        """∂value/∂cell (inputs, n, ages) at each assay."""
        points = self.rows.points
        return self.slopes_at(points.x, points.times, self.rows.y)

    def response(self) -> Floats:
        """The mean slopes (inputs, ages) as of the last draw, at the operating points of the recent assays."""
        points = self.rows.points
        believed = self.rows.believed
        recent = believed[-_RECENT:]
        now = np.full(len(recent), points.times[believed].max())
        return np.asarray(self.slopes_at(points.x[:, recent], now, self.rows.y[recent]).mean(axis=1))

    def slopes_at(self, x: Floats, times: Floats, values: Floats) -> Floats:
        """∂value/∂cell (inputs, m, ages) at scores x (inputs, m, ages), where the product has the values (m,)."""
        member = self.member
        slopes = member.kernel.slopes(self.rows.points, self.solution.weights, x, times)
        if member.pinned is not None:
            slopes += member.pinned[:, None]
        return slopes / mean_stretch(values, member.skew)[:, None]

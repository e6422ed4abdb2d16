"""Sets the (C, σ) of the paper's model with the configured tuner, and the size of any member's variances."""

from dataclasses import replace

import numpy as np

from softsensor.model.dataset import TrainingOptions
from softsensor.model.features.rows import Rows
from softsensor.model.members.blend import optimism_factor
from softsensor.model.members.member import Member
from softsensor.model.members.system import System
from softsensor.numerics.search import Box
from softsensor.numerics.surface import leave_one_out
from softsensor.numerics.tuners import search
from softsensor.numerics.types import Floats

# In decades to either side of the member's (C, σ).
_REACH = np.array([4.0, 1.4])
# Keeps the variances above zero where the assays are fitted exactly.
_LEAST_VARIANCE_SCALE = 1e-6


def tune(member: Member, rows: Rows, options: TrainingOptions) -> tuple[Member, tuple[float, ...]]:
    """The member with the least leave-one-out error, and the best error after each generation."""
    assert member.radial
    centre = np.log10([member.C, member.radial.sigma])
    box = Box(tuple(centre - _REACH), tuple(centre + _REACH))

    def without_noise(sigma: float) -> Floats:
        return System.of(replace(member.with_sigma(sigma), C=np.inf), rows).covariance(rows)

    found = search(leave_one_out(without_noise, member.targets(rows), box), box, options.tuner, options.seed)
    c, sigma = (10**found.point).tolist()
    return replace(member.with_sigma(sigma), C=c), found.history


def with_variance_scale(member: Member, rows: Rows) -> Member:
    """Gives the kernel the size of the errors that are to be expected at new assays. No row may be held back."""
    innovations = System.of(member, rows).solve(rows).innovations
    scale = float(np.mean(innovations**2)) * optimism_factor(len(rows)) ** 2
    return replace(member, variance_scale=scale + _LEAST_VARIANCE_SCALE)

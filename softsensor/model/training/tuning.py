"""Sets a member's (C, σ) with the configured tuner, by leave-one-out error."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from softsensor.model.dataset import TrainingOptions
from softsensor.model.features.rows import Rows
from softsensor.model.kernels.base import Kernel
from softsensor.model.members.blend import optimism_factor
from softsensor.model.members.member import Member
from softsensor.model.members.system import System
from softsensor.numerics.search import Box
from softsensor.numerics.surface import leave_one_out
from softsensor.numerics.tuners import search
from softsensor.numerics.types import Floats

# In decades to either side of the member's (C, σ). The paper's model has no evidence to start from.
_REACH = np.array([1.0, 0.4])
_STATIC_REACH = np.array([4.0, 1.4])
# Leave-one-out error is noisy, so leaving the evidence's choice by the whole reach must gain this many assays' error.
_STRAYING_COST = 4.0
# Keeps the variances above zero where the assays are fitted exactly.
_LEAST_VARIANCE_SCALE = 1e-6


def tune(member: Member, rows: Rows, options: TrainingOptions) -> tuple[Member, tuple[float, ...]]:
    """The tuned member, and the best error after each generation. No row may be held back."""
    assert member.radial
    centre = np.log10([member.C, member.radial.sigma])
    reach = _STATIC_REACH if member.is_static else _REACH
    straying_cost = 0.0 if member.is_static else _STRAYING_COST / len(rows)
    box = Box(tuple(centre - reach), tuple(centre + reach))
    left_out = leave_one_out(_kernel_by_sigma(member, rows), member.targets(rows), box)

    def error(points: Floats) -> Floats:
        strayed: Floats = (((points - centre) / reach) ** 2).sum(axis=1)
        return left_out(points) * (1 + straying_cost * strayed)

    found = search(error, box, options.tuner, options.seed)
    c, sigma = (10**found.point).tolist()
    tuned = replace(member.with_sigma(sigma), C=c)
    return replace(tuned, variance_scale=_variance_scale(tuned, rows)), found.history


def _kernel_by_sigma(member: Member, rows: Rows) -> Callable[[float], Floats]:
    """K without I/C, as a function of σ. Only the radial term is made anew for each σ."""
    radial = member.radial
    assert radial
    others = Kernel(tuple(term for term in member.kernel.terms if term is not radial))
    noiseless = System(replace(member, C=np.inf), others.matrix(rows.points), member.targets(rows))
    fixed = noiseless.covariance(rows)
    return lambda sigma: fixed + replace(radial, sigma=sigma).matrix(rows.points)


def _variance_scale(member: Member, rows: Rows) -> float:
    """The factor that gives the kernel the size of the errors that are to be expected at new assays."""
    innovations = System.of(member, rows).solve(rows).innovations
    return float(np.mean(innovations**2)) * optimism_factor(len(rows)) ** 2 + _LEAST_VARIANCE_SCALE

"""Sets a member's (C, σ) with the configured tuner, by leave-one-out error."""

from dataclasses import replace

import numpy as np

from softsensor.model.blend import flattery
from softsensor.model.dataset import TrainingOptions
from softsensor.model.member import Member
from softsensor.model.rows import Rows
from softsensor.model.solution import System, cholesky, whiten
from softsensor.numerics.search import Box
from softsensor.numerics.surface import leave_one_out
from softsensor.numerics.tuners import search
from softsensor.numerics.types import Floats

# In decades to either side of the member's (C, σ). The paper's model has no evidence to start from.
_REACH = np.array([1.0, 0.4])
_STATIC_REACH = np.array([4.0, 1.4])
# Leave-one-out error is noisy, so leaving the evidence's choice by the whole reach must gain this many assays' error.
_LEASH = 4.0


def tune(member: Member, rows: Rows, options: TrainingOptions) -> tuple[Member, tuple[float, ...]]:
    """The tuned member, and the best error after each generation. No row may be held."""
    centre, reach = np.log10([member.C, member.sigma]), _REACH if member.drift else _STATIC_REACH
    box = Box(tuple(centre - reach), tuple(centre + reach))
    left_out = leave_one_out(
        lambda sigma: System.of(replace(member, C=np.inf, sigma=sigma), rows).matrix(rows),
        System.of(member, rows).targets,
        box,
    )
    leash = _LEASH / len(rows.y) if member.drift else 0.0

    def error(points: Floats) -> Floats:
        strays: Floats = (((points - centre) / reach) ** 2).sum(axis=1)
        return left_out(points) * (1 + leash * strays)

    found = search(error, box, options.tuner, options.seed)
    member = replace(member, C=float(10 ** found.point[0]), sigma=float(10 ** found.point[1]))
    system = System.of(member, rows)
    surprises = whiten(cholesky(system.matrix(rows)), system.targets)
    return replace(member, level=float(np.mean(surprises**2)) * flattery(len(rows.y)) ** 2 + 1e-6), found.history

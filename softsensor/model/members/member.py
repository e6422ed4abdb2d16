"""The hyperparameters of one LSSVM of the blend."""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.model.features.points import Points
from softsensor.model.features.rows import Rows
from softsensor.model.kernels.base import Kernel, Term
from softsensor.model.kernels.drift import Drift
from softsensor.model.kernels.grades import GradeLevels
from softsensor.model.kernels.jumps import Jumps
from softsensor.model.kernels.radial import Radial
from softsensor.model.members.warp import warp
from softsensor.numerics.types import Floats


@dataclass(frozen=True, eq=False)
class Member:
    """An LSSVM that is solved for the warped assay less the pinned inputs' effect."""

    name: str
    kernel: Kernel
    C: float
    skew: float = 0.0
    variance_scale: float = 1.0  # turns the kernel into variances
    pinned: Floats | None = None  # (inputs, ages): fixed slopes of inputs that the assays would give the wrong sign

    @property
    def radial(self) -> Radial | None:
        """The term whose width is σ."""
        return next((term for term in self.kernel.terms if isinstance(term, Radial)), None)

    @property
    def is_static(self) -> bool:
        """Whether it takes no account of time, as in the paper."""
        return not any(isinstance(term, Drift) for term in self.kernel.terms)

    def with_sigma(self, sigma: float) -> "Member":
        terms = (replace(term, sigma=sigma) if isinstance(term, Radial) else term for term in self.kernel.terms)
        return replace(self, kernel=Kernel(tuple(terms)))

    def given_terms(self, assays: Points) -> list[Term]:
        """The terms that come with the assays and not from training: for their steps, and for their grades."""
        terms: list[Term] = []
        if len(assays.steps.times) and not self.is_static:
            terms.append(Jumps(1 / self.variance_scale))
        if assays.grades:
            terms.append(GradeLevels(assays.grades.level_variance))
        return terms

    def targets(self, rows: Rows) -> Floats:
        return warp(rows.y, self.skew) - self.pinned_effect(rows.points)

    def pinned_effect(self, points: Points) -> Floats | float:
        return 0.0 if self.pinned is None else np.einsum("ina,ia->n", points.x, self.pinned)

    def spread(self, unexplained: Floats) -> Floats:
        """The standard deviation of a warped assay, from the part of its kernel that the other assays leave open."""
        # Rounding can take that part below the lab's noise.
        return np.sqrt(self.variance_scale * np.maximum(unexplained, 1 / self.C))

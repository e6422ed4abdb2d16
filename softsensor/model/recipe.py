"""A model's hyperparameters, and the form in which they are stored."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from softsensor.errors import UserError
from softsensor.model.dataset import Dataset
from softsensor.model.filters import AGES
from softsensor.model.member import Member
from softsensor.model.region import Region
from softsensor.model.rows import Units
from softsensor.model.solution import Solution, System

FORMAT = 1
_PROBES = 6


@dataclass(frozen=True)
class Dynamics:
    """How an input acts on the product."""

    dead_time: float  # seconds
    lag: float
    weight: float  # the size of its effect, from 0 to 1 for the weightiest input


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    units: Units
    members: tuple[Member, ...]  # the leader first; the last one sees no tags
    region: Region
    dynamics: tuple[Dynamics, ...]
    assays: int  # how many it was tuned on
    tuned_until: float  # the report time of the last of them
    max_assays: int

    @property
    def C(self) -> float:
        return self.members[0].C

    @property
    def sigma(self) -> float:
        return self.members[0].sigma

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **_adapter().dump_python(self, mode="json"), "test_vector": self._test_vector()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Hyperparameters":
        if stored.get("format") != FORMAT:
            raise UserError(
                f"the stored model has format {stored.get('format')!r} and this release reads format {FORMAT}; "
                "upgrade softsensor, or retrain"
            )
        try:
            recipe = _adapter().validate_python(stored)
            with np.errstate(all="ignore"):
                intact = np.allclose(recipe._test_vector(), stored["test_vector"], rtol=1e-6, atol=1e-6)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            intact = False
        if not intact:
            raise UserError("the stored model does not reproduce its test vector; restore a backup, or retrain")
        return recipe

    def _test_vector(self) -> list[float]:
        """What each member makes of a few made-up assays, one with gaps. They never change, as the result is stored."""
        units, order = self.units, np.arange(_PROBES, dtype=float)
        waves = np.sin(1.7 * order[:, None, None] + 0.1 * AGES[:, None] + np.arange(len(self.dynamics)))
        windows = units.inputs.centres + waves / np.where(units.inputs.per_unit > 0, units.inputs.per_unit, 1)
        windows[1, :3, 0] = np.nan
        times, values = order * units.interval, units.centre + units.spread * np.cos(order)
        rows = units.rows(Dataset(times, times, values, windows, order < 0, np.zeros(0), 1.0))
        results = [Solution(System.of(member, rows), rows).forward for member in self.members]
        scales = np.arcsinh([units.centre, units.spread, units.interval, *units.inputs.centres, *units.inputs.per_unit])
        return [*np.ravel(results).tolist(), *scales.tolist()]


@cache
def _adapter() -> TypeAdapter[Hyperparameters]:
    return TypeAdapter(Hyperparameters)

"""What training finds. With the assays, it is all that a fit needs."""

from dataclasses import dataclass

from softsensor.model.arrays import equal_by_value
from softsensor.model.features.region import Region
from softsensor.model.features.units import Units
from softsensor.model.members.member import Member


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
    dynamics: tuple[Dynamics, ...]  # of each input
    assays: int  # how many it was tuned on
    tuned_until: float  # the report time of the last of them
    max_assays: int

    @property
    def C(self) -> float:
        """This and σ are those of the weightiest member that has a radial term. Training always keeps one."""
        return next(member.C for member in self.members if member.radial)

    @property
    def sigma(self) -> float:
        return next(member.radial.sigma for member in self.members if member.radial)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hyperparameters) and equal_by_value(self, other)

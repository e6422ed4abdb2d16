"""Model format 1, which release 0.1.0 wrote, and its migration. The parts that format 2 kept are declared there."""

from typing import Literal

from softsensor.adapters.store.formats.hyperparameters import format_2
from softsensor.adapters.store.formats.hyperparameters.format_2 import Stored, Table


class Radial(Stored):
    bank: format_2.Bank
    variance: float
    fade_time: float | None


class Drift(Stored):
    fast_variance: float
    fast_time: float
    slow_variance: float
    slow_time: float


class Member(Stored):
    name: str
    C: float
    sigma: float
    radial: Radial | None
    linear: format_2.Bank | None
    drift: Drift | None
    skew: float
    level: float
    pinned: Table | None

    def migrated(self) -> format_2.Member:
        terms: list[format_2.Term] = []
        if self.radial:
            terms.append(format_2.RadialTerm(**dict(self.radial), sigma=self.sigma))
        if self.linear:
            terms.append(format_2.LinearTerm(bank=self.linear))
        if self.drift:
            terms.append(format_2.DriftTerm(**dict(self.drift)))
        return format_2.Member(
            name=self.name, terms=terms, C=self.C, skew=self.skew, variance_scale=self.level, pinned=self.pinned
        )


class Units(Stored):
    inputs: format_2.Inputs
    centre: float
    spread: float
    interval: float
    stakes: Table
    timing: format_2.DrawTimeError | None = None


class Model(Stored):
    format: Literal[1]
    units: Units
    members: list[Member]
    region: format_2.Region
    dynamics: list[format_2.Dynamics]
    assays: int
    tuned_until: float
    max_assays: int
    # What that release's solver made of some made-up assays. It is not run, as the arithmetic may have changed.
    test_vector: list[float]

    def migrated(self) -> format_2.Model:
        return format_2.Model(
            inputs=self.units.inputs,
            centre=self.units.centre,
            spread=self.units.spread,
            interval=self.units.interval,
            cell_importance=self.units.stakes,
            draw_time_error=self.units.timing,
            members=[member.migrated() for member in self.members],
            region=self.region,
            dynamics=self.dynamics,
            assays=self.assays,
            tuned_until=self.tuned_until,
            max_assays=self.max_assays,
        )

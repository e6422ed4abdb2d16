"""Model format 2. A member's kernel is a list of terms. The model's classes say what each number means."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

# The rows of a window in this format.
AGES = 41

Table = list[list[float]]
PositiveTable = list[list[PositiveFloat]]
NonNegativeTable = list[list[NonNegativeFloat]]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Bank(Stored):
    centres: Table  # (inputs or 1, bumps)
    widths: PositiveTable  # the same shape
    weights: Table  # (inputs, bumps)

    def check_shapes(self, inputs: int) -> None:
        bumps = max([1, *map(len, self.weights)])
        filters = 1 if len(self.centres) == 1 else inputs
        _check_shape("a bank's weights", self.weights, inputs, bumps)
        _check_shape("a bank's centres", self.centres, filters, bumps)
        _check_shape("a bank's widths", self.widths, filters, bumps)


class RadialTerm(Stored):
    kind: Literal["radial"] = "radial"
    bank: Bank
    variance: PositiveFloat
    fade_time: PositiveFloat | None
    sigma: PositiveFloat


class LinearTerm(Stored):
    kind: Literal["linear"] = "linear"
    bank: Bank


class DriftTerm(Stored):
    kind: Literal["drift"] = "drift"
    fast_variance: PositiveFloat
    fast_time: PositiveFloat
    slow_variance: PositiveFloat
    slow_time: PositiveFloat


Term = Annotated[RadialTerm | LinearTerm | DriftTerm, Field(discriminator="kind")]


class Member(Stored):
    name: str
    terms: list[Term] = Field(min_length=1)
    C: PositiveFloat
    skew: float
    variance_scale: PositiveFloat
    pinned: Table | None  # (inputs, ages)


class Inputs(Stored):
    centres: list[float] = Field(min_length=1)
    per_unit: list[NonNegativeFloat]
    precision: Table  # (inputs, inputs)
    memory: list[list[Annotated[float, Field(ge=0, lt=1)]]]  # (inputs, ages)
    robust: bool
    dead_times: list[NonNegativeFloat | None]
    lags: list[NonNegativeFloat | None]


class DrawTimeError(Stored):
    response: Table  # (inputs, ages)
    reach: int = Field(gt=0, lt=AGES)


class Region(Stored):
    focus: NonNegativeTable  # (inputs, ages)
    radius: PositiveFloat


class Dynamics(Stored):
    dead_time: NonNegativeFloat
    lag: NonNegativeFloat
    weight: NonNegativeFloat


class Model(Stored):
    inputs: Inputs
    centre: float
    spread: PositiveFloat
    interval: PositiveFloat
    cell_importance: NonNegativeTable  # (inputs, ages)
    draw_time_error: DrawTimeError | None
    members: list[Member] = Field(min_length=2)  # the leader first; the last one sees no tags
    region: Region
    dynamics: list[Dynamics]
    assays: PositiveInt
    tuned_until: float
    max_assays: PositiveInt

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        inputs = self.inputs
        count = len(inputs.centres)
        if any(len(values) != count for values in (inputs.per_unit, inputs.dead_times, inputs.lags, self.dynamics)):
            raise ValueError(f"a list does not have one entry for each of the {count} inputs")
        _check_shape("precision", inputs.precision, count, count)
        _check_shape("memory", inputs.memory, count, AGES)
        _check_shape("cell_importance", self.cell_importance, count, AGES)
        _check_shape("focus", self.region.focus, count, AGES)
        if self.draw_time_error:
            _check_shape("response", self.draw_time_error.response, count, AGES)
        for member in self.members:
            if member.pinned is not None:
                _check_shape("pinned", member.pinned, count, AGES)
            for term in member.terms:
                if isinstance(term, RadialTerm | LinearTerm):
                    term.bank.check_shapes(count)
        if not any(isinstance(term, RadialTerm) for member in self.members for term in member.terms):
            raise ValueError("no member has a radial term")
        if not all(isinstance(term, DriftTerm) for term in self.members[-1].terms):
            raise ValueError("the member that sees no tags is missing")
        return self


def _check_shape(name: str, table: Table, rows: int, columns: int) -> None:
    if len(table) != rows or any(len(row) != columns for row in table):
        raise ValueError(f"{name} should have {rows} rows of {columns} numbers")

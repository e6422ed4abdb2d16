"""What an engineer can set about one sensor's behaviour."""

from math import inf
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from softsensor.core.times import parse_duration
from softsensor.numerics.types import TunerName

MAX_INPUTS = 200
# Two clocks, or a watch and a clock, may differ by this many seconds with neither being wrong.
CLOCK_SLACK = 60.0
# Two samples that are more than so many sample periods apart have a gap between them.
LONG_GAP = 3.5


def _seconds(value: object) -> object:
    return parse_duration(value) if isinstance(value, str) else value


def _ordered(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError("the low limit must come first; write [low, high]")
    return limits


def _printable(name: str) -> str:
    if not name.isprintable() or name != name.strip() or not 0 < len(name) <= 200:
        raise ValueError("a name has 1 to 200 printable characters and no space at either end; rename it")
    return name


Duration = Annotated[float, BeforeValidator(_seconds), Field(ge=0)]
Period = Annotated[float, BeforeValidator(_seconds), Field(ge=0.01)]
Limits = Annotated[tuple[float, float], AfterValidator(_ordered)]
Name = Annotated[str, AfterValidator(_printable)]


class Section(BaseModel):
    """A table of the config file. Each key's docstring is its entry in the config reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class InputSettings(Section):
    node: str = ""
    """OPC UA node id, best with its namespace URI: `nsu=urn:plant;s=T1`. Needed by `run`."""
    server: str = ""
    """The name of the `[servers.NAME]` table that has the node. If not set, the node is on `[opcua]`."""
    column: str = ""
    """The tag's name in history files, if it differs from the input's name."""
    unit: str = ""
    """Shown beside the value."""
    scale: float = 1.0
    """Live values are multiplied by this to give the unit of the imported history."""
    valid_range: Limits | None = None
    """A value outside `[low, high]` is a bad input."""
    spike_limit: Annotated[float, Field(gt=0)] | None = None
    """A jump larger than this is a bad input until the next reading confirms it."""
    frozen_after: Period | None = None
    """How long the value may stay the same. Learnt from the tag's history if not set."""
    dead_time: Duration | None = None
    """Learnt from the assays if not set."""
    lag: Duration | None = None
    """Time constant. Learnt from the assays if not set."""
    expected_sign: Literal["+", "-"] | None = None
    """Sign of the steady-state gain. A model that breaks it does not serve."""


class RunningCondition(Section):
    input: str
    """The input that shows whether the plant is running."""
    above: float | None = None
    """The plant runs while the input is above this."""
    below: float | None = None
    """The plant runs while the input is below this."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("no limit is given; set above or below")
        return self


class Spec(Section):
    low: float | None = None
    """The product is off spec below this."""
    high: float | None = None
    """The product is off spec above this."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_pair(cls, given: object) -> object:
        if isinstance(given, dict | Spec):
            return given
        if not isinstance(given, list | tuple) or len(given) != 2:
            raise ValueError("this is not a pair of limits; write [230, 250], {low = 230} or {high = 250}")
        low, high = given
        return {"low": None if low == -inf else low, "high": None if high == inf else high}

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.low is None and self.high is None:
            raise ValueError("no limit is given; set low, high or both")
        if self.low is not None and self.high is not None:
            _ordered((self.low, self.high))
        return self


class ControlSettings(Section):
    ramp: Duration = 600.0
    """A step caused by an assay, retune, rollback or lost input is ramped out over this time."""
    ok_delay: Duration = 300.0
    """The status must be good for this long before `ok_for_control` returns."""
    clamp: Limits | None = None
    """The control value is kept inside `[low, high]`; `ok_for_control` is false while it is clamped."""


class SensorSettings(Section):
    inputs: dict[Name, InputSettings] = Field(min_length=1, max_length=MAX_INPUTS)
    """One table for each input."""
    unit: str = ""
    """Unit of the product's concentration."""
    sample_period: Period = 5.0
    """Time between predictions."""
    lag_range: Period = 7200.0
    """The longest time over which an input can affect the product."""
    valid_range: Limits | None = None
    """An assay outside `[low, high]` is refused."""
    tolerance: Annotated[float, Field(gt=0)] | None = None
    """Largest useful error, in product units. The status is uncertain when half the interval is wider."""
    spec: Spec | None = None
    """The product's limits, for the chance of off spec. `spec = [230, 250]` is short for both keys."""
    look_ahead: Period | None = None
    """Also publish the value that is on its way this long from now, and the settled value. At most `lag_range`."""
    min_assays: int = Field(30, ge=12, le=1000)
    """Assays needed for the first model."""
    max_assays: int = Field(400, ge=50, le=2000)
    """Size of the training set. It keeps recent assays and those from rare operating regions."""
    kernel: Literal["dynamic", "rbf"] = "dynamic"
    """`rbf` is the paper's static model: current tag values and one width."""
    tuner: TunerName = "gep"
    """The search that sets (C, σ) of the `rbf` kernel. The `dynamic` kernel always searches by GEP."""
    seed: int = Field(0, ge=0)
    """Seed of the search."""
    retune_every: Period = 86400.0
    """Time between retunes. One runs only if assays have arrived."""
    retune_cron: str = ""
    """A five-field cron line in plant time, used in place of `retune_every`."""
    approval: bool = False
    """A new model waits in shadow until an engineer approves it."""
    running: RunningCondition | None = None
    """Keeps stops and cleaning out of training, and marks the output out of service."""
    control: ControlSettings = ControlSettings()
    """How the value for a controller is shaped."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        faults = [
            f"inputs.{name}.dead_time is longer than lag_range; raise lag_range"
            for name, tag in self.inputs.items()
            if (tag.dead_time or 0) > self.lag_range
        ]
        if self.running and self.running.input not in self.inputs:
            faults.append(f"running.input {self.running.input!r} is not an input; use one of {', '.join(self.inputs)}")
        if (self.look_ahead or 0) > self.lag_range:
            faults.append("look_ahead is longer than lag_range, by when the value has settled; shorten it")
        if self.min_assays > self.max_assays:
            faults.append("min_assays is above max_assays; raise max_assays")
        if faults:
            raise ValueError(". ".join(faults))
        return self

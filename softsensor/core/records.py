"""What a sensor keeps and publishes."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from softsensor.core.signals.readings import Codes
from softsensor.numerics.types import Floats


class Status(StrEnum):
    GOOD = "good"
    UNCERTAIN = "uncertain"
    SETTLING = "settling"
    COLLECTING = "collecting"
    OUT_OF_SERVICE = "out_of_service"
    BAD = "bad"
    TRANSITION = "transition"

    @property
    def code(self) -> int:
        """0 for good. Stored, and written to the control system, so a new status comes last."""
        return _STATUS_CODES[self]

    @property
    def severity(self) -> int:
        """0 for good, higher for worse."""
        return STATUSES_BY_SEVERITY.index(self)


_STATUS_CODES = {status: code for code, status in enumerate(Status)}
STATUSES_BY_SEVERITY = (
    Status.GOOD,
    Status.UNCERTAIN,
    Status.TRANSITION,
    Status.SETTLING,
    Status.COLLECTING,
    Status.OUT_OF_SERVICE,
    Status.BAD,
)


@dataclass(frozen=True, slots=True)
class Prediction:
    """What is published at one sample. The numbers are None when there is no value to show."""

    at: float
    status: Status
    reason: str  # the causes in words. When the status is good, it holds any notices.
    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    bias: float | None = None
    control_value: float | None = None  # the value without bumps, as written back
    ok_for_control: bool = False
    model_version: int = 0  # 0 before the first model
    off_spec: float | None = None  # the chance that the product is; None if there is no spec
    ahead: float | None = None  # the value one `look_ahead` from now; None, like the next, if that is not set
    settled: float | None = None  # where the value ends up if nothing more is moved


@dataclass(frozen=True, slots=True)
class Sample:
    """One poll of a sensor's inputs and the prediction made from it."""

    sensor: str
    inputs: tuple[str, ...]
    values: Floats  # (inputs,), NaN where there is no number
    quality: Codes  # (inputs,)
    prediction: Prediction


@dataclass(frozen=True, slots=True)
class LabResult:
    """A result as a lab, a file or a person states it."""

    drawn_at: float
    value: float
    reported_at: float | None = None  # None where the source does not say
    sample_id: str = ""
    # The source gave no report time, so the usual turnaround stands in.
    report_is_assumed: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Assay:
    """The latest revision of one sample's result."""

    id: int  # counts up within a sensor, and stays through revisions
    drawn_at: float
    reported_at: float  # of the first revision
    value: float
    source: str  # hand, import, opcua, folder or influxdb
    sample_id: str = ""
    decision: Literal["none", "corrected", "forced", "retracted"] = "none"  # an operator's; it outranks a re-import


@dataclass(frozen=True, slots=True)
class Window:
    """The tags before a draw. Row 0 is the value at the draw; row k is the mean over the k-th step before it."""

    inputs: tuple[str, ...]
    step: float
    cells: Floats  # (rows, inputs), NaN where there was no good value


@dataclass(frozen=True, slots=True)
class AssayOutcome:
    """What the sensor makes of an assay."""

    state: Literal["taken", "held", "unused", "retracted"]
    reason: str = ""


EventKind = Literal["maintenance", "instrument_changed", "excluded", "cleaning"]


@dataclass(frozen=True, slots=True)
class PlantEvent:
    """Something that people know about the plant. It may be back-dated."""

    id: int  # counts up within a sensor
    kind: EventKind
    start: float
    end: float | None = None  # None while it lasts; an instrument change has no end
    input: str = ""  # for maintenance and instrument_changed
    gain: float = 1.0  # new reading = gain × old reading + offset
    offset: float = 0.0
    note: str = ""
    cancelled: bool = False


class Rescaling(NamedTuple):
    """An instrument change that alters readings."""

    event_id: int
    input: str
    gain: float
    offset: float


@dataclass(frozen=True, slots=True)
class InputResponse:
    """How one input acts on the product, as a retune found it."""

    dead_time: float  # seconds
    lag: float
    weight: float  # the size of its effect, from 0 to 1 for the weightiest input
    gain: float  # the settled change of the product for one unit of the input
    span: tuple[float, float] | None  # 90% of its readings lay between these; None if it had none


@dataclass(frozen=True)
class ModelRecord:
    """One retune: what it found, and the decision about it."""

    version: int  # counts up from 1 within a sensor
    trained_at: float
    inputs: tuple[str, ...]
    step: float
    seed: int
    assays: int
    C: float
    sigma: float
    outcome: Literal["promoted", "rejected", "shadow"]
    verdict: str
    error: float | None  # forward RMSE of this model and of the serving one, on the same assays
    serving_error: float | None
    seconds: float
    tuner: str
    settings_digest: str  # stands for the settings that it was trained under
    rescalings: tuple[Rescaling, ...]  # the instrument changes that it was trained under
    responses: dict[str, InputResponse]
    convergence: tuple[float, ...]  # the tuner's best error after each generation


@dataclass(frozen=True, slots=True)
class AuditEntry:
    at: float
    who: str
    sensor: str  # empty for the daemon as a whole
    action: str
    detail: str
    why: str = ""

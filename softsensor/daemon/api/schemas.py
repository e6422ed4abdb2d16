"""What the API takes and gives."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

from softsensor.core.records import EventKind, Status
from softsensor.core.times import iso

Role = Literal["viewer", "lab", "operator", "engineer"]
Time = Annotated[float, PlainSerializer(iso, return_type=str), Field(description="ISO 8601, in UTC")]
TypedTime = Annotated[
    str, Field(max_length=64, description='ISO 8601 (plant time if it has no offset), "14:30", "2h ago" or "now"')
]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
SampleId = Annotated[str, Field(max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$")]


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    why: str = Field(default="", max_length=500, pattern=r"^[^\x00-\x1f\x7f]*$", description="For the audit log")


class NewAssay(Action):
    value: Number
    drawn_at: TypedTime = Field("", description="May be left out if a draw was noted with this sample id")
    sample_id: SampleId = ""


class Correction(Action):
    value: Number | None = None
    drawn_at: TypedTime | None = None


class NewDraw(Action):
    sample_id: SampleId = ""


class ModelDecision(Action):
    version: int


class Service(Action):
    in_service: bool


class NewEvent(Action):
    kind: EventKind
    start: TypedTime = "now"
    end: TypedTime | None = None
    input: str = Field(default="", max_length=200)
    gain: Number = Field(1.0, description="Of a changed instrument: new reading = gain × old reading + offset")
    offset: Number = 0.0


class EventEnd(Action):
    end: TypedTime = "now"


# For a request with no body.
NO_REASON, UNNAMED_DRAW, ENDS_NOW = Action(), NewDraw(), EventEnd()


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class ErrorView(View):
    error: str = Field(description="The cause, then the remedy")


class CallerView(View):
    name: str
    role: Role


class InputView(View):
    name: str
    unit: str
    value: float | None
    quality: str
    problem: str = Field(description="What the server said, if it gave no number")


class InputModelView(View):
    dead_time: float = Field(description="Seconds")
    lag: float = Field(description="Seconds")
    weight: float
    gain: float = Field(description="Steady state, in product units for each unit of the input")


class ModelView(View):
    version: int
    trained_at: Time
    state: Literal["serving", "shadow", "retired", "rejected"]
    verdict: str
    C: float
    sigma: float
    error: float | None = Field(description="Forward RMSE")
    serving_error: float | None = Field(description="That of the model it challenged, on the same assays")
    assays: int
    seconds: float
    tuner: str
    inputs: dict[str, InputModelView]


class RetrainView(View):
    id: int
    state: Literal["idle", "queued", "running", "done", "failed"]
    progress: float
    message: str = Field(description="What is happening; at the end, the verdict")
    outcome: Literal["promoted", "rejected", "shadow", "unchanged"] | None
    version: int | None


class PerformanceView(View):
    assays: int = Field(description="Taken assays that had a published value at their draw")
    held: int
    bias: float | None = Field(description="Mean of assay − published value")
    rmse: float | None
    last_lab_rmse: float | None
    coverage: float | None


class ReportView(PerformanceView):
    start: Time
    end: Time
    availability: float = Field(description="Share of the time in service with status good")
    ok_for_control: float = Field(description="Likewise, with ok_for_control true")
    tolerance: float | None
    ready_for_control: bool
    reasons: list[str] = Field(description="Why it is not ready")


class SensorView(View):
    name: str
    unit: str
    status: Status
    reason: str
    remedy: str
    causes: list[str] = Field(description="Stable keys of the reasons, the gravest first")
    at: Time | None
    age: float | None = Field(description="Seconds since the last sample")
    sample_period: float
    value: float | None
    lower: float | None
    upper: float | None
    bias: float | None
    control_value: float | None
    ok_for_control: bool
    tolerance: float | None
    inputs: list[InputView]
    assays: int = Field(description="In the training set")
    min_assays: int
    last_assay_at: Time | None
    model: ModelView | None
    shadow: int | None = Field(description="The version that waits for approval")
    held: bool = Field(description="A rollback holds until it is released")
    can_roll_back: bool
    in_service: bool
    retrain: RetrainView
    next_retune: Time | None
    recent: PerformanceView | None = Field(description="Over the last 30 assays")
    missed_samples: int
    problems: list[str]


class OutboxView(View):
    points: int
    bytes: int
    room_days: float | None
    lost: int
    set_aside: int
    store_bytes: int


class ServerView(View):
    name: str  # empty for [opcua]
    address: str  # of a redundant pair, the one in use
    connected: bool


class StatusView(View):
    version: str
    now: Time
    timezone: str
    simulated: bool
    opcua_connected: bool
    servers: list[ServerView]
    influxdb: bool = Field(description="Whether one is configured")
    outbox: OutboxView
    problems: list[str]
    sensors: list[SensorView]


class TrendView(View):
    """Columns of equal length. A null breaks the line."""

    times: list[float] = Field(description="Seconds since 1970")
    value: list[float | None]
    lower: list[float | None]
    upper: list[float | None]
    bias: list[float | None]
    control_value: list[float | None]
    status: list[Status]
    inputs: dict[str, list[float | None]]


class AssayView(View):
    id: int
    drawn_at: Time
    reported_at: Time
    value: float
    source: str
    sample_id: str
    decision: Literal["none", "corrected", "forced", "retracted"]
    state: Literal["taken", "held", "unused", "retracted", "pending"]
    reason: str
    published: float | None = Field(description="The value that was published at the draw")
    lower: float | None
    upper: float | None


class UploadView(View):
    summary: str
    new: int
    corrected: int
    unchanged: int
    refused: list[str] = Field(description="The first hundred, each with its reason")


class DrawView(View):
    drawn_at: Time
    sample_id: str
    who: str


class EventView(View):
    id: int
    kind: EventKind
    start: Time
    end: Time | None
    input: str
    gain: float
    offset: float
    note: str
    cancelled: bool


class AuditView(View):
    at: Time
    who: str
    sensor: str
    action: str
    detail: str
    why: str

"""What the API answers."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from softsensor.core.records import EventKind, Status
from softsensor.core.settings.tags import SignalKind
from softsensor.daemon.api.schemas.fields import Role, Time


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
    kind: SignalKind = Field(description="A tag or a sensor is no input")
    expression: str = Field(description="Of a calculated input")
    drawn_at: Time | None = Field(description="Of a lab input's last result")
    text: str | None = Field(None, description="The word that the value stands for, if the tag is a grade's")


class AnalyserView(View):
    value: float | None
    bias: float | None = Field(description="The analyser less the lab; null until enough assays have shown it")
    correction: float = Field(description="What it adds to the estimate")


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


class TunedModelView(ModelView):
    convergence: list[float] = Field(description="The search's best error after each generation")


class ImportView(View):
    model: ModelView
    assays_taken: int = Field(description="From the file. Only a sensor that was still collecting takes them")


class RetrainView(View):
    id: int
    state: Literal["idle", "queued", "running", "done", "failed"]
    progress: float
    message: str = Field(description="What is happening; at the end, the verdict")
    outcome: Literal["promoted", "rejected", "shadow", "unchanged"] | None
    version: int | None
    blocked: bool = Field(description="It changed nothing, and a rollback's hold keeps retunes from running")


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


class NoticeView(View):
    """Something that was noticed. It sheds the loop only if it makes the interval too wide."""

    cause: str
    text: str
    remedy: str


class SpecView(View):
    low: float | None
    high: float | None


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
    control_reason: str = Field(description="Why it is not OK for control although the status is good")
    notices: list[NoticeView]
    spec: SpecView | None
    off_spec: float | None = Field(description="The chance that the product itself is off spec, from 0 to 1")
    look_ahead: float | None = Field(description="Seconds")
    ahead: float | None = Field(description="The value that is on its way, one look_ahead from now")
    settled: float | None = Field(description="Where the value ends up if nothing more is moved")
    tolerance: float | None
    inputs: list[InputView]
    grade: str | None = Field(description="Null with no grades, or while the grade's tag is not good")
    analyser: AnalyserView | None
    assays: int = Field(description="In the training set")
    min_assays: int
    last_assay_at: Time | None
    model: ModelView | None
    shadow: int | None = Field(description="The version that waits for approval")
    held: bool = Field(description="A rollback holds until it is released")
    can_roll_back: bool
    rollback_to: int | None = Field(description="The version that a rollback would serve")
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
    limits: list[list[float | None]] | None = Field(description="The low and the high limit, if they go by grade")
    inputs: dict[str, list[float | None]]


class TimeView(View):
    at: Time
    words: str = Field(description="The day, date and time in the plant's zone")
    relative: str = Field(description='Such as "3 min ago"')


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
    revision: str = Field(description="Changes when the event does")


class AuditView(View):
    at: Time
    who: str
    sensor: str
    action: str
    detail: str
    why: str

"""What a driver tells the engine. `Engine.handle` takes these, and nothing else changes an engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from softsensor.core.lifecycle.model import Model
from softsensor.core.lifecycle.portable import ChallengeJob
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.lifecycle.registry import ModelDecision, ModelRegistry
from softsensor.core.lifecycle.retune import RetuneJob, RetuneResult
from softsensor.core.output.control import ControlState, Written
from softsensor.core.records import Assay, PlantEvent, Window
from softsensor.core.signals.derived.lab import LabInputs
from softsensor.core.signals.history import TagHistory
from softsensor.core.signals.readings import Readings
from softsensor.core.signals.watch import InputWatch


@dataclass(frozen=True)
class Started:
    """An engine's first event."""

    at: float


@dataclass(frozen=True)
class ControlResumed:
    """What the control system last got before a restart or a reload. It follows the first refit."""

    state: ControlState
    written: Written | None
    last_sample_at: float


@dataclass(frozen=True)
class TimePassed:
    at: float


@dataclass(frozen=True)
class SamplesTaken:
    """One or more samples, later than all before them. One batch or one at a time gives the same predictions."""

    readings: Readings
    clock_is_wrong: bool = False
    predicts: bool = True  # if not, the readings are only screened and kept


@dataclass(frozen=True)
class SampleFailed:
    """Handling the last sample raised an error, so no value was published."""


@dataclass(frozen=True)
class WriteFailed:
    """The control system did not get the last value."""


@dataclass(frozen=True)
class AssaysChanged:
    """New assays and revisions, each with the tags before its draw."""

    paired: Sequence[tuple[Assay, Window]]


@dataclass(frozen=True)
class LabInputChanged:
    """New results of an input that comes from the lab, and revisions of them."""

    input: str
    assays: Sequence[Assay]


@dataclass(frozen=True)
class HistoryCaughtUp:
    """The window now has the samples that were taken while this engine was being loaded."""

    history: TagHistory


@dataclass(frozen=True)
class HistoryImported:
    """An import or a backfill has changed the past."""

    paired: Sequence[tuple[Assay, Window]]  # every assay that is in use
    history: TagHistory  # up to the last sample
    imported: InputWatch  # what imported readings have shown
    lab_inputs: LabInputs = field(default_factory=dict)


@dataclass(frozen=True)
class PlantEventChanged:
    """It was declared, ended or cancelled."""

    event: PlantEvent


@dataclass(frozen=True)
class ServiceChanged:
    in_service: bool


@dataclass(frozen=True)
class ModelDecided:
    """A person rolls back, releases, approves or declines. The engine raises UserError if that cannot be done."""

    decision: ModelDecision


@dataclass(frozen=True)
class ModelOffered:
    """A person imports a model that was trained elsewhere. The engine raises UserError if it cannot be tried."""

    model: Model


@dataclass(frozen=True)
class ChallengeDone:
    """Nothing may have changed the models since the `Challenge`."""

    at: float
    job: ChallengeJob
    result: RetuneResult


@dataclass(frozen=True)
class ModelsSaved:
    """The answer to `SaveModels`."""

    registry: ModelRegistry
    serving: Model | None  # None if the serving model is the same as before
    retired: frozenset[int] = frozenset()


@dataclass(frozen=True)
class RefitDone:
    fitted: Fitted


@dataclass(frozen=True)
class RefitFailed:
    pass


@dataclass(frozen=True)
class RetuneTurnCame:
    """The trainer is free for a retune that the engine has queued, or that a person has asked for."""

    at: float


@dataclass(frozen=True)
class RetuneDone:
    at: float
    job: RetuneJob
    result: RetuneResult
    seconds: float


@dataclass(frozen=True)
class RetuneFailed:
    at: float


Event = (
    Started
    | ControlResumed
    | TimePassed
    | SamplesTaken
    | SampleFailed
    | WriteFailed
    | AssaysChanged
    | LabInputChanged
    | HistoryCaughtUp
    | HistoryImported
    | PlantEventChanged
    | ServiceChanged
    | ModelDecided
    | ModelOffered
    | ChallengeDone
    | ModelsSaved
    | RefitDone
    | RefitFailed
    | RetuneTurnCame
    | RetuneDone
    | RetuneFailed
)

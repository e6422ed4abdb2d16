"""What the engine asks of its driver. Each says which event answers it, if any does."""

from dataclasses import dataclass

from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.lifecycle.model import Model
from softsensor.core.lifecycle.portable import ChallengeJob
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.lifecycle.retune import RetuneJob
from softsensor.core.output.status import Assessment
from softsensor.core.records import Prediction
from softsensor.core.signals.readings import Readings


@dataclass(frozen=True)
class Publish:
    """Store these, and write the last to the control system. There is one of each for every sample."""

    readings: Readings  # with their quality marked, and a column for each of the settings' `signals`
    assessments: list[Assessment]
    predictions: list[Prediction]


@dataclass(frozen=True)
class Refit:
    """Run `refit` on these. Answer with `RefitDone` or `RefitFailed`."""

    snapshot: TrainingSnapshot
    model: Model | None


@dataclass(frozen=True)
class QueueRetune:
    """Answer with `RetuneTurnCame` when the trainer is free. The engine repeats this until then."""


@dataclass(frozen=True)
class Retune:
    """Run `retune` on the job. Answer with `RetuneDone` or `RetuneFailed`."""

    job: RetuneJob


@dataclass(frozen=True)
class Challenge:
    """Run `run_challenge` on the job. Answer with `ChallengeDone`, unless it raises an error."""

    job: ChallengeJob


@dataclass(frozen=True)
class DropRetune:
    """Tell whoever waits for the retune that there is no new model, and why."""

    reason: str


@dataclass(frozen=True)
class SaveModels:
    """Store these together. Answer with `ModelsSaved`, and with the serving model if that has changed."""

    registry: ModelRegistry
    trained: Model | None = None
    retired: frozenset[int] = frozenset()  # the assays that leave the training set


@dataclass(frozen=True)
class SaveSchedule:
    """Store the time from which the next retune is counted, so that one that is due is still due after a restart."""

    last_retune_at: float


Effect = Publish | Refit | QueueRetune | Retune | Challenge | DropRetune | SaveModels | SaveSchedule

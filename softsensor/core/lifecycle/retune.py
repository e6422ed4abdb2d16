"""One retune, from the ledger to the verdict. A pure function, run in the training process."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.records import ModelRecord, PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import window_step
from softsensor.core.signals.plant_events import rescalings
from softsensor.model import Hyperparameters, TrainingOptions, Verdict, challenge, fit, train
from softsensor.numerics.types import Floats, Progress, no_progress

_SIGNS = {"+": 1, "-": -1, None: 0}


@dataclass(frozen=True)
class RetuneJob:
    ledger: TrainingSnapshot
    serving: Hyperparameters | None  # None also when it was trained under other settings, and so is no rival
    generation: int


@dataclass(frozen=True)
class RetuneResult:
    recipe: Hyperparameters
    verdict: Verdict
    assays: int
    retired: frozenset[int]
    digest: str  # of the assays that are left
    details: dict[str, Any]


def setup(settings: SensorSettings) -> str:
    """Stands for the settings that a model depends on. It is stored, so what goes into it never changes."""
    inputs = sorted((name, tag.dead_time, tag.lag, tag.expected_sign) for name, tag in settings.inputs.items())
    return hashlib.sha256(repr((inputs, settings.lag_range, settings.kernel)).encode()).hexdigest()[:16]


def is_rescaled(record: ModelRecord, events: tuple[PlantEvent, ...]) -> bool:
    """Whether an instrument change, declared or cancelled since training, moves an input off the model's scale."""
    known, spans = set(map(tuple, record.details.get("rescalings", ()))), record.details.get("spans", {})
    return any(
        abs((gain - 1) * reading + offset) > (spans[name][1] - spans[name][0]) / 2
        for _, name, gain, offset in known.symmetric_difference(rescalings(events))
        for reading in spans.get(name, ())
    )


def _spans(inputs: tuple[str, ...], windows: Floats) -> dict[str, list[float]]:
    seen = {name: tag[np.isfinite(tag)] for name, tag in zip(inputs, windows.T, strict=True)}
    return {name: np.percentile(tag, [5, 95]).tolist() for name, tag in seen.items() if len(tag)}


def training_options(settings: SensorSettings) -> TrainingOptions:
    tags = settings.inputs.values()
    return TrainingOptions(
        inputs=tuple(settings.inputs),
        dead_times=tuple(tag.dead_time for tag in tags),
        lags=tuple(tag.lag for tag in tags),
        signs=tuple(_SIGNS[tag.expected_sign] for tag in tags),
        kernel=settings.kernel,
        tuner=settings.tuner,
        seed=settings.seed,
        max_assays=settings.max_assays,
    )


def retune(job: RetuneJob, progress: Progress = no_progress) -> RetuneResult:
    settings = job.ledger.settings
    options = training_options(settings)
    selection = job.ledger.select(options.inputs, window_step(settings))
    training = train(selection.data, options, progress)
    verdict = challenge(training.recipe, job.serving, selection.data, options)
    gains = fit(training.recipe, selection.data).gains
    inputs = {
        name: {**asdict(dynamics), "gain": float(gain)}
        for name, dynamics, gain in zip(options.inputs, training.recipe.dynamics, gains, strict=True)
    }
    # An unused assay may come back, when an exclusion is cancelled, so only the oldest of them retire.
    unused = [assay_id for assay_id, outcome in selection.outcomes.items() if outcome.state != "taken"]
    dropped = [selection.ids[row] for row in np.flatnonzero(~training.keep)] if verdict.promote else []
    retired = frozenset([*dropped, *unused[: -settings.max_assays]])
    details: dict[str, Any] = {"setup": setup(settings), "tuner": settings.tuner, "inputs": inputs}
    details["rescalings"] = [list(change) for change in rescalings(job.ledger.events)]
    details["spans"] = _spans(options.inputs, selection.data.windows)
    details["convergence"] = [float(error) for error in training.convergence]
    return RetuneResult(training.recipe, verdict, int(training.keep.sum()), retired, selection.digest(retired), details)

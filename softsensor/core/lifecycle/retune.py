"""One retune, from the snapshot to the verdict. A pure function, run in the training process."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from softsensor.core.assays.snapshot import Selection, TrainingSnapshot
from softsensor.core.lifecycle.model import Model, settings_digest
from softsensor.core.records import InputResponse, ModelRecord
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.candidates import InputChoice, narrowed
from softsensor.core.signals.derived import lab_age
from softsensor.core.signals.derived.calculated import by_name
from softsensor.core.signals.history import window_step
from softsensor.core.signals.plant_events import rescalings
from softsensor.model import (
    Dataset,
    Hyperparameters,
    Training,
    TrainingOptions,
    Verdict,
    Workings,
    challenge,
    choose_inputs,
    train,
)
from softsensor.model.training.choice import with_inputs
from softsensor.numerics.types import Bools, Floats, Progress, no_progress

_SIGNS = {"+": 1, "-": -1, None: 0}


@dataclass(frozen=True)
class RetuneJob:
    snapshot: TrainingSnapshot
    rival: Model | None  # the serving model, unless it was trained under other settings
    version: int
    started_at: float
    changes_of_model: int  # so far, which shows whether a rollback has come since
    choice: InputChoice | None = None  # if the inputs are candidates


@dataclass(frozen=True)
class RetuneResult:
    model: Model
    retired: frozenset[int]  # the assays that leave the training set
    digest: str  # of the assays that are left


def training_options(settings: SensorSettings, inputs: tuple[str, ...] = ()) -> TrainingOptions:
    """`inputs` picks some of the settings' inputs, or gives them another order."""
    inputs = inputs or tuple(settings.inputs)
    tags = [settings.inputs[name] for name in inputs]
    return TrainingOptions(
        inputs=inputs,
        dead_times=tuple(tag.dead_time for tag in tags),
        lags=tuple(tag.lag for tag in tags),
        signs=tuple(_SIGNS[tag.expected_sign] for tag in tags),
        kernel=settings.kernel,
        tuner=settings.tuner,
        seed=settings.seed,
        max_assays=settings.max_assays,
    )


class Learnt(NamedTuple):
    inputs: tuple[str, ...]  # those that were chosen
    training: Training


def training_selection(snapshot: TrainingSnapshot) -> Selection:
    return snapshot.select(tuple(snapshot.settings.inputs), window_step(snapshot.settings))


def learn(
    settings: SensorSettings, choice: InputChoice | None, data: Dataset, progress: Progress = no_progress
) -> Learnt:
    """The slow part of a retune. It does not depend on the serving model."""
    inputs = _chosen_inputs(settings, choice, data)
    of_chosen = with_inputs(data, training_options(settings), inputs)
    return Learnt(inputs, train(of_chosen, training_options(settings, inputs), progress))


def retune(
    job: RetuneJob,
    progress: Progress = no_progress,
    learn_from: Callable[[Dataset], Learnt] | None = None,
    workings: Workings | None = None,
) -> RetuneResult:
    """`learn_from` takes the place of `learn`, for a caller that may have its result already.

    A caller that keeps the `workings` of its refits saves time by passing them.
    """
    settings = job.snapshot.settings
    of_all = training_options(settings)
    selection = training_selection(job.snapshot)
    inputs, training = (
        learn_from(selection.data) if learn_from else learn(settings, job.choice, selection.data, progress)
    )
    data = with_inputs(selection.data, of_all, inputs)
    hyperparameters = training.hyperparameters
    verdict = challenge_serving(hyperparameters, job.rival, selection.data, of_all, inputs, workings)
    record = ModelRecord(
        version=job.version,
        trained_at=job.started_at,
        inputs=inputs,
        step=selection.data.step,
        seed=settings.seed,
        assays=int(training.keep.sum()),
        C=hyperparameters.C,
        sigma=hyperparameters.sigma,
        outcome="promoted" if verdict.promote else "rejected",
        verdict=verdict.reason,
        error=verdict.error,
        serving_error=verdict.serving_error,
        seconds=0.0,
        tuner=settings.tuner if settings.kernel == "rbf" else "gep",
        settings_digest=settings_digest(narrowed(settings, inputs)),
        rescalings=rescalings(job.snapshot.events),
        responses=input_responses(inputs, hyperparameters, data, verdict.gains),
        convergence=tuple(map(float, training.convergence)),
    )
    record = with_lab_delays(record, replace(job.snapshot, settings=narrowed(settings, inputs)))
    retired = retired_assays(selection, training.keep if verdict.promote else None, settings.max_assays)
    in_use = job.rival.record.inputs if job.rival and not verdict.promote else inputs
    if len(in_use) < len(settings.inputs):
        # A refit sees only the inputs in use, and its digest is compared with this one.
        selection = job.snapshot.select(in_use, data.step)
    return RetuneResult(Model(record, hyperparameters), retired, selection.digest(retired))


def with_lab_delays(record: ModelRecord, snapshot: TrainingSnapshot) -> ModelRecord:
    """The errors were scored with each lab input at its draw. The plant has it only from its report."""
    settings = snapshot.settings
    if not settings.lab_inputs or record.error is None:
        return record
    at_draws = snapshot.select(settings.signals, record.step).data
    present = by_name(settings.signals, at_draws.windows[:, 0])
    added = lab_age.added_at_draws(lab_age.effects(settings, snapshot.lab_inputs, record, present), at_draws.drawn_at)
    error = sqrt(record.error**2 + added)
    serving_error = None if record.serving_error is None else sqrt(record.serving_error**2 + added)
    caveat = f"With {', '.join(settings.lab_inputs)} known only once reported, the error is about {error:.3g}."
    return replace(record, error=error, serving_error=serving_error, verdict=f"{record.verdict} {caveat}")


def _chosen_inputs(settings: SensorSettings, choice: InputChoice | None, data: Dataset) -> tuple[str, ...]:
    names = tuple(settings.inputs)
    if choice is None:
        return names
    needed = choice.kept | settings.resting_on(settings.running.names if settings.running else ())
    kept = [place for place, name in enumerate(names) if name in needed]
    chosen = list(choose_inputs(data, kept, settings.seed))
    if all(settings.inputs[names[place]].lab for place in chosen):
        # Samples are taken from tags, so a sensor cannot do without one.
        chosen.append(next(place for place, name in enumerate(names) if not settings.inputs[name].lab))
    return tuple(names[place] for place in sorted(chosen))


def challenge_serving(
    challenger: Hyperparameters,
    rival: Model | None,
    data: Dataset,
    options: TrainingOptions,
    inputs: tuple[str, ...] = (),
    workings: Workings | None = None,
) -> Verdict:
    """`inputs` are the challenger's, if it has only some."""
    if rival is None:
        return challenge(challenger, None, data, options, challenger_inputs=inputs, workings=workings)
    return challenge(challenger, rival.hyperparameters, data, options, rival.record.inputs, inputs, workings)


def input_responses(
    inputs: tuple[str, ...], hyperparameters: Hyperparameters, data: Dataset, gains: tuple[float, ...]
) -> dict[str, InputResponse]:
    return {
        name: InputResponse(dynamics.dead_time, dynamics.lag, dynamics.weight, gain, _span(cells))
        for name, dynamics, gain, cells in zip(inputs, hyperparameters.dynamics, gains, data.windows.T, strict=True)
    }


def _span(cells: Floats) -> tuple[float, float] | None:
    seen = cells[np.isfinite(cells)]
    if not len(seen):
        return None
    low, high = np.percentile(seen, [5, 95]).tolist()
    return low, high


def retired_assays(selection: Selection, keep: Bools | None, max_assays: int) -> frozenset[int]:
    """`keep` has the rows that a new model was trained on, if it is to serve."""
    # An unused assay comes back if its exclusion is cancelled, so only the oldest of them retire.
    unused = sorted(assay_id for assay_id, outcome in selection.outcomes.items() if outcome.state != "taken")
    retired = set(unused[:-max_assays])
    if keep is not None:
        retired.update(assay_id for row in np.flatnonzero(~keep) for assay_id in selection.ids[row])
    return frozenset(retired)

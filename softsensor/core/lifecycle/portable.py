"""A trained sensor apart from any store, and the challenge that its model must pass where it is imported."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.lifecycle.model import Model, settings_digest
from softsensor.core.lifecycle.retune import RetuneResult, challenge_serving, input_responses, training_options
from softsensor.core.records import Assay, PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.lab import LabInputs
from softsensor.core.signals.history import window_step
from softsensor.core.signals.plant_events import rescalings
from softsensor.core.signals.watch import WatchState
from softsensor.core.times import rough_duration
from softsensor.errors import UserError
from softsensor.model import Dataset
from softsensor.model.training.choice import with_inputs

_REMEDY = "train it with this sensor's config"
# An input whose usual reading is so many of the model's spans outside that span is in another unit, or another tag.
_FOREIGN_SPANS = 3.0
# Likewise for the product, in standard deviations of the model's assays.
_FOREIGN_SPREADS = 10.0


@dataclass(frozen=True)
class PortableSensor:
    """A model predicts from its assays, so they travel with it."""

    name: str
    timezone: str
    simulated: bool
    settings: SensorSettings
    model: Model
    paired: Sequence[tuple[Assay, Window]]
    plant_events: Sequence[PlantEvent]
    watch: WatchState
    lab_inputs: LabInputs = field(default_factory=dict)


@dataclass(frozen=True)
class ChallengeJob:
    snapshot: TrainingSnapshot
    offered: Model
    rival: Model | None  # the serving model, unless it was trained under other settings
    version: int


def check_suits(offered: PortableSensor, settings: SensorSettings) -> None:
    """Raises UserError unless the sensor has the model's inputs, in the same units and with the same dynamics."""
    theirs = offered.settings
    if lacking := [name for name in theirs.inputs if name not in settings.inputs]:
        raise UserError(f"the model needs inputs that the sensor lacks ({', '.join(lacking[:10])}); {_REMEDY}")
    if offered.model.record.settings_digest != settings_digest(theirs):
        raise UserError("the model is older than its own sensor's settings; retrain it there, and export it again")
    if theirs.lag_range != settings.lag_range:
        ranges = (rough_duration(one.lag_range) for one in (theirs, settings))
        raise UserError(f"lag_range is {' for the model and '.join(ranges)} for the sensor; {_REMEDY}")
    if theirs.kernel != settings.kernel:
        raise UserError(f"kernel is {theirs.kernel} for the model and {settings.kernel} for the sensor; {_REMEDY}")
    _check_unit("the product", theirs.unit, settings.unit)
    for name, tag in theirs.inputs.items():
        ours = settings.inputs[name]
        if tag.source_in_words != ours.source_in_words:
            sources = f"{tag.source_in_words} for the model and {ours.source_in_words} for the sensor"
            raise UserError(f"{name} is {sources}; {_REMEDY}")
        _check_unit(name, tag.unit, ours.unit)
        if (tag.dead_time, tag.lag) != (ours.dead_time, ours.lag):
            raise UserError(f"the model and the sensor set another dead_time or lag for {name}; {_REMEDY}")


def _check_unit(what: str, theirs: str, ours: str) -> None:
    if theirs and ours and theirs != ours:
        raise UserError(f"{what} is in {theirs} for the model and in {ours} for the sensor; {_REMEDY}")


def run_challenge(job: ChallengeJob) -> RetuneResult:
    """As a retune would be judged, on the sensor's own assays. A pure function."""
    settings, offered = job.snapshot.settings, job.offered
    inputs, step = offered.record.inputs, window_step(settings)
    options = training_options(settings)
    selection = job.snapshot.select(options.inputs, step)
    data = with_inputs(selection.data, options, inputs)
    _check_scales(offered, data)
    verdict = challenge_serving(offered.hyperparameters, job.rival, selection.data, options, inputs)
    record = replace(
        offered.record,
        version=job.version,
        outcome="promoted" if verdict.promote else "rejected",
        verdict=f"It was imported. {verdict.reason}",
        error=verdict.error,
        serving_error=verdict.serving_error,
        settings_digest=settings_digest(settings),
        rescalings=rescalings(job.snapshot.events),
        responses=input_responses(inputs, offered.hyperparameters, data, verdict.gains),
    )
    return RetuneResult(Model(record, offered.hyperparameters), frozenset(), selection.digest())


def _check_scales(offered: Model, data: Dataset) -> None:
    """With no rival to lose to, a model of another plant would otherwise serve."""
    units = offered.hyperparameters.units
    usual = float(np.median(data.values))
    if abs(usual - units.centre) > _FOREIGN_SPREADS * units.spread:
        raise UserError(f"the assays are about {usual:.4g} here and {units.centre:.4g} for the model; check the file")
    for name, cells in zip(offered.record.inputs, data.windows.T, strict=True):
        span, seen = offered.record.responses[name].span, cells[np.isfinite(cells)]
        if span is None or not len(seen):
            continue
        (low, high), usual = span, float(np.median(seen))
        margin = _FOREIGN_SPANS * (high - low)
        if margin and not low - margin <= usual <= high + margin:
            raise UserError(
                f"{name} is about {usual:.4g} here and {low:.4g} to {high:.4g} for the model; check its tag and unit"
            )

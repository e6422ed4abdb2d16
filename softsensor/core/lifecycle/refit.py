"""Fits the serving hyperparameters to the assays as they now stand. A pure function, run away from the loop."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from softsensor.core.analyser.calibration import Calibration
from softsensor.core.analyser.pairing import calibration_of
from softsensor.core.assays.snapshot import Selection, TrainingSnapshot
from softsensor.core.lifecycle.model import Model
from softsensor.core.records import AssayOutcome, PlantEvent
from softsensor.core.signals import suspects
from softsensor.core.signals.detectors.jumps import Jump
from softsensor.core.signals.history import PlausibleRanges, window_step
from softsensor.core.signals.suspects import Suspect
from softsensor.model import OVERDUE_INTERVALS, Dataset, Fit, Hindcast, Workings
from softsensor.numerics.types import Floats, Ints

# The lab's usual interval and turnaround are taken over so many assays.
_USUAL_OVER = 20


@dataclass(frozen=True)
class Fitted:
    """Everything that follows from a model and a snapshot."""

    model: Model | None = None
    fit: Fit | None = None
    outcomes: dict[int, AssayOutcome] = field(default_factory=dict)
    paired: int = 0
    digest: str = ""
    last_drawn_at: float | None = None
    events: tuple[PlantEvent, ...] = ()  # as they stood when it was made
    plausible: PlausibleRanges = field(default_factory=dict)
    offsets: tuple[Jump, ...] = ()  # the jumps that assays have shown to be an instrument's
    first_future_draw: float = np.inf
    last_taken_at: float = -np.inf  # the draw of the newest assay that the model believes
    last_upset_at: float = -np.inf  # the end of the last stop or cleaning that it knows of
    overdue_at: float = np.inf
    recent_draws: Floats = field(default_factory=lambda: np.zeros(0), compare=False)
    usual_effects: dict[str, float] = field(default_factory=dict)  # of each input's steps
    calibration: Calibration | None = None  # of the analyser, once enough assays lie beside its results

    @cached_property
    def shifted_inputs(self) -> list[str]:
        """Those whose offsets nobody has set right or declared."""
        return suspects.still_shifted(self.offsets, self.events)


@dataclass(frozen=True)
class _Trial:
    """A fit in which the level is free to shift wherever an input's instrument may have."""

    snapshot: TrainingSnapshot
    selection: Selection
    hindcast: Hindcast
    workings: Workings

    @classmethod
    def of(
        cls,
        snapshot: TrainingSnapshot,
        selection: Selection,
        model: Model,
        suspected: list[Suspect],
        workings: Workings,
    ) -> "_Trial":
        shifts = suspects.possible_shifts(suspected, selection.data.drawn_at, snapshot.offsets)
        hindcast = Hindcast(model.hyperparameters, replace(selection.data, shifts=shifts), workings)
        return cls(snapshot, selection, hindcast, workings)

    @property
    def drawn_at(self) -> Floats:
        return self.selection.data.drawn_at

    @property
    def errors(self) -> Floats:
        return self.selection.data.values - self.hindcast.forward


def refit(snapshot: TrainingSnapshot, model: Model | None, workings: Workings | None = None) -> Fitted:
    """A caller that refits often, and has the memory, saves time by passing the same `workings` each time."""
    shape = tuple(snapshot.settings.inputs), window_step(snapshot.settings)
    if model is None:
        return _unfitted(snapshot, snapshot.select(*shape))
    model_shape = model.record.inputs, model.record.step
    selection = snapshot.select(*model_shape)
    if not selection.paired:
        return _unfitted(snapshot, snapshot.select(*shape))

    suspected = suspects.find_suspects(snapshot.jumps, snapshot.events, model.record, snapshot.settings.lag_range)
    trial = _Trial.of(snapshot, selection, model, suspected, workings or Workings())
    usual_effects = suspects.usual_effects(suspected, trial.drawn_at, trial.errors)
    if (unusual := suspects.unusual(suspected, usual_effects)) != suspected:
        trial = _Trial.of(snapshot, selection, model, unusual, trial.workings)
    trial = _without_offsets(trial, model, unusual)

    snapshot, selection, result = trial.snapshot, trial.selection, Fit(trial.hindcast)
    data = selection.data
    taken = np.setdiff1d(np.arange(len(data.values)), list(result.held))
    return replace(
        _unfitted(snapshot, selection if model_shape == shape else snapshot.select(*shape)),
        model=model,
        fit=result,
        outcomes=selection.outcomes | _held_back(selection, result),
        last_taken_at=float(data.drawn_at[taken].max(initial=-np.inf)),
        last_upset_at=float(data.breaks.max(initial=-np.inf)),
        recent_draws=np.sort(data.drawn_at)[-_USUAL_OVER:],
        overdue_at=_overdue_at(data, taken),
        usual_effects=usual_effects,
        calibration=calibration_of(snapshot, data[taken], result.forward[taken]),
    )


def _without_offsets(trial: _Trial, model: Model, suspected: list[Suspect]) -> _Trial:
    """Takes out of the readings each step that the assays show to be an instrument's."""

    def without(offsets: list[Jump]) -> _Trial:
        snapshot = replace(trial.snapshot, offsets=tuple(offsets))
        selection = snapshot.select(model.record.inputs, model.record.step)
        return _Trial.of(snapshot, selection, model, suspected, trial.workings)

    missed = suspects.missed_steps(suspected, trial.drawn_at, trial.errors, model.record.error or np.inf)
    if not missed:
        return trial
    without_any = without(suspects.steps_of(missed))
    if without_any.selection.ids != trial.selection.ids:
        return trial
    offsets = suspects.confirmed_offsets(missed, trial.drawn_at, trial.errors, without_any.errors)
    if len(offsets) == len(missed):
        return without_any
    return without(offsets) if offsets else trial


def _unfitted(snapshot: TrainingSnapshot, selection: Selection) -> Fitted:
    return Fitted(
        outcomes=selection.outcomes,
        paired=selection.paired,
        digest=selection.digest(),
        last_drawn_at=float(selection.data.drawn_at.max()) if selection.ids else None,
        events=snapshot.events,
        plausible=snapshot.plausible,
        offsets=snapshot.offsets,
        first_future_draw=snapshot.first_future_draw(),
    )


def _held_back(selection: Selection, result: Fit) -> dict[int, AssayOutcome]:
    return {
        assay_id: AssayOutcome("held", reason) for row, reason in result.held.items() for assay_id in selection.ids[row]
    }


def _overdue_at(data: Dataset, taken: Ints) -> float:
    recent = taken[np.argsort(data.drawn_at[taken])][-_USUAL_OVER:]
    if len(recent) < 2:
        return -np.inf
    turnaround = np.median(data.reported_at[recent] - data.drawn_at[recent])
    interval = np.median(np.diff(data.drawn_at[recent]))
    # An assay that was held back still shows that the lab is at work.
    return float(data.drawn_at.max() + turnaround + OVERDUE_INTERVALS * interval)

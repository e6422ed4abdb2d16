"""Fits the serving hyperparameters to the assays as they now stand. A pure function, run away from the loop."""

from dataclasses import dataclass, field, replace

import numpy as np

from softsensor.core.assays.snapshot import Selection, TrainingSnapshot
from softsensor.core.lifecycle.model import Model
from softsensor.core.records import AssayOutcome, PlantEvent
from softsensor.core.signals.history import window_step
from softsensor.core.signals.jumps import confirmed, suspects
from softsensor.model import OVERDUE_INTERVALS, Fit, fit

# Eight errors of one sign come by chance less than once in a hundred.
ONE_SIDED_RUN = 8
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
    overdue_at: float = np.inf
    one_sided: bool = False
    held_in_a_row: int = 0


def refit(snapshot: TrainingSnapshot, model: Model | None) -> Fitted:
    shape = tuple(snapshot.settings.inputs), window_step(snapshot.settings)
    current = selection = snapshot.select(*shape)
    if model and (model.record.inputs, model.record.step) != shape:
        selection = snapshot.select(model.record.inputs, model.record.step)
    last_drawn_at = float(current.data.drawn_at.max()) if current.ids else None
    unfitted = Fitted(None, None, current.outcomes, current.paired, current.digest(), last_drawn_at, snapshot.events)
    if model is None or not selection.paired:
        return unfitted
    data = selection.data
    result = fit(model.hyperparameters, data)
    suspected = suspects(snapshot.jumps, model.record, snapshot.stops, snapshot.events, snapshot.settings.lag_range)
    if shifts := confirmed(suspected, data.drawn_at, data.values - result.forward):
        result = fit(model.hyperparameters, replace(data, breaks=np.union1d(data.breaks, shifts)))
    held = {selection.ids[row]: AssayOutcome("held", reason) for row, reason in result.held.items()}
    newest_first = np.argsort(selection.data.drawn_at)[::-1]
    taken = [row for row in newest_first if row not in result.held]
    errors = (selection.data.values - result.forward)[taken[:ONE_SIDED_RUN]]
    return replace(
        unfitted,
        model=model,
        fit=result,
        outcomes=selection.outcomes | held,
        overdue_at=_overdue_at(selection, taken),
        one_sided=abs(np.sign(errors).sum()) == ONE_SIDED_RUN,
        held_in_a_row=next((count for count, row in enumerate(newest_first) if row not in result.held), 0),
    )


def _overdue_at(selection: Selection, taken: list[int]) -> float:
    recent = taken[:_USUAL_OVER]
    # Replicates of one draw are no interval.
    draws = np.unique(selection.data.drawn_at[recent])
    if len(draws) < 2:
        return -np.inf
    turnaround = np.median(selection.data.reported_at[recent] - selection.data.drawn_at[recent])
    return float(draws[-1] + turnaround + OVERDUE_INTERVALS * np.median(np.diff(draws)))

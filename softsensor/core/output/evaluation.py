"""From the inputs at some moments to the estimate and its status at each."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.output.causes import Situation, Standing
from softsensor.core.output.status import Assessment, judge
from softsensor.core.records import PlantEvent, Window
from softsensor.core.signals import plant_events
from softsensor.core.signals.history import project, window_step
from softsensor.core.signals.jumps import suspects
from softsensor.core.signals.readings import Quality
from softsensor.core.signals.tracker import Moments
from softsensor.model import Estimate
from softsensor.numerics.types import Bools, Floats


@dataclass(frozen=True)
class Evaluation:
    assessment: Assessment
    window: Window  # as the model saw it


@dataclass(frozen=True)
class Evaluations:
    """Assessments, with what they were made from."""

    times: Floats
    assessments: list[Assessment]
    windows: Window  # its cells are (n, ages, inputs)
    fitted: Fitted
    window_revision: int

    def __getitem__(self, row: int) -> Evaluation:
        window = Window(self.windows.inputs, self.windows.step, self.windows.cells[row])
        return Evaluation(self.assessments[row], window)


def estimate(fitted: Fitted, windows: Window, times: Floats) -> list[Estimate] | None:
    if fitted.fit is None or fitted.model is None:
        return None
    cells = project(windows, fitted.model.record.inputs, fitted.model.record.step)
    estimates = [fitted.fit.predict(window, at) for window, at in zip(cells, times.tolist(), strict=True)]
    if not np.isfinite([one.value + one.lower + one.upper for one in estimates]).all():
        raise FloatingPointError("the model gave no finite estimate")
    return estimates


def evaluate(moments: Moments, standing: Standing) -> Evaluations:
    settings, times, cells = standing.settings, moments.times, moments.cells
    inputs, step = tuple(settings.inputs), window_step(settings)
    events = _events_in_reach(standing, float(times[0]))
    in_stop = plant_events.apply_events(events, settings, inputs, step, times, cells)
    is_good = moments.quality == Quality.GOOD
    cells[~is_good.any(axis=1)] = np.nan
    windows = Window(inputs, step, cells)
    estimates = estimate(standing.fitted, windows, times)

    is_cleaning = plant_events.is_cleaning(events, times).tolist()
    is_stopped = in_stop[:, 0].tolist()
    is_settling = np.asarray(in_stop.any(axis=1)).tolist()
    is_sparse = is_good & (np.isnan(cells).sum(axis=1) > cells.shape[1] / 2)
    sparse = _names_by_row(is_sparse, inputs)
    faulty = _names_by_row(~is_good, inputs)
    jumped = _unchecked_jumps(standing)
    assessments = []
    for row, at in enumerate(times.tolist()):
        situation = Situation(
            at=at,
            standing=standing,
            estimate=estimates[row] if estimates else None,
            faults={name: Quality(moments.quality[row, inputs.index(name)]) for name in faulty[row]},
            is_cleaning=is_cleaning[row],
            is_stopped=is_stopped[row],
            is_settling=is_settling[row],
            sparse=sparse[row],
            jumped=jumped,
        )
        assessments.append(judge(situation))
    return Evaluations(times, assessments, windows, standing.fitted, standing.window_revision)


def _events_in_reach(standing: Standing, first_time: float) -> list[PlantEvent]:
    """Those that can touch the windows.

    Readings must be in the fit's terms, so an instrument change counts only once the fit has it.
    """
    events = [event for event in standing.plant_events if event.kind != "instrument_changed"]
    events += [event for event in standing.fitted.events if event.kind == "instrument_changed"]
    return plant_events.since(events, first_time - standing.settings.lag_range)


def _names_by_row(is_named: Bools, inputs: tuple[str, ...]) -> list[list[str]]:
    names: list[list[str]] = [[] for _ in is_named]
    for row, column in np.argwhere(is_named).tolist():
        names[row].append(inputs[column])
    return names


def _unchecked_jumps(standing: Standing) -> list[str]:
    """The inputs that may have shifted, with no assay drawn since to tell."""
    fitted, watch, lag_range = standing.fitted, standing.watch, standing.settings.lag_range
    if fitted.model is None or fitted.last_drawn_at is None:
        return []
    jumps = [jump for jump in watch.jumps.found if jump.at > fitted.last_drawn_at - 2 * lag_range]
    suspected = suspects(jumps, fitted.model.record, watch.stops, standing.plant_events, lag_range)
    return sorted({suspect.input for suspect in suspected if suspect.at > fitted.last_drawn_at})

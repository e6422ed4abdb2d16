"""From the inputs at some moments to the estimate and its status at each."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.output.causes import Situation, Standing
from softsensor.core.output.doubts import find_doubts
from softsensor.core.output.status import Assessment, judge
from softsensor.core.records import PlantEvent, Window
from softsensor.core.signals import plant_events
from softsensor.core.signals.history import blank_implausible, project, remove_offsets, window_step
from softsensor.core.signals.readings import Quality
from softsensor.core.signals.tracker import Moments
from softsensor.model import Estimates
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


def estimate(fitted: Fitted, windows: Window, times: Floats, doubt: Floats | float = 0.0) -> Estimates | None:
    """`doubt` is how far the value may be wrong, in product units, for reasons that the model cannot see."""
    if fitted.fit is None or fitted.model is None:
        return None
    cells = project(windows, fitted.model.record.inputs, fitted.model.record.step)
    estimates = fitted.fit.predict_many(cells, times, doubt)
    if not np.isfinite(estimates.value + estimates.lower + estimates.upper).all():
        raise FloatingPointError("the model gave no finite estimate")
    return estimates


def evaluate(moments: Moments, standing: Standing) -> Evaluations:
    settings, times, cells = standing.settings, moments.times, moments.cells
    inputs, step = tuple(settings.inputs), window_step(settings)
    events = _events_in_reach(standing, float(times[0]))
    stops = standing.watch.stops
    in_stop = plant_events.apply_events(events, stops, settings, inputs, step, times, cells)
    remove_offsets(cells, inputs, step, times, standing.fitted.offsets)
    quality = moments.quality.copy()
    quality[blank_implausible(cells, inputs, standing.fitted.plausible)] = Quality.IMPLAUSIBLE
    is_good = quality == Quality.GOOD
    cells[~is_good.any(axis=1)] = np.nan
    windows = Window(inputs, step, cells)
    doubts = find_doubts(standing, times)
    estimates = estimate(standing.fitted, windows, times, doubts.size)

    is_cleaning = plant_events.is_cleaning(events, times).tolist()
    is_stopped = in_stop[:, 0].tolist()
    is_settling = np.asarray(in_stop.any(axis=1)).tolist()
    sparse = _names_by_row(is_good & (np.isnan(cells).sum(axis=1) > cells.shape[1] / 2), inputs)
    faulty = _names_by_row(~is_good, inputs)
    jumped = _names_by_row(doubts.has_jumped, doubts.inputs)
    follows_an_upset = doubts.follows_an_upset.tolist()
    assessments = []
    for row, at in enumerate(times.tolist()):
        situation = Situation(
            at=at,
            standing=standing,
            estimate=None if estimates is None else estimates[row],
            faults={name: Quality(quality[row, inputs.index(name)]) for name in faulty[row]},
            is_cleaning=is_cleaning[row],
            is_stopped=is_stopped[row],
            is_settling=is_settling[row],
            follows_an_upset=follows_an_upset[row],
            sparse=sparse[row],
            jumped=jumped[row],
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

"""From the inputs at some moments to the estimate and its status at each."""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.output.causes import Situation, Standing
from softsensor.core.output.doubts import find_doubts
from softsensor.core.output.status import Assessment, judge
from softsensor.core.records import PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events
from softsensor.core.signals.derived import lab_age
from softsensor.core.signals.derived.calculated import by_name
from softsensor.core.signals.history import blank_implausible, project, remove_offsets, window_step
from softsensor.core.signals.inputs import complete_windows, with_derived
from softsensor.core.signals.readings import Quality, Readings
from softsensor.core.signals.tracker import Moments
from softsensor.model import Estimates
from softsensor.model.serving.interval import NORMAL_OVER_SPREAD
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
    windows: Window  # its cells are (n, ages, signals)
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
    settings, times, lab = standing.settings, moments.times, standing.lab_inputs
    inputs, step = settings.signals, window_step(settings)
    events = _events_in_reach(standing, float(times[0]))
    quality = with_derived(settings, lab, events, Readings(times, moments.cells[:, 0], moments.quality)).quality.copy()
    cells = project(Window(tuple(settings.read_tags), step, moments.cells), inputs, step)
    in_stop = complete_windows(settings, lab, events, standing.watch.stops, inputs, step, times, cells)
    remove_offsets(cells, inputs, step, times, standing.fitted.offsets)
    quality[blank_implausible(cells, inputs, standing.fitted.plausible)] = Quality.IMPLAUSIBLE
    is_good = quality == Quality.GOOD
    is_input = np.array([name in settings.inputs for name in inputs])
    is_blind = ~is_good[:, _live_inputs(settings, inputs)].any(axis=1)
    cells[is_blind] = np.nan
    windows = Window(inputs, step, cells)
    doubts = find_doubts(standing, times)
    lab_doubt, usual_lab_doubt = _doubts_of_lab_age(standing, windows, times)
    estimates = estimate(standing.fitted, windows, times, np.hypot(doubts.size, lab_doubt))
    if estimates is not None:
        # A lab input is always some hours old, so the width that this usually costs is no reason to shed the loop.
        estimates = replace(estimates, usual_half_width=np.hypot(estimates.usual_half_width, usual_lab_doubt))

    is_cleaning = plant_events.is_cleaning(events, times).tolist()
    is_stopped = in_stop[:, 0].tolist()
    is_settling = np.asarray(in_stop.any(axis=1)).tolist()
    sparse = _names_by_row(is_good & is_input & (np.isnan(cells).sum(axis=1) > cells.shape[1] / 2), inputs)
    faulty = _names_by_row(~is_good & (is_input | _shows_running(settings, inputs)), inputs)
    jumped = _names_by_row(doubts.has_jumped, doubts.inputs)
    follows_an_upset = doubts.follows_an_upset.tolist()
    assessments = []
    for row, at in enumerate(times.tolist()):
        situation = Situation(
            at=at,
            standing=standing,
            estimate=None if estimates is None else estimates[row],
            faults={name: Quality(quality[row, inputs.index(name)]) for name in faulty[row]},
            is_blind=bool(is_blind[row]),
            is_cleaning=is_cleaning[row],
            is_stopped=is_stopped[row],
            is_settling=is_settling[row],
            follows_an_upset=follows_an_upset[row],
            sparse=sparse[row],
            jumped=jumped[row],
        )
        assessments.append(judge(situation))
    return Evaluations(times, assessments, windows, standing.fitted, standing.window_revision)


def _doubts_of_lab_age(standing: Standing, windows: Window, times: Floats) -> tuple[Floats | float, Floats | float]:
    """What the age of the lab inputs adds to half of the interval, and how much of that is usual."""
    fitted = standing.fitted
    if fitted.model is None or not standing.settings.lab_inputs:
        return 0.0, 0.0
    present = by_name(windows.inputs, windows.cells[:, 0])
    effects = lab_age.effects(standing.settings, standing.lab_inputs, fitted.model.record, present)
    variance, usual_variance = lab_age.added_variance(effects, times, fitted.recent_draws)
    return NORMAL_OVER_SPREAD * np.sqrt(variance), NORMAL_OVER_SPREAD * np.sqrt(usual_variance)


def _live_inputs(settings: SensorSettings, signals: tuple[str, ...]) -> list[int]:
    """The columns of the inputs that rest on a tag. Lab results alone are no ground for a value."""
    if not settings.lab_inputs:
        return [column for column, name in enumerate(signals) if name in settings.inputs]
    tags = settings.read_tags.keys()
    return [signals.index(name) for name in settings.inputs if not tags.isdisjoint(settings.resting_on([name]))]


def _shows_running(settings: SensorSettings, signals: tuple[str, ...]) -> Bools:
    names = settings.running.names if settings.running else ()
    return np.array([name in names for name in signals])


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

"""From the inputs at some moments to the estimate and its status at each."""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.analyser.correction import Corrections, find_corrections
from softsensor.core.grades.transitions import find_transitions, fits_by_grade, is_on_a_known_grade
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.output.doubts import find_doubts
from softsensor.core.output.situation import SensorFacts, Situation
from softsensor.core.output.status import Assessment, judge
from softsensor.core.records import PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events
from softsensor.core.signals.analyser_log import valid_readings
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
    corrections: Floats  # (n,), what the analyser and a transition have added to each value
    # (n, 2): the time of the analyser's result and the grade that each value rests on. A change of either is a step.
    references: Floats

    def __getitem__(self, row: int) -> Evaluation:
        window = Window(self.windows.inputs, self.windows.step, self.windows.cells[row])
        return Evaluation(self.assessments[row], window)


def estimate(
    fitted: Fitted, windows: Window, times: Floats, doubt: Floats | float = 0.0, correction: Floats | float = 0.0
) -> Estimates | None:
    """`doubt` is how far the value may be wrong, in product units, for reasons that the model cannot see.

    `correction` is added to the value.
    """
    if fitted.fit is None or fitted.model is None:
        return None
    cells = project(windows, fitted.model.record.inputs, fitted.model.record.step)
    doubts = np.full(len(times), doubt)
    corrections = np.full(len(times), correction)
    estimates = Estimates.joined(
        [
            fit.predict_many(cells[rows], times[rows], doubts[rows], corrections[rows])
            for fit, rows in fits_by_grade(fitted.fit, windows)
        ]
    )
    if not np.isfinite(estimates.value + estimates.lower + estimates.upper).all():
        raise FloatingPointError("the model gave no finite estimate")
    return estimates


def evaluate(moments: Moments, sensor: SensorFacts) -> Evaluations:
    settings, times, lab = sensor.settings, moments.times, sensor.lab_inputs
    inputs, step = settings.signals, window_step(settings)
    events = _events_in_reach(sensor, float(times[0]))
    quality = with_derived(settings, lab, events, Readings(times, moments.cells[:, 0], moments.quality)).quality.copy()
    cells, in_stop, is_implausible = _as_seen(sensor, moments.cells, times)
    quality[is_implausible] = Quality.IMPLAUSIBLE
    is_good = quality == Quality.GOOD.value
    is_input = np.array([name in settings.inputs for name in inputs])
    is_blind = ~is_good[:, _live_inputs(settings, inputs)].any(axis=1)
    cells[is_blind] = np.nan
    windows = Window(inputs, step, cells)
    doubts = find_doubts(sensor, times)
    lab_doubt, usual_lab_doubt = _doubts_of_lab_age(sensor, windows, times)
    transitions = find_transitions(settings, sensor.fitted, windows, times)
    analyser = _analyser_corrections(sensor, moments)
    corrections = transitions.correction + analyser.size
    doubt = np.hypot(np.hypot(doubts.size, lab_doubt), transitions.doubt)
    estimates = estimate(sensor.fitted, windows, times, doubt, corrections)
    if estimates is not None and settings.lab_inputs:
        # A lab input is always some hours old, so the width that this usually costs is no reason to shed the loop.
        estimates = replace(estimates, usual_half_width=np.hypot(estimates.usual_half_width, usual_lab_doubt))

    is_cleaning = plant_events.is_cleaning(events, times).tolist()
    is_stopped = in_stop[:, 0].tolist()
    is_settling = np.asarray(in_stop.any(axis=1)).tolist()
    sparse = _names_by_row(is_good & is_input & (np.isnan(cells).sum(axis=1) > cells.shape[1] / 2), inputs)
    faulty = _names_by_row(~is_good & _is_needed(settings, inputs), inputs)
    jumped = _names_by_row(doubts.has_jumped, doubts.inputs)
    follows_an_upset = doubts.follows_an_upset.tolist()
    assessments = []
    for row, at in enumerate(times.tolist()):
        situation = Situation(
            at=at,
            sensor=sensor,
            estimate=estimates[row] if estimates is not None and transitions.has_a_level[row] else None,
            faults={name: Quality(quality[row, inputs.index(name)]) for name in faulty[row]},
            is_blind=bool(is_blind[row]),
            is_cleaning=is_cleaning[row],
            is_stopped=is_stopped[row],
            is_settling=is_settling[row],
            follows_an_upset=follows_an_upset[row],
            sparse=sparse[row],
            jumped=jumped[row],
            grade=transitions.states[row],
            analyser=analyser.states[row],
        )
        assessments.append(judge(situation))
    references = np.array([analyser.result_at, transitions.grades]).T
    references[np.isnan(references)] = 0
    return Evaluations(times, assessments, windows, sensor.fitted, sensor.window_revision, corrections, references)


def _as_seen(sensor: SensorFacts, tags: Floats, times: Floats) -> tuple[Floats, Bools, Bools]:
    """Windows of the tags as the model sees them; their rows that are in a stop; and what is implausible now."""
    settings, fitted = sensor.settings, sensor.fitted
    signals, step = settings.signals, window_step(settings)
    events = _events_in_reach(sensor, float(times[0]))
    cells = project(Window(tuple(settings.read_tags), step, tags), signals, step)
    in_stop = complete_windows(settings, sensor.lab_inputs, events, sensor.watch.stops, signals, step, times, cells)
    remove_offsets(cells, signals, step, times, fitted.offsets)
    return cells, in_stop, blank_implausible(cells, signals, fitted.plausible)


def _analyser_corrections(sensor: SensorFacts, moments: Moments) -> Corrections:
    settings, fitted, analysed = sensor.settings, sensor.fitted, moments.analysed
    if settings.analyser is None or analysed is None:
        return Corrections.none(len(moments.times))
    values = np.full(len(analysed.times), np.nan)
    if fitted.calibration and len(analysed.times):
        cells, in_stop, _ = _as_seen(sensor, analysed.cells, analysed.times)
        windows = Window(settings.signals, window_step(settings), cells)
        is_steady = ~in_stop.any(axis=1) & is_on_a_known_grade(settings, fitted, windows)
        if estimates := estimate(fitted, windows, analysed.times):
            values[is_steady] = estimates.value[is_steady]
    is_valid = np.isfinite(valid_readings(settings.analyser, tuple(settings.read_tags), moments.cells[:, 0]))
    return find_corrections(settings, fitted, analysed.results, values, moments.times, is_valid)


def _doubts_of_lab_age(sensor: SensorFacts, windows: Window, times: Floats) -> tuple[Floats | float, Floats | float]:
    """What the age of the lab inputs adds to half of the interval, and how much of that is usual."""
    fitted = sensor.fitted
    if fitted.model is None or not sensor.settings.lab_inputs:
        return 0.0, 0.0
    present = by_name(windows.inputs, windows.cells[:, 0])
    effects = lab_age.effects(sensor.settings, sensor.lab_inputs, fitted.model.record, present)
    variance, usual_variance = lab_age.added_variance(effects, times, fitted.recent_draws)
    return NORMAL_OVER_SPREAD * np.sqrt(variance), NORMAL_OVER_SPREAD * np.sqrt(usual_variance)


def _live_inputs(settings: SensorSettings, signals: tuple[str, ...]) -> list[int]:
    """The columns of the inputs that rest on a tag. Lab results alone are no ground for a value."""
    if not settings.lab_inputs:
        return [column for column, name in enumerate(signals) if name in settings.inputs]
    tags = settings.read_tags.keys()
    return [signals.index(name) for name in settings.inputs if not tags.isdisjoint(settings.resting_on([name]))]


def _is_needed(settings: SensorSettings, signals: tuple[str, ...]) -> Bools:
    """The inputs, and the tags that they or the running condition rest on."""
    names = settings.resting_on([*settings.inputs, *(settings.running.names if settings.running else ())])
    return np.array([name in names for name in signals])


def _events_in_reach(sensor: SensorFacts, first_time: float) -> list[PlantEvent]:
    """Those that can touch the windows.

    Readings must be in the fit's terms, so an instrument change counts only once the fit has it.
    """
    events = [event for event in sensor.plant_events if event.kind != "instrument_changed"]
    events += [event for event in sensor.fitted.events if event.kind == "instrument_changed"]
    return plant_events.since(events, first_time - sensor.settings.lag_range)


def _names_by_row(is_named: Bools, inputs: tuple[str, ...]) -> list[list[str]]:
    names: list[list[str]] = [[] for _ in range(len(is_named))]
    for row, column in zip(*is_named.nonzero(), strict=True):
        names[row].append(inputs[column])
    return names

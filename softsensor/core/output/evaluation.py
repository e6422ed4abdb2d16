"""From the inputs at some moments to the estimate and its status at each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.advice.ahead import later_windows
from softsensor.core.analyser.correction import Corrections, find_corrections
from softsensor.core.grades.transitions import Transitions, find_transitions, fits_by_grade, is_on_a_known_grade
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.output.doubts import Doubts, find_doubts
from softsensor.core.output.seen_inputs import SeenInputs, as_seen, see_inputs
from softsensor.core.output.situation import SensorFacts, Situation
from softsensor.core.output.status import Assessment, judge
from softsensor.core.records import Window
from softsensor.core.signals.analyser_log import valid_readings
from softsensor.core.signals.derived import lab_age
from softsensor.core.signals.derived.calculated import by_name
from softsensor.core.signals.history import project, window_step
from softsensor.core.signals.readings import Codes
from softsensor.core.signals.tracker import Moments
from softsensor.model import Estimates
from softsensor.model.arrays import one_for_each
from softsensor.model.serving.interval import NORMAL_OVER_SPREAD
from softsensor.numerics.masks import all_of
from softsensor.numerics.types import Floats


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
    result_and_grade: Floats
    to_come: Floats  # (n, 2): how far the inputs will yet move the value, by `look_ahead` and in all; (n, 0) if unknown

    def __getitem__(self, row: int) -> Evaluation:
        window = Window(self.windows.inputs, self.windows.step, self.windows.cells[row])
        return Evaluation(self.assessments[row], window)


def estimate(
    fitted: Fitted,
    windows: Window,
    times: Floats,
    doubt: Floats | float = 0.0,
    correction: Floats | float = 0.0,
    look_ahead: float | None = None,
) -> Estimates | None:
    """`doubt` is how far the value may be wrong, in product units, for reasons that the model cannot see.

    `correction` is added to the value.
    """
    if fitted.fit is None or fitted.model is None:
        return None
    cells = project(windows, fitted.model.record.inputs, fitted.model.record.step)
    later = later_windows(look_ahead, cells, fitted.model.record.step, times) if look_ahead else None
    doubts = one_for_each(times, doubt)
    corrections = one_for_each(times, correction)
    estimates = Estimates.joined(
        [
            fit.predict_many(cells[rows], times[rows], doubts[rows], corrections[rows], later and later[rows])
            for fit, rows in fits_by_grade(fitted.fit, windows)
        ]
    )
    if not all_of(np.isfinite(estimates.value + estimates.lower + estimates.upper)):
        raise FloatingPointError("the model gave no finite estimate")
    return estimates


def evaluate(moments: Moments, quality: Codes, sensor: SensorFacts) -> Evaluations:
    """`quality` has a column for each of the settings' `signals`."""
    times = moments.times
    inputs = see_inputs(sensor, moments, quality)
    doubts = find_doubts(sensor, times)
    transitions = find_transitions(sensor.settings, sensor.fitted, inputs.windows, times)
    analyser = _analyser_corrections(sensor, moments)
    corrections = transitions.correction + analyser.size
    doubt = np.hypot(doubts.size, transitions.doubt)
    estimates = _estimate_with_lab_age(sensor, inputs.windows, times, doubt, corrections)
    assessments = list(map(judge, _situations(sensor, times, inputs, estimates, doubts, transitions, analyser)))
    result_and_grade = np.array([analyser.result_at, transitions.grades]).T
    result_and_grade[np.isnan(result_and_grade)] = 0
    to_come = np.zeros((len(times), 0)) if estimates is None else estimates.to_come
    return Evaluations(
        times,
        assessments,
        inputs.windows,
        sensor.fitted,
        sensor.window_revision,
        corrections,
        result_and_grade,
        to_come,
    )


def _situations(
    sensor: SensorFacts,
    times: Floats,
    inputs: SeenInputs,
    estimates: Estimates | None,
    doubts: Doubts,
    transitions: Transitions,
    analyser: Corrections,
) -> Iterator[Situation]:
    """What has been found for all the times at once, one time after another."""
    for row, at in enumerate(times.tolist()):
        yield Situation(
            at=at,
            sensor=sensor,
            estimate=estimates[row] if estimates is not None and transitions.has_a_level[row] else None,
            faults=inputs.faults[row],
            is_blind=inputs.is_blind[row],
            is_cleaning=inputs.is_cleaning[row],
            is_stopped=inputs.is_stopped[row],
            is_settling=inputs.is_settling[row],
            follows_an_upset=at >= doubts.upset_at,
            sparse=inputs.sparse[row],
            jumped=doubts.jumped[row],
            grade=transitions.states[row],
            analyser=analyser.states[row],
        )


def _analyser_corrections(sensor: SensorFacts, moments: Moments) -> Corrections:
    settings, fitted, analysed = sensor.settings, sensor.fitted, moments.analysed
    if settings.analyser is None or analysed is None:
        return Corrections.none(len(moments.times))
    values = np.full(len(analysed.times), np.nan)
    if fitted.calibration and len(analysed.times):
        cells, in_stop, _ = as_seen(sensor, analysed.cells, analysed.times)
        windows = Window(settings.signals, window_step(settings), cells)
        is_steady = ~in_stop.any(axis=1) & is_on_a_known_grade(settings, fitted, windows)
        if estimates := estimate(fitted, windows, analysed.times):
            values[is_steady] = estimates.value[is_steady]
    is_valid = np.isfinite(valid_readings(settings.analyser, tuple(settings.read_tags), moments.cells[:, 0]))
    return find_corrections(settings, fitted, analysed.results, values, moments.times, is_valid)


def _estimate_with_lab_age(
    sensor: SensorFacts, windows: Window, times: Floats, doubt: Floats, corrections: Floats
) -> Estimates | None:
    """As `estimate`, with the age of the lab inputs added to the doubt."""
    settings, fitted = sensor.settings, sensor.fitted
    if fitted.model is None or not settings.lab_inputs:
        return estimate(fitted, windows, times, doubt, corrections, settings.look_ahead)
    present = by_name(windows.inputs, windows.cells[:, 0])
    effects = lab_age.effects(settings, sensor.lab_inputs, fitted.model.record, present)
    variance, usual_variance = lab_age.added_variance(effects, times, fitted.recent_draws)
    lab_doubt = NORMAL_OVER_SPREAD * np.sqrt(variance)
    estimates = estimate(fitted, windows, times, np.hypot(doubt, lab_doubt), corrections, settings.look_ahead)
    if estimates is None:
        return None
    # A lab input is always some hours old, so the width that this usually costs is no reason to shed the loop.
    usual_lab_doubt = NORMAL_OVER_SPREAD * np.sqrt(usual_variance)
    return replace(estimates, usual_half_width=np.hypot(estimates.usual_half_width, usual_lab_doubt))

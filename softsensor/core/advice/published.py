"""Adds the chance of off spec and the look-ahead to what is published. Neither costs anything unless it is set."""

from dataclasses import replace

import numpy as np

from softsensor.core.advice.ahead import rest_of_transition, waits_ahead
from softsensor.core.advice.spec import off_spec_chance
from softsensor.core.output.evaluation import Evaluations
from softsensor.core.records import Prediction
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.readings import with_nulls
from softsensor.numerics.types import Floats


def with_advice(predictions: list[Prediction], evaluations: Evaluations, settings: SensorSettings) -> list[Prediction]:
    fitted = evaluations.fitted
    if fitted.fit is None or fitted.model is None or not (settings.has_a_spec or settings.look_ahead):
        return predictions
    value, upper = np.array([(one.value, one.upper) for one in predictions], dtype=float).T
    off_spec = _off_spec(settings, evaluations, value, fitted.fit.without_lab_noise(upper - value))
    coming = np.full((2, len(value)), np.nan)
    if settings.look_ahead:
        waits = waits_ahead(settings.look_ahead, fitted.model.record.step)
        of_grades = rest_of_transition(settings, fitted, evaluations.windows, evaluations.times, waits)
        coming = value + (evaluations.to_come.T + of_grades)
    rows = with_nulls(np.concatenate([off_spec[None], coming]).T)
    return [
        replace(one, off_spec=chance, ahead=ahead, settled=settled)
        for one, (chance, ahead, settled) in zip(predictions, rows, strict=True)
    ]


def _off_spec(settings: SensorSettings, evaluations: Evaluations, value: Floats, half_width: Floats) -> Floats:
    """NaN where there is no spec or no value."""
    chances = np.full(len(value), np.nan)
    grades = [assessment.grade for assessment in evaluations.assessments]
    for grade in set(grades):
        if spec := settings.spec_of(grade):
            rows = np.array([one == grade for one in grades])
            chances[rows] = off_spec_chance(spec, value[rows], half_width[rows])
    return chances

"""Adds the chance of off spec and the look-ahead to what is published. Neither costs anything unless it is set."""

from dataclasses import replace

import numpy as np

from softsensor.core.advice.ahead import still_to_come
from softsensor.core.advice.spec import off_spec_chance
from softsensor.core.output.evaluation import Evaluations
from softsensor.core.records import Prediction
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import project
from softsensor.numerics.types import Floats


def with_advice(predictions: list[Prediction], evaluations: Evaluations, settings: SensorSettings) -> list[Prediction]:
    fit, model = evaluations.fitted.fit, evaluations.fitted.model
    if fit is None or model is None or not (settings.spec or settings.look_ahead):
        return predictions
    value, upper = np.array([(one.value, one.upper) for one in predictions], dtype=float).T
    columns: dict[str, Floats] = {}
    if settings.spec:
        columns["off_spec"] = off_spec_chance(settings.spec, value, fit.without_lab_noise(upper - value))
    if settings.look_ahead:
        cells = project(evaluations.windows, model.record.inputs, model.record.step)
        coming = still_to_come(fit, cells, evaluations.times, model.record.step, settings.look_ahead)
        columns["ahead"] = value + coming.ahead
        columns["settled"] = value + coming.settled
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [
        one if one.value is None else replace(one, **dict(zip(columns, row, strict=True)))
        for one, row in zip(predictions, rows, strict=True)
    ]

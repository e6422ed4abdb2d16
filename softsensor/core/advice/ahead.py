"""Looks ahead by moving a window on in time, with each input kept at a level.

What the inputs have already done is still on its way through the dead times and lags. Nothing else is forecast.
"""

import numpy as np

from softsensor.core.grades.tag import GradeTag
from softsensor.core.grades.transitions import find_transitions, fits_by_grade
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.records import Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import project
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.types import Floats

_AGES = np.arange(WINDOW_STEPS + 1)


def present_levels(cells: Floats) -> Floats:
    """Where each input stands: (..., ages, inputs) → (..., inputs). NaN for an input that is not good.

    One reading is noisy and the mean of the last step is late, so each counts for half.
    """
    reading, last_step = cells[..., 0, :], cells[..., 1, :]
    return np.where(np.isnan(last_step), reading, (reading + last_step) / 2)


def moved_on(cells: Floats, levels: Floats, steps: float) -> Floats:
    """The windows (..., ages, inputs) so many steps later, if the inputs stay at `levels` (..., inputs) from now on."""
    past = cells.copy()
    past[..., 0, :] = levels
    ages = np.maximum(_AGES - steps, 0)
    newer = past[..., np.floor(ages).astype(np.intp), :]
    older = past[..., np.ceil(ages).astype(np.intp), :]
    return np.asarray(newer + (ages % 1)[:, None] * (older - newer))


def still_to_come(settings: SensorSettings, fitted: Fitted, windows: Window, times: Floats) -> Floats:
    """How far the value has yet to move from each of the times: (2, n), until `look_ahead` and until it has settled."""
    assert fitted.fit
    assert fitted.model
    assert settings.look_ahead
    record = fitted.model.record
    cells = project(windows, record.inputs, record.step)
    levels = present_levels(cells)
    waits = np.array([0, settings.look_ahead, WINDOW_STEPS * record.step])
    steady = np.broadcast_to(levels[:, None], cells.shape)
    coming = np.array([cells, moved_on(cells, levels, settings.look_ahead / record.step), steady])
    values = np.empty((len(waits), len(times)))
    for fit, rows in fits_by_grade(fitted.fit, windows):
        later = waits[:, None] + times[rows]
        values[:, rows] = fit.values(np.concatenate(coming[:, rows]), later.ravel()).reshape(later.shape)
    of_inputs: Floats = values[1:] - values[0]
    return of_inputs + rest_of_transition(settings, fitted, windows, times, waits[1:])


def rest_of_transition(
    settings: SensorSettings, fitted: Fitted, windows: Window, times: Floats, waits: Floats
) -> Floats:
    """How far a change of grade that is under way at each of the times moves the value in each wait: (waits, n)."""
    if settings.grade is None:
        return np.zeros((len(waits), len(times)))
    tag = GradeTag.of(windows, settings)
    steps_left = (np.isfinite(tag.cells) & ~tag.shows(tag.latest)).sum(axis=1)
    share_done = np.minimum(waits[:, None] / windows.step / np.maximum(steps_left, 1), 1)
    return np.asarray(-share_done * find_transitions(settings, fitted, windows, times).correction)

"""Looks ahead by moving a window on in time, with each input kept at a level.

What the inputs have already done is still on its way through the dead times and lags. Nothing else is forecast.
"""

from functools import lru_cache

import numpy as np

from softsensor.core.grades.tag import GradeTag
from softsensor.core.grades.transitions import find_transitions
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.records import Window
from softsensor.core.settings import SensorSettings
from softsensor.model import WINDOW_STEPS, Later
from softsensor.numerics.types import Floats, Ints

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
    newer_ages, older_ages, share_of_older = _ages_before(steps)
    newer = past.take(newer_ages, axis=-2)
    return np.asarray(newer + share_of_older * (past.take(older_ages, axis=-2) - newer))


@lru_cache(maxsize=256)
def _ages_before(steps: float) -> tuple[Ints, Ints, Floats]:
    """The two ages between which each cell lay so many steps earlier, and its share (ages, 1) of the older one."""
    ages = np.maximum(_AGES - steps, 0)
    return np.floor(ages).astype(np.intp), np.ceil(ages).astype(np.intp), (ages % 1)[:, None]


def later_windows(look_ahead: float, cells: Floats, step: float, times: Floats) -> Later:
    """What windows (n, ages, inputs) become by `look_ahead`, and once they have settled."""
    levels = present_levels(cells)
    steady = levels[:, None].repeat(len(_AGES), axis=1)
    windows = np.array([moved_on(cells, levels, look_ahead / step), steady])
    return Later(windows, waits_ahead(look_ahead, step)[:, None] + times)


def waits_ahead(look_ahead: float, step: float) -> Floats:
    return np.array([look_ahead, WINDOW_STEPS * step])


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

"""Looks ahead by moving a window on in time, with each input kept at a level.

What the inputs have already done is still on its way through the dead times and lags. Nothing else is forecast.
"""

from typing import NamedTuple

import numpy as np

from softsensor.model import WINDOW_STEPS, Fit
from softsensor.numerics.types import Floats

_AGES = np.arange(WINDOW_STEPS + 1)


class Coming(NamedTuple):
    """Each is (n,): how far the value has yet to move."""

    ahead: Floats
    settled: Floats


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


def still_to_come(fit: Fit, cells: Floats, times: Floats, step: float, look_ahead: float) -> Coming:
    """For the windows (n, ages, inputs) that end at `times` (n,)."""
    levels = present_levels(cells)
    steady = np.broadcast_to(levels[:, None], cells.shape)
    windows = np.concatenate([cells, moved_on(cells, levels, look_ahead / step), steady])
    later = np.concatenate([times, times + look_ahead, times + WINDOW_STEPS * step])
    now, ahead, settled = fit.values(windows, later).reshape(3, -1)
    return Coming(ahead - now, settled - now)

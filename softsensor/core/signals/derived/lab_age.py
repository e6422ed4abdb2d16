"""What it costs that a lab input is old when a prediction is made.

Training has each result at its draw, and a prediction has only those that were reported by then. So the model's past
errors are smaller than those that the plant gets, and the difference is added to its interval and to its score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from softsensor.core.records import ModelRecord
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived import calculated
from softsensor.core.signals.derived.expressions import Columns
from softsensor.core.signals.derived.lab import LabInputs, LabSeries
from softsensor.numerics.types import Floats

# The slope of an expression is taken over this share of the lab input's value.
_NUDGE = 1e-4


class Effect(NamedTuple):
    """How a lab input acts on the product through one of the model's inputs: itself, or one calculated from it."""

    delay: float
    gain: Floats | float  # at each of n moments


Effects = Sequence[tuple[LabSeries, list[Effect]]]


def effects(settings: SensorSettings, lab: LabInputs, model: ModelRecord, present: Columns) -> Effects:
    """`present` has each signal's value at n moments."""
    found = []
    for name in settings.lab_inputs:
        nudge = _NUDGE * np.where(present[name] == 0, 1, present[name])
        changes = calculated.changes(settings, present, name, nudge)
        slopes = {name: np.ones(len(nudge))} | {result: np.nan_to_num(size / nudge) for result, size in changes.items()}
        own = [
            Effect(response.dead_time + response.lag, response.gain * slope)
            for through, slope in slopes.items()
            if (response := model.responses.get(through))
        ]
        found.append((lab[name], own))
    return found


def added_variance(effects: Effects, times: Floats, trained_at: Floats) -> tuple[Floats, Floats]:
    """In the product, beyond what the training assays drawn at `trained_at` had; and how much of that is usual."""
    added, usual = np.zeros((2, len(times)))
    for series, own in effects:
        error, usual_error = np.zeros((2, len(times)))
        for delay, gain in own:
            variance = series.variance(times - delay)
            in_training = series.variance(trained_at - delay).mean()
            error += gain * _excess(variance, in_training)
            usual_error += gain * _excess(np.minimum(variance, series.usual_variance(delay)), in_training)
        added += error**2
        usual += usual_error**2
    return added, usual


def added_at_draws(effects: Effects, drawn_at: Floats) -> float:
    """The mean variance that predictions at these draws had beyond their training rows."""
    added = 0.0
    for series, own in effects:
        error = np.zeros(len(drawn_at))
        for delay, gain in own:
            error += gain * _excess(series.variance_as_known(drawn_at, delay), series.variance(drawn_at - delay))
        added += float(np.mean(error**2))
    return added


def _excess(variance: Floats, known: Floats) -> Floats:
    """As a standard deviation."""
    return np.sqrt(np.maximum(variance - known, 0))

"""What the analyser adds to the estimate at some moments.

It follows from the fit and the readings alone. So a new fit is compared afresh with the recent results, and no assay
is counted twice; and a restart gives the same correction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from softsensor.core.analyser.model_error import find_model_error
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.analyser_log import AnalyserResults, recent_span
from softsensor.numerics.types import Bools, Floats, Ints

# In recent spans. The model's error is taken to fade over this time. Half or twice as long is nearly as good.
_FADE_TIME = 2.0
# An analyser is called suspect when a fault is the likelier explanation of its newest result, by this much.
_SUSPECT_CHANCE = 0.9


class AnalyserState(NamedTuple):
    """At one moment."""

    correction: float  # in product units
    is_valid: bool
    is_silent: bool  # it has given no recent result
    is_suspect: bool


@dataclass(frozen=True)
class Corrections:
    """For n moments."""

    states: Sequence[AnalyserState | None]  # None with no analyser
    size: Floats  # (n,), in product units
    result_at: Floats  # (n,), when the newest result that it rests on was known; 0 if there is none

    @classmethod
    def none(cls, moments: int) -> "Corrections":
        return cls([None] * moments, np.zeros(moments), np.zeros(moments))


def find_corrections(
    settings: SensorSettings,
    fitted: Fitted,
    results: AnalyserResults,
    estimates: Floats,
    times: Floats,
    is_valid: Bools,
) -> Corrections:
    """`estimates` are the fit's at the time of each result's sample, and NaN where it has none to trust."""
    span = recent_span(settings)
    size = np.zeros(len(times))
    result_at = np.zeros(len(times))
    is_suspect = np.zeros(len(times), dtype=bool)
    if fitted.fit and (calibration := fitted.calibration):
        usable = results[np.isfinite(estimates)]
        misses = usable.values - calibration.bias - estimates[np.isfinite(estimates)]
        newest = _newest_recent(usable, times, span)
        for place in np.unique(newest[newest >= 0]).tolist():
            recent = slice(usable.known_at.searchsorted(usable.known_at[place] - span), place + 1)
            error = find_model_error(usable.sampled_at[recent], misses[recent], calibration, _FADE_TIME * span)
            rows = newest == place
            size[rows] = error.size * np.exp((usable.sampled_at[place] - times[rows]) / (_FADE_TIME * span))
            result_at[rows] = usable.known_at[place]
            is_suspect[rows] = error.fault_chance > _SUSPECT_CHANCE
        # A fault that creeps in looks like the model's error. This bounds the harm that it can do.
        size = size.clip(-fitted.fit.usual_half_width, fitted.fit.usual_half_width)
    is_silent = _newest_recent(results, times, span) < 0
    states = list(map(AnalyserState, size.tolist(), is_valid.tolist(), is_silent.tolist(), is_suspect.tolist()))
    return Corrections(states, size, result_at)


def _newest_recent(results: AnalyserResults, times: Floats, span: float) -> Ints:
    """The place of the newest result that was known at each time; -1 if there is none within `span`."""
    places = results.known_at.searchsorted(times, side="right") - 1
    known_at = np.append(results.known_at, -np.inf)[places]
    return np.where(times - known_at <= span, places, -1)

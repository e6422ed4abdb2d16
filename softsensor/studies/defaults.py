"""Settings for a plant that has no config yet."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from softsensor.core.records import LabResult
from softsensor.core.times import exact_duration
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.types import Floats

FIRST_MODEL = 15
_ASSAYS_PER_RETUNE = 20
# Seconds, minutes, hours and days, each with the most of them that a person would write.
_UNITS = ((1.0, 1000), (60.0, 1000), (3600.0, 100), (86400.0, inf))


def derive(stamps: Sequence[Floats], results: Sequence[LabResult]) -> dict[str, Any]:
    """Keys of a sensor's table, from each tag's times. Only data from before the first model is used.

    A step of the window is one sample, or several where a window would span under half the time between assays.
    """
    start = min(times[0] for times in stamps if len(times))
    drawn_at = np.unique([result.drawn_at for result in results if result.drawn_at >= start])[:FIRST_MODEL]
    between_assays = _usual_gap(drawn_at)
    early = [times[: max(times.searchsorted(drawn_at[-1], side="right"), 2)] for times in stamps if len(times) > 1]
    # A tag that is stored only when it changes looks slower than it is, so the fastest one counts.
    period = min(map(_usual_gap, early), default=between_assays)
    step = period * max(round(between_assays / 2 / (WINDOW_STEPS * period)), 1)
    return {
        "sample_period": _readable(period),
        "lag_range": _readable(WINDOW_STEPS * step),
        "retune_every": _readable(_ASSAYS_PER_RETUNE * between_assays),
        "min_assays": FIRST_MODEL,
    }


def _readable(seconds: float) -> str:
    """Three digits at most, in a unit that suits them."""
    unit = next(unit for unit, most in _UNITS if seconds / unit < most)
    count = seconds / unit
    return exact_duration(unit * (round(count, 2) if seconds < 10 else round(count)))


def _usual_gap(times: Floats) -> float:
    gap = float(np.median(np.diff(times)))
    return round(gap) if gap >= 10 else max(round(gap, 2), 0.01)

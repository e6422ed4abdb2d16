"""Settings for a plant that has no config yet."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from softsensor.core.records import LabResult
from softsensor.core.times import exact_duration
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.types import Floats

_FIRST_MODEL = 15
_ASSAYS_PER_RETUNE = 20


def derive(stamps: Sequence[Floats], results: Sequence[LabResult]) -> dict[str, Any]:
    """Keys of a sensor's table, from each tag's times. Only data from before the first model is used.

    A step of the window is one sample, or several where a window would span under half the time between assays.
    """
    start = min(times[0] for times in stamps if len(times))
    drawn_at = np.unique([result.drawn_at for result in results if result.drawn_at >= start])[:_FIRST_MODEL]
    between_assays = _usual_gap(drawn_at)
    early = [times[: max(times.searchsorted(drawn_at[-1], side="right"), 2)] for times in stamps if len(times) > 1]
    # A tag that is stored only when it changes looks slower than it is, so the fastest one counts.
    period = min(map(_usual_gap, early), default=between_assays)
    step = period * max(round(between_assays / 2 / (WINDOW_STEPS * period)), 1)
    return {
        "sample_period": exact_duration(period),
        "lag_range": exact_duration(WINDOW_STEPS * step),
        "retune_every": exact_duration(_ASSAYS_PER_RETUNE * between_assays),
        "min_assays": _FIRST_MODEL,
    }


def _usual_gap(times: Floats) -> float:
    gap = float(np.median(np.diff(times)))
    return round(gap) if gap >= 10 else max(round(gap, 2), 0.01)

"""Settings for a plant that has no config yet."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from softsensor.core.model import WINDOW_STEPS
from softsensor.core.records import LabResult
from softsensor.core.times import exact_duration
from softsensor.numerics.types import Floats

_FIRST_MODEL = 15
_ASSAYS_PER_RETUNE = 20


def derive(times: Floats, results: Sequence[LabResult]) -> dict[str, Any]:
    """Keys of a sensor's table. Only data from before the first model is used, so that nothing looks ahead."""
    drawn_at = np.array([result.drawn_at for result in results if result.drawn_at >= times[0]][:_FIRST_MODEL])
    period = _usual_gap(times[: max(np.searchsorted(times, drawn_at[-1], side="right"), 2)])
    return {
        "sample_period": exact_duration(period),
        "lag_range": exact_duration(WINDOW_STEPS * period),
        "retune_every": exact_duration(_ASSAYS_PER_RETUNE * _usual_gap(drawn_at)),
        "min_assays": _FIRST_MODEL,
    }


def _usual_gap(times: Floats) -> float:
    gap = float(np.median(np.diff(times)))
    return round(gap) if gap >= 1 else max(round(gap, 2), 0.01)

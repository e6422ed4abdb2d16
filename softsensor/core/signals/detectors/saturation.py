"""Notices a reading that is clipped at the end of its instrument's range.

A tag that stays there is frozen. This finds one that comes and goes, and so never stays flat for long.
"""

import numpy as np

from softsensor.numerics.types import Bools, Floats

ROWS_LOOKED_AT = 30
# So many of those rows must have exactly the highest, or the lowest, value among them.
_ROWS_AT_THE_LIMIT = 8


def find_saturation(recent: Floats, values: Floats, candidates: Bools) -> Bools:
    """`values` (n, inputs) follow the rows `recent` (ROWS_LOOKED_AT, inputs). Only the `candidates` are judged."""
    saturated = np.zeros(values.shape, dtype=bool)
    rows, tags = np.nonzero(candidates)
    if len(rows):
        trails = np.concatenate([recent, values])[rows[:, None] + np.arange(1, ROWS_LOOKED_AT + 1), tags[:, None]]
        present = trails[:, -1:]
        at_value = trails == present
        is_extreme = ~(trails > present).any(axis=1) | ~(trails < present).any(axis=1)
        # A gap in the readings does not show that the tag had left the value.
        is_elsewhere = np.isfinite(trails) & ~at_value
        comes_back = (is_elsewhere & np.logical_or.accumulate(at_value, axis=1)).any(axis=1)
        saturated[rows, tags] = is_extreme & comes_back & (at_value.sum(axis=1) >= _ROWS_AT_THE_LIMIT)
    return saturated

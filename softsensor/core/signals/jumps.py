"""Notices a reading that steps further than its tag ever does, as one does when an instrument shifts.

Assays alone need many rounds to prove a shift of about twice their own error. The tag shows it in two samples.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from softsensor.core.records import ModelRecord, PlantEvent
from softsensor.core.signals.readings import with_nulls
from softsensor.numerics.types import Floats

# The limit is a multiple of the third-largest step, so that two real shifts do not teach it.
_STEPS_KEPT = 3
_MARGIN = 1.5
_ROWS_TO_LEARN = 1000
_JUMPS_KEPT = 200


class Jump(NamedTuple):
    at: float
    input: str
    size: float


class Suspect(NamedTuple):
    """A jump that matters to the estimate. The plant may really have moved, or only the instrument."""

    at: float  # by when the estimate has followed it
    input: str
    effect: float  # on the estimate


class Jumps:
    def __init__(self, inputs: tuple[str, ...]) -> None:
        self._inputs = inputs
        self._recent = np.full((3, 1 + len(inputs)), np.nan)  # the time, then the values
        self._largest = np.zeros((len(inputs), _STEPS_KEPT))
        self._rows = 0
        self.found: list[Jump] = []

    def find(self, times: Floats, values: Floats) -> None:
        """Takes the next rows, with NaN where a reading is not usable."""
        rows = np.concatenate([self._recent, np.concatenate([times[:, None], values], axis=1)])
        low, high = np.minimum(rows[:-1, 1:], rows[1:, 1:]), np.maximum(rows[:-1, 1:], rows[1:, 1:])
        # Two readings clear of the two before them: a spike is no step.
        steps = np.maximum(low[2:] - high[:-2], low[:-2] - high[2:])
        for row, tag in zip(*np.nonzero(steps > self._largest[:, 0]), strict=True):
            (first, second, third), largest, size = rows[row : row + 3, 0], self._largest[tag], steps[row, tag]
            # Across a gap in the rows, the plant has had time to move.
            if size > largest[0] and third - second <= 2 * (second - first):
                if self._rows + row >= _ROWS_TO_LEARN and size > _MARGIN * largest[0] > 0:
                    rise = float(rows[row + 2 : row + 4, 1 + tag].mean() - rows[row : row + 2, 1 + tag].mean())
                    self.found = [*self.found, Jump(float(third), self._inputs[tag], rise)][-_JUMPS_KEPT:]
                largest[0] = size
                largest.sort()
        self._recent, self._rows = rows[-3:].copy(), self._rows + len(times)

    def snapshot(self) -> dict[str, Any]:
        times, *values = with_nulls(self._recent.T)
        inputs = dict(zip(self._inputs, map(list, zip(values, self._largest.tolist(), strict=True)), strict=True))
        return {"times": times, "inputs": inputs, "rows": self._rows, "found": list(map(list, self.found))}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._recent[:, 0] = snapshot["times"]
        for tag, name in enumerate(self._inputs):
            if name in snapshot["inputs"]:
                self._recent[:, 1 + tag], self._largest[tag] = snapshot["inputs"][name]
        self._rows, self.found = snapshot["rows"], [Jump(*jump) for jump in snapshot["found"]]

    def learn_from(self, other: "Jumps") -> None:
        self._largest, self._rows = np.maximum(self._largest, other._largest), max(self._rows, other._rows)
        self.found = sorted({*self.found, *other.found})[-_JUMPS_KEPT:]


def suspects(
    jumps: Iterable[Jump], model: ModelRecord, stops: Sequence[float], events: Sequence[PlantEvent], near: float
) -> list[Suspect]:
    """The jumps that move the estimate by well over its usual error, and that nothing within `near` explains."""
    found = []
    for at, name, size in jumps:
        tag = model.responses.get(name)
        if tag and abs(tag.gain * size) > _MARGIN * (model.error or np.inf):
            declared = [time for event in events if event.input == name for time in (event.start, event.end) if time]
            # A stop is known by its end, which may be a day after the flows began to fall.
            is_in_stop = any(-near <= stop - at <= 86400 for stop in stops)
            if not is_in_stop and not any(abs(time - at) <= near for time in declared):
                found.append(Suspect(at + tag.dead_time + tag.lag, name, tag.gain * size))
    return found


def confirmed(suspected: Iterable[Suspect], drawn_at: Floats, errors: Floats) -> list[float]:
    """The times of those that the product did not follow: the next assay missed its estimate by about the effect."""
    times = []
    for at, _, effect in suspected:
        later = np.flatnonzero(drawn_at >= at)
        if len(later) and 0.5 < -errors[later[drawn_at[later].argmin()]] / effect < 2.5:
            times.append(at)
    return times

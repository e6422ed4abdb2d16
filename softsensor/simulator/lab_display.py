"""A lab system's two nodes, which show one result at a time and do not change together."""

import math
from collections import deque
from collections.abc import Iterable

from softsensor.core.records import LabResult
from softsensor.simulator.sources import report_time

DRAW_TIME_LAG = 3.0  # seconds for which a new value stands beside the old draw time


class LabDisplay:
    def __init__(self, hold: float) -> None:
        self.value = self.drawn_at = math.nan
        self._hold = hold
        self._lag = min(DRAW_TIME_LAG, hold / 4)
        self._queue: deque[tuple[float, LabResult]] = deque()  # each with the time at which it is shown
        self.free_at = -math.inf  # when all results so far have had their turn

    def advance(self, to: float, reported: Iterable[LabResult]) -> None:
        for result in reported:
            shown_at = max(report_time(result), self.free_at)
            self._queue.append((shown_at, result))
            self.free_at = shown_at + self._hold
        while self._queue and self._queue[0][0] <= to:
            shown_at, result = self._queue[0]
            self.value = result.value
            if to < shown_at + self._lag:
                break
            self.drawn_at = result.drawn_at
            self._queue.popleft()

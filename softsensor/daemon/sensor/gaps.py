"""The periods for which the server gave a sensor no readings. Its history may fill them."""

from collections import deque

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import history_span, window_step
from softsensor.core.times import LONG_GAP

_GAPS_KEPT = 100


class Gaps:
    def __init__(self, read_until: float) -> None:
        self._read_until = read_until
        self._open: deque[tuple[float, float]] = deque(maxlen=_GAPS_KEPT)

    @property
    def last_read_at(self) -> float:
        """When the server last gave readings; 0 if it never has."""
        return self._read_until

    @property
    def whole_until(self) -> float:
        """The start of the first gap, so that a restart finds the gaps again."""
        return self._open[0][0] if self._open else self._read_until

    @property
    def oldest(self) -> tuple[float, float] | None:
        return self._open[0] if self._open else None

    def close(self, gap: tuple[float, float]) -> None:
        if gap in self._open:
            self._open.remove(gap)

    def note_reading(self, at: float, settings: SensorSettings) -> None:
        start = self._read_until or at - history_span(settings)
        # A window can do without half of a step.
        if at - start > max(LONG_GAP * settings.sample_period, window_step(settings) / 2):
            self._open.append((start, at))
        self._read_until = at

"""When the next retune takes its turn."""

from collections.abc import Callable
from math import inf

_FIRST_RETRY = 30.0
_LONGEST_RETRY = 3600.0


class RetuneSchedule:
    """The schedule counts from the start of the last retune that came to an end, so a missed one is still due."""

    def __init__(self, next_after: Callable[[float], float], last_retune_at: float | None) -> None:
        self._next_after = next_after
        self._last_retune_at = last_retune_at
        self.now = -inf
        self._retry_at = -inf
        self._is_running = False
        self.due_at = inf
        self.failures = 0  # in a row

    def start(self, at: float) -> bool:
        """Returns whether the count starts now: for a new sensor, or one whose clock was ahead."""
        self.now = at
        last = self._last_retune_at
        # A simulator's time is 0 until it has answered.
        is_new = last is None or 0 < at < last
        self.due_at = self._next_after(at if last is None or is_new else last)
        return is_new

    def advance_to(self, at: float) -> None:
        self.now = at

    def next_turn_at(self, is_urgent: bool) -> float:
        if self._is_running:
            return inf
        return self._retry_at if is_urgent else max(self.due_at, self._retry_at)

    def is_due(self, is_urgent: bool) -> bool:
        return self.now >= self.next_turn_at(is_urgent)

    def begin(self) -> None:
        self._is_running = True

    def finish(self, started_at: float) -> None:
        self._is_running = False
        self._retry_at = -inf
        self.due_at = self._next_after(started_at)
        self.failures = 0

    def abandon(self) -> None:
        """The retune stays due."""
        self._is_running = False

    def fail(self, at: float) -> None:
        """The pause before the next try doubles with each failure."""
        self._is_running = False
        self._retry_at = at + min(_FIRST_RETRY * 2 ** min(self.failures, 10), _LONGEST_RETRY)
        self.failures += 1

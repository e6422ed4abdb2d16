"""Lasting faults, for the status, the page and the log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from softsensor.core.records import Prediction, Status
from softsensor.errors import UserError

log = logging.getLogger(__name__)

_LINES_AT_ONCE, _THEN_EVERY = 10, 120.0


class Problems(dict[str, str]):
    """Each fault in words, by what it concerns. It is logged when it appears."""

    def __init__(self, owner: str = "") -> None:
        super().__init__()
        self._prefix = f"{owner}: " if owner else ""

    def note(self, key: str, problem: str) -> None:
        """An empty problem clears it."""
        if not problem:
            self.pop(key, None)
        elif self.get(key) != problem:
            self[key] = problem
            log.warning("%s%s", self._prefix, problem)

    @contextmanager
    def guard(self, key: str, what: str) -> Iterator[None]:
        """Turns a failure of background work into a problem, and its success into the end of that problem."""
        try:
            yield
        except (UserError, OSError) as error:
            self.note(key, f"{what}: {error}")
        except Exception:
            log.exception("%s%s", self._prefix, what)
            self[key] = f"{what}; see the daemon's log"
        else:
            self.note(key, "")


class StatusLog:
    """Logs a sensor's changes of status. A flicker is thinned out, but the last line always comes to be true."""

    def __init__(self, sensor: str) -> None:
        self._sensor = sensor
        self._said: str | None = None
        self._owed_until = 0.0  # when the lines so far are paid off

    def note(self, prediction: Prediction, now: float) -> None:
        if prediction.reason != self._said and self._owed_until - now <= (_LINES_AT_ONCE - 1) * _THEN_EVERY:
            self._said, self._owed_until = prediction.reason, max(self._owed_until, now) + _THEN_EVERY
            level = logging.WARNING if prediction.status is Status.BAD else logging.INFO
            reason = prediction.reason and f": {prediction.reason}"
            log.log(level, "%s is %s%s", self._sensor, prediction.status, reason, extra={"may_repeat": True})

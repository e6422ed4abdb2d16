"""Lasting faults in words, for the status, the page and the log. They are for people: no decision rests on them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from softsensor.core.records import Prediction, Status
from softsensor.errors import UserError

log = logging.getLogger(__name__)

# A status that flickers may log this many lines at once, and then one in each period.
_LINES_AT_ONCE = 10
_SECONDS_PER_LINE = 120.0


@dataclass
class Attempt:
    """How the work inside `Problems.guard` went."""

    failure: str = ""


class Problems:
    """Each fault is kept under a key for what it concerns, and is logged when it appears."""

    def __init__(self, owner: str = "") -> None:
        self._prefix = f"{owner}: " if owner else ""
        self._by_key: dict[str, str] = {}

    @property
    def messages(self) -> list[str]:
        return list(self._by_key.values())

    def note(self, key: str, problem: str) -> None:
        """An empty problem clears it."""
        if not problem:
            self._by_key.pop(key, None)
        elif self._by_key.get(key) != problem:
            self._by_key[key] = problem
            log.warning("%s%s", self._prefix, problem)

    @contextmanager
    def guard(self, key: str, what: str) -> Iterator[Attempt]:
        """Turns a failure of background work into a problem, and its success into the end of that problem."""
        attempt = Attempt()
        try:
            yield attempt
        except (UserError, OSError) as error:
            attempt.failure = f"{what}: {error}"
            self.note(key, attempt.failure)
        except Exception:
            log.exception("%s%s", self._prefix, what)
            attempt.failure = self._by_key[key] = f"{what}; see the daemon's log"
        else:
            self.note(key, "")


class StatusLog:
    """Logs a sensor's changes of status. A flicker is thinned out, but the status that lasts is always logged."""

    def __init__(self, sensor: str) -> None:
        self._sensor = sensor
        self._logged_reason: str | None = None
        self._quiet_at = 0.0  # when the lines so far no longer count against the limit

    def note(self, prediction: Prediction, now: float) -> None:
        is_over_limit = self._quiet_at - now > (_LINES_AT_ONCE - 1) * _SECONDS_PER_LINE
        if prediction.reason == self._logged_reason or is_over_limit:
            return
        self._logged_reason = prediction.reason
        self._quiet_at = max(self._quiet_at, now) + _SECONDS_PER_LINE
        level = logging.WARNING if prediction.status is Status.BAD else logging.INFO
        reason = f": {prediction.reason}" if prediction.reason else ""
        log.log(level, "%s is %s%s", self._sensor, prediction.status, reason, extra={"may_repeat": True})

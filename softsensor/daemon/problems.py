"""Lasting faults, for the status, the page and the log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from softsensor.errors import UserError

log = logging.getLogger(__name__)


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
        except UserError as error:
            self.note(key, f"{what}: {error}")
        except Exception:
            log.exception("%s%s", self._prefix, what)
            self[key] = f"{what}; see the daemon's log"
        else:
            self.note(key, "")

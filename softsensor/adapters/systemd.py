"""systemd's notify protocol, and logs that suit its journal."""

import logging
import os
import socket
import sys
import time
from contextlib import suppress

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3, logging.CRITICAL: 2}
_QUIET_FOR = 600.0
_MESSAGES_REMEMBERED = 5000


def notify(*assignments: str) -> None:
    """Does nothing outside systemd, and never blocks."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel, suppress(OSError):
            channel.sendto("\n".join(assignments).encode(), "\0" + address[1:] if address[0] == "@" else address)


class SayOnce(logging.Filter):
    """Lets the same message through once in ten minutes, so that a lasting or flickering fault does not flood."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if getattr(record, "may_repeat", False):  # its sender limits it
            return True
        message, now = record.getMessage(), time.monotonic()
        if now - self._said.get(message, -_QUIET_FOR) < _QUIET_FOR:
            return False
        self._said.pop(message, None)
        self._said[message] = now
        if len(self._said) > _MESSAGES_REMEMBERED:
            del self._said[next(iter(self._said))]
        return True


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(
            f"<{_PRIORITIES.get(record.levelno, 6)}>{line}" for line in super().format(record).splitlines()
        )


def start_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(SayOnce())
    # The journal stamps each line itself, and reads its priority from a prefix.
    in_journal = "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty()
    handler.setFormatter(
        _JournalFormatter() if in_journal else logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("softsensor").setLevel(logging.INFO)

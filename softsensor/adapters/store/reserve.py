"""Disk space kept aside, so that records can still be written when something else fills the disk."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

NAME = "reserve"
_BYTES = 16_000_000
_ONE_COMMIT = 500_000


def hold(folder: Path) -> None:
    with suppress(OSError), open(os.open(folder / NAME, os.O_CREAT | os.O_WRONLY, 0o600), "wb") as file:
        if shutil.disk_usage(folder).free > 2 * _BYTES:
            os.posix_fallocate(file.fileno(), 0, _BYTES)


def refill(folder: Path) -> None:
    if (folder / NAME).exists():
        hold(folder)


def draw(folder: Path) -> None:
    """Frees only what one commit needs, since whatever filled the disk will take the rest."""
    with suppress(OSError):
        short = _ONE_COMMIT - shutil.disk_usage(folder).free
        if short > 0:
            os.truncate(folder / NAME, max(0, (folder / NAME).stat().st_size - short))

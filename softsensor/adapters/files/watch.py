"""Finds the lab files in a folder that are new or changed, once their writer has finished."""

import re
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from softsensor.adapters.files.columns import candidates
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.reading import AssayFiles, read_assays
from softsensor.errors import UserError

_ZIPPED = (".xlsx", ".xlsm", ".xlsb", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".xls", *_ZIPPED)
QUIET_SECONDS = 60.0  # a file that has not changed for this long is finished

Version = tuple[int, int, int, int]
Answer = tuple[Path, AssayFiles | UserError]


@dataclass
class _Watched:
    version: Version
    since: float
    unread_since: float
    given: object = None  # what was last said about this version
    done: bool = False


def _version(path: Path) -> Version:
    """The change time and inode show a rewrite that kept both size and modification time."""
    stat = path.stat()
    return stat.st_mtime_ns, stat.st_size, stat.st_ctime_ns, stat.st_ino


def _looks_cut_off(path: Path) -> bool:
    """A writer that died leaves a last line with fewer cells, or a shorter last cell, than any line before it."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 8192))
        *before, last = re.split(rb"\r\n?|\n", file.read().replace(b"\0", b""))
    separator = next((mark for mark in (b"\t", b";", b"|") if any(mark in line for line in before)), b",")
    *whole, tail = [
        (line.count(separator), len(line.rpartition(separator)[2].strip(b" -+")))
        for line in (*(line for line in before[1:] if separator in line and re.search(rb"\d", line)), last)
    ]
    return bool(last.strip() and whole) and tail < min(whole)


class WatchFolder:
    def __init__(
        self,
        folder: Path,
        options: ReadOptions,
        column: str = "",
        hint: str = "",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._folder, self._options, self._column, self._hint, self._clock = folder, options, column, hint, clock
        self._files: dict[Path, _Watched] = {}
        self._unreachable = False
        self._expected = column  # or else the first result that a file names

    def poll(self) -> list[Answer]:
        """Every result of each file that has changed and then stood still since the last poll, oldest file first."""
        try:
            versions = self._versions()
        except OSError as error:
            known, self._unreachable = self._unreachable, True
            fault = UserError(f"cannot list {self._folder}: {error.strerror}; check that it exists and is mounted")
            return [] if known else [(self._folder, fault)]
        self._unreachable = False
        before, self._files, now = self._files, {}, self._clock()
        answers: list[Answer] = []
        for path in sorted(versions, key=lambda path: (versions[path][0], path)):
            watched = before.get(path)
            if watched is None or watched.version != versions[path]:
                unread_since = now if watched is None or watched.given is not None else watched.unread_since
                watched = _Watched(versions[path], now, unread_since)
                # Whole lines of a text file are safe to read, so one that never stands still is not left for ever.
                due = now - unread_since >= QUIET_SECONDS
            else:
                due = not watched.done
            if due and (answer := self._read(path, watched)):
                answers.append((path, answer))
            self._files[path] = watched
        return answers

    def _versions(self) -> dict[Path, Version]:
        versions = {}
        for path in self._folder.iterdir():
            # Excel and LibreOffice keep lock files beside an open one, and copying tools use hidden ones.
            if path.suffix.lower() in SUFFIXES and not path.name.startswith(("~", ".")) and path.is_file():
                with suppress(FileNotFoundError):
                    versions[path] = _version(path)
        return versions

    def _read(self, path: Path, watched: _Watched) -> AssayFiles | UserError | None:
        quiet = self._clock() - watched.since >= QUIET_SECONDS
        if watched.given is not None and not quiet:
            return None
        answer: AssayFiles | UserError
        try:
            if not quiet and path.suffix.lower() in _ZIPPED and not zipfile.is_zipfile(path):
                return None  # its index is written last
            growing = not quiet or _looks_cut_off(path)
            answer = read_assays([path], self._options, self._column, self._hint, growing=growing)
            # Nobody looks at what comes this way, and a lab may drop its other analyses in the same folder.
            self._expected = self._expected or answer.column
            if answer.column and not candidates(self._expected, [answer.column]):
                cause = f"{path.name}: has {answer.column!r}, not {self._expected!r}"
                answer = UserError(f"{cause}; move the file, or set lab_files.column to the right result")
        except UserError as error:
            answer = error
        except Exception as error:  # one odd file must not hold up the others
            answer = UserError(f"{path.name}: cannot be read ({error!r}); save it again as CSV")
        try:
            if _version(path) != watched.version:
                return None
        except OSError:
            return None
        # A file that fails is tried once more when it is quiet, as its writer may have had it locked.
        gist = str(answer) if isinstance(answer, UserError) else hash(tuple(answer.results))
        is_news, watched.given, watched.done = gist != watched.given, gist, quiet
        return answer if is_news else None

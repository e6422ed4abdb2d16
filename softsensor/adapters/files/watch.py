"""Finds the lab files in a folder that are new or changed, once their writer has finished."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from softsensor.adapters.files.ambiguity import AmbiguousFile
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.reading import AssayFiles, read_assays_apart
from softsensor.errors import UserError

_ZIPPED = (".xlsx", ".xlsm", ".xlsb", ".ods")
_TEXT = (".csv", ".tsv", ".txt")
SUFFIXES = (*_TEXT, *_ZIPPED, ".xls", ".parquet")
_WHOLE_PART = re.compile(rb'[ "+-]*(\d{1,15})(?:[.,]\d*)?"?')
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


def _has_its_index(path: Path) -> bool:
    """Workbooks and Parquet files end with an index, so one that lacks it is still being written."""
    endings = dict.fromkeys(_ZIPPED, b"PK\x05\x06") | {".parquet": b"PAR1"}
    with path.open("rb") as file:
        file.seek(max(4, path.stat().st_size - 1024))
        return endings.get(path.suffix.lower(), b"") in file.read(1024)


def _looks_cut_off(path: Path) -> bool:
    """Whether a last line with no line end shows that its writer died. `248` after `247.6` does not, and `24` does."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 8192))
        *lines, last = re.split(rb"\r\n?|\n", file.read().replace(b"\0", b""))
    separator = next((mark for mark in (b"\t", b";", b"|") if any(mark in line for line in lines)), b",")
    rows = [line.split(separator) for line in lines[1:] if separator in line and re.search(rb"\d", line)]
    if not rows or not last.strip() or path.suffix.lower() not in _TEXT:
        return False
    cells = last.split(separator)
    if len(cells) < min(map(len, rows)):
        return True
    end, ends = cells[-1], [row[-1] for row in rows]
    if all(b":" in time for time in ends):
        return len(end) < min(map(len, ends))
    sizes = [float(size[1]) for cell in ends if (size := _WHOLE_PART.fullmatch(cell))]
    size = _WHOLE_PART.fullmatch(end)
    # A number that lost a whole digit is about a tenth of its neighbours.
    return bool(size and sizes and (end.endswith((b".", b",")) or 5 * float(size[1]) < min(sizes)))


def _with_config_key(error: AmbiguousFile) -> UserError:
    values = [str(value).lower() if isinstance(value, bool) else repr(value) for _, value in error.choices[:20]]
    return UserError(f"{error} Set lab_files.{error.setting} to {' or '.join(values)}, or move the file")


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
            if due:
                answers += [(path, answer) for answer in self._news(path, watched)]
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

    def _news(self, path: Path, watched: _Watched) -> list[AssayFiles | UserError]:
        """A file is read once more when it is quiet, as its last line counts only then, and a lock may have gone."""
        quiet = self._clock() - watched.since >= QUIET_SECONDS
        if watched.given is not None and not quiet:
            return []
        try:
            if not quiet and not _has_its_index(path):
                return []
            is_cut_off = quiet and _looks_cut_off(path)
        except OSError:
            is_cut_off = False  # The reader will say why the file cannot be opened.
        answer = self._read(path, growing=is_cut_off or not quiet)
        try:
            if _version(path) != watched.version:
                return []
        except OSError:
            return []
        gist = str(answer) if isinstance(answer, UserError) else hash(tuple(answer.results))
        news = [] if gist == watched.given else [answer]
        watched.given = gist
        watched.done = quiet
        if is_cut_off and not isinstance(answer, UserError):
            news.append(UserError(f"{path.name}: its last line looks cut off, and is not read; end it with a new line"))
        return news

    def _read(self, path: Path, growing: bool) -> AssayFiles | UserError:
        try:
            return read_assays_apart([path], self._options, self._column, self._hint, growing=growing)
        except AmbiguousFile as error:
            return _with_config_key(error)
        except UserError as error:
            return error

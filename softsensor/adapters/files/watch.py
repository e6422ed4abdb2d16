"""Finds the lab files in a folder that are new or changed, once their writer has finished."""

from pathlib import Path

from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.reading import AssayFiles, read_assays
from softsensor.errors import UserError


class WatchFolder:
    def __init__(self, folder: Path, options: ReadOptions, column: str = "", hint: str = "") -> None:
        self._folder, self._options, self._column, self._hint = folder, options, column, hint
        self._seen: dict[Path, tuple[int, int]] = {}
        self._given: dict[Path, tuple[int, int]] = {}

    def poll(self) -> list[tuple[Path, AssayFiles | UserError]]:
        now = {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in self._folder.glob("*.csv")}
        settled = [path for path, stamp in now.items() if self._seen.get(path) == stamp != self._given.get(path)]
        self._seen = now
        self._given |= {path: now[path] for path in settled}
        return [(path, read_assays([path], self._options, self._column, self._hint)) for path in settled]

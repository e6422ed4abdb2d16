"""Lab results from the files in a watch folder."""

import asyncio
from contextlib import suppress
from pathlib import Path

from softsensor.adapters.files import AssayFiles, WatchFolder
from softsensor.adapters.store.lab.batches import LabFile
from softsensor.config import Config
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources.source import Source, refusals_in_words
from softsensor.errors import UserError

POLL_EVERY = 2.0


def source(runner: SensorRunner, config: Config, analysis: str) -> Source | None:
    path = runner.settings.analyses[analysis].lab_files.folder
    if path is None:
        return None
    return Source(_Folder(runner, config, analysis, path).poll, POLL_EVERY, "the lab's folder could not be read")


class _Folder:
    def __init__(self, runner: SensorRunner, config: Config, analysis: str, path: Path) -> None:
        self._runner = runner
        self._analysis = analysis
        self._column = runner.settings.lab_column(analysis)
        self._watch = WatchFolder(path, config.lab_options(runner.name, analysis), self._column, runner.name)
        # The watch gives each version of a file once, so it waits here until it is stored.
        self._unstored: list[tuple[Path, AssayFiles | UserError]] = []
        self._given: set[Path] = set()

    async def poll(self) -> None:
        self._unstored = self._unstored or await asyncio.to_thread(self._watch.poll)
        while self._unstored:
            path, found = self._unstored[0]
            self._given.add(path)
            self._note(path, str(found) if isinstance(found, UserError) else await self._take(path, found))
            del self._unstored[0]
        gone = await asyncio.to_thread(lambda: [path for path in self._given if not path.exists()])
        for path in gone:
            self._given.remove(path)
            self._note(path, "")
        await actions.note_held_files(self._runner, self._analysis)

    def _note(self, path: Path, problem: str) -> None:
        actions.note_problem(self._runner, f"file {path}", problem, self._analysis)

    async def _take(self, path: Path, found: AssayFiles) -> str:
        """Returns the file's problem, if it has one."""
        runner = self._runner
        saved_at = await asyncio.to_thread(_saved_at, path)
        file = LabFile("folder", _printable(path.name), found.results, found.column, self._column, saved_at)
        intake = await actions.change_record(
            runner, lambda lab: lab.files.take(file, runner.entry("folder")), self._analysis
        )
        return refusals_in_words(file.name, intake.receipts)


def _saved_at(path: Path) -> float | None:
    with suppress(OSError):
        return path.stat().st_mtime
    return None


def _printable(name: str) -> str:
    """A name from a share in another encoding cannot be stored as it is."""
    return "".join(character if character.isprintable() else "?" for character in name)

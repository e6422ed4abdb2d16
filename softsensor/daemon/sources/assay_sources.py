"""Brings in assays from OPC UA nodes, a watch folder and InfluxDB."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from softsensor.adapters.files import WatchFolder
from softsensor.config import Config
from softsensor.core.records import LabResult
from softsensor.core.times import iso
from softsensor.daemon.sampling.link import Link
from softsensor.daemon.sensor.actions import take_results
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import UserError

_FOLDER_EVERY = 2.0


async def _take(runner: SensorRunner, results: Sequence[LabResult], source: str, key: str, where: str) -> None:
    receipts = await take_results(runner, results, source, runner.entry(source))
    refused = [receipt for receipt in receipts if receipt.kind == "refused"]
    if refused:
        result, reason = refused[-1].result, refused[-1].reason
        more = f" (and {len(refused) - 1} before it)" if len(refused) > 1 else ""
        runner.problems.note(key, f"{where}: the assay drawn {iso(result.drawn_at)} was refused{more}: {reason}")
    else:
        runner.problems.note(key, "")


def _sample(result: LabResult) -> tuple[float, str]:
    return result.drawn_at, result.sample_id.casefold()


async def take_node_results(link: Link) -> None:
    """Results stay on the link until they are stored."""
    with link.runner.problems.guard("assay nodes", "an assay from OPC UA could not be stored"):
        while link.results:
            await _take(link.runner, link.results[:1], "opcua", "refused opcua", "OPC UA")
            del link.results[0]


class PolledAssays:
    """One sensor's folder and InfluxDB measurement."""

    def __init__(self, runner: SensorRunner, config: Config) -> None:
        self._runner, self._config = runner, config
        self._folder = self._new_watch()
        self._files_read: set[Path] = set()
        self._due = {"folder": 0.0, "influxdb": 0.0}

    def _new_watch(self) -> WatchFolder | None:
        name, files = self._runner.name, self._runner.settings.lab_files
        return WatchFolder(files.folder, self._config.lab_options(name), files.column, name) if files.folder else None

    def _is_due(self, source: str, every: float) -> bool:
        if is_due := time.monotonic() >= self._due[source]:
            self._due[source] = time.monotonic() + every
        return is_due

    async def poll(self) -> None:
        runner, measurement, server = self._runner, self._runner.settings.assay_influxdb, self._config.influxdb
        if self._folder and self._is_due("folder", _FOLDER_EVERY):
            with runner.problems.guard("folder", "the lab's folder could not be read"):
                await self._poll_folder(self._folder)
        if measurement and server and self._is_due("influxdb", measurement.poll_every):
            from softsensor.adapters.influx.reading import read_assays

            with runner.problems.guard("lab influxdb", "assays could not be read from InfluxDB"):
                results = await asyncio.to_thread(read_assays, server, measurement, runner.clock.now())
                await _take(runner, results, "influxdb", "refused influxdb", "InfluxDB")

    async def _poll_folder(self, folder: WatchFolder) -> None:
        runner = self._runner
        files = await asyncio.to_thread(folder.poll)
        # At each start the folder gives all its files again, and an old one must not undo a later one's correction.
        last_in = {_sample(r): path for path, read in files if not isinstance(read, UserError) for r in read.results}
        for path, read in files:
            key = f"file {path}"
            self._files_read.add(path)
            if isinstance(read, UserError):
                runner.problems.note(key, str(read))
                continue
            try:
                results = [result for result in read.results if last_in[_sample(result)] == path]
                await _take(runner, results, "folder", key, path.name)
            except Exception:
                # The folder gives each file once, so start again, or this file's results would be lost.
                self._folder = self._new_watch()
                raise
        gone = await asyncio.to_thread(lambda: [path for path in self._files_read if not path.exists()])
        for path in gone:
            self._files_read.remove(path)
            runner.problems.note(f"file {path}", "")

"""Polls each of a sensor's sources of lab results when it is due."""

import time
from collections.abc import Callable

from softsensor.config import Config
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources import folder, influxdb, sql
from softsensor.daemon.sources.source import Source

# Each gives None for an analysis that does not have that source. OPC UA nodes are read with the tags: see `nodes`.
SOURCES: dict[str, Callable[[SensorRunner, Config, str], Source | None]] = {
    "folder": folder.source,
    "influxdb": influxdb.source,
    "sql": sql.source,
}


class PolledAssays:
    def __init__(self, runner: SensorRunner, config: Config) -> None:
        self._problems = runner.problems
        self._sources = {
            (name, analysis): source
            for analysis in runner.settings.analyses
            for name, make in SOURCES.items()
            if (source := make(runner, config, analysis))
        }
        self._due_at = dict.fromkeys(self._sources, 0.0)

    async def poll(self) -> None:
        for (name, analysis), source in self._sources.items():
            if time.monotonic() >= self._due_at[name, analysis]:
                self._due_at[name, analysis] = time.monotonic() + source.every
                failure = f"{analysis}: {source.failure}" if analysis else source.failure
                with self._problems.guard(f"lab {name} {analysis}".strip(), failure):
                    await source.poll()

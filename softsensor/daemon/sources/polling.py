"""Polls each of a sensor's sources of lab results when it is due."""

import time
from collections.abc import Callable

from softsensor.config import Config
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources import folder, influxdb, sql
from softsensor.daemon.sources.source import Source

# Each gives None for a sensor that does not have that source. OPC UA nodes are read with the tags: see `nodes`.
SOURCES: dict[str, Callable[[SensorRunner, Config], Source | None]] = {
    "folder": folder.source,
    "influxdb": influxdb.source,
    "sql": sql.source,
}


class PolledAssays:
    def __init__(self, runner: SensorRunner, config: Config) -> None:
        self._problems = runner.problems
        self._sources = {name: source for name, make in SOURCES.items() if (source := make(runner, config))}
        self._due_at = dict.fromkeys(self._sources, 0.0)

    async def poll(self) -> None:
        for name, source in self._sources.items():
            if time.monotonic() >= self._due_at[name]:
                self._due_at[name] = time.monotonic() + source.every
                with self._problems.guard(f"lab {name}", source.failure):
                    await source.poll()

"""Lab results from an InfluxDB measurement."""

import asyncio

from softsensor.config import Config
from softsensor.daemon.sensor.actions import note_problem, take_results
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources.source import Source, refusals_in_words


def source(runner: SensorRunner, config: Config, analysis: str) -> Source | None:
    server, measurement = config.influxdb, runner.settings.analyses[analysis].assay_influxdb
    if server is None or measurement is None:
        return None

    async def poll() -> None:
        # A daemon with no InfluxDB does not carry its client.
        from softsensor.adapters.influx.reading import read_assays

        results = await asyncio.to_thread(read_assays, server, measurement, runner.clock.now())
        receipts = await take_results(
            runner, results, "influxdb", runner.entry("influxdb"), is_whole_list=True, analysis=analysis
        )
        note_problem(runner, "refused influxdb", refusals_in_words("InfluxDB", receipts), analysis)

    return Source(poll, measurement.poll_every, "assays could not be read from InfluxDB")

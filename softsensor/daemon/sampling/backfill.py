"""Fills a gap in the readings from the server's history, so that assays drawn in it still pair up."""

import asyncio
import logging
from collections.abc import Mapping

import numpy as np

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.input_history import server_history
from softsensor.core.signals.watch import InputWatch
from softsensor.core.times import iso
from softsensor.daemon.sensor.runner import SensorRunner

log = logging.getLogger(__name__)

LONGEST_BACKFILL = 7 * 86400.0


async def fill_gaps(runners: Mapping[str, SensorRunner], connection: PlantConnection) -> None:
    for runner in list(runners.values()):
        if (gap := runner.gaps.oldest) and connection.connected:
            with runner.problems.guard("backfill", "a gap could not be filled from the server's history"):
                try:
                    await _fill(runner, connection, *gap)
                finally:
                    # Only a lost connection is worth another try.
                    if connection.connected:
                        runner.gaps.close(gap)


async def _fill(runner: SensorRunner, connection: PlantConnection, start: float, end: float) -> None:
    start = max(start, end - LONGEST_BACKFILL)
    settings, repository = runner.settings, runner.repository
    readings, coverage = await server_history(connection, settings, start, end)
    if not np.isfinite(readings.values).any():
        log.info("%s: the server has no history to fill gaps from", runner.name)
        return
    screened = await asyncio.to_thread(InputWatch(settings).screen, readings)
    await asyncio.to_thread(repository.tags.add_history, screened)
    async with runner.lock:
        await asyncio.to_thread(runner.repository.pairing.pair_again, start, end, runner.engine.stale_after)
    await runner.reload_history()
    listed = ", ".join(f"{name} {words}" for name, words in coverage.items())
    log.info(
        "%s: filled the gap from %s to %s from the server's history: %s", runner.name, iso(start), iso(end), listed
    )

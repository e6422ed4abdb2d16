"""Fills a gap in the readings from the server's history, so that assays drawn in it still pair up."""

import asyncio
import logging
from collections.abc import Mapping

import numpy as np

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.history import history
from softsensor.core.history import window_step
from softsensor.core.readings import Readings, TagSeries
from softsensor.core.settings import SensorSettings
from softsensor.core.times import iso
from softsensor.core.watch import InputWatch, align
from softsensor.daemon.runner import SensorRunner

log = logging.getLogger(__name__)

LONGEST_BACKFILL = 7 * 86400.0
_ROWS_PER_STEP = 4


async def server_history(
    connection: PlantConnection, settings: SensorSettings, start: float, end: float
) -> tuple[Readings, dict[str, str]]:
    """The inputs on a regular grid inside the period, not yet screened, and each one's coverage in words."""
    found = await history(connection, [tag.node for tag in settings.inputs.values()], start, end)
    series = [TagSeries(found[tag.node].times, found[tag.node].values * tag.scale) for tag in settings.inputs.values()]
    # A server records changes only, and rows on a grid tell a steady value from a gap.
    period = max(settings.sample_period, window_step(settings) / _ROWS_PER_STEP)
    grid = period * np.arange(start // period + 1, np.ceil(end / period))
    coverage = {
        name: f"{found[tag.node].coverage:.0%} covered" + (found[tag.node].problem and f" ({found[tag.node].problem})")
        for name, tag in settings.inputs.items()
    }
    return align(series, grid), coverage


async def fill_gaps(runners: Mapping[str, SensorRunner], connection: PlantConnection) -> None:
    for runner in list(runners.values()):
        if runner.gaps and connection.connected:
            with runner.problems.guard("backfill", "a gap could not be filled from the server's history"):
                try:
                    await _fill(runner, connection, *runner.gaps[0])
                finally:
                    # Only a lost connection is worth another try.
                    if connection.connected:
                        del runner.gaps[0]


async def _fill(runner: SensorRunner, connection: PlantConnection, start: float, end: float) -> None:
    start, books = max(start, end - LONGEST_BACKFILL), runner.books
    readings, coverage = await server_history(connection, books.settings, start, end)
    if not np.isfinite(readings.values).any():
        log.info("%s: the server has no history to fill gaps from", runner.name)
        return
    screened = await asyncio.to_thread(InputWatch(books.settings).screen, readings)
    await asyncio.to_thread(books.samples.import_readings, runner.name, books.inputs, screened)
    async with runner.lock:
        await asyncio.to_thread(runner.books.pair_again, start, end, runner.engine.watch.holds)
    await runner.reload_assays()
    listed = ", ".join(f"{name} {words}" for name, words in coverage.items())
    log.info(
        "%s: filled the gap from %s to %s from the server's history: %s", runner.name, iso(start), iso(end), listed
    )

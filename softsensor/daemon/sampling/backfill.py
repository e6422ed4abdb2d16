"""Fills a gap in the readings from the server's history, so that assays drawn in it still pair up."""

import asyncio
import contextlib
import logging
from collections.abc import Mapping

import numpy as np

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.history.download import HistorySource
from softsensor.adapters.opcua.history.inputs import server_history
from softsensor.core.signals.watch import InputWatch
from softsensor.core.times import iso
from softsensor.daemon.sampling.servers import Servers
from softsensor.daemon.sensor.runner import SensorRunner

log = logging.getLogger(__name__)

LONGEST_BACKFILL = 7 * 86400.0
# Just after an outage, the session that we lost may still take up the server's last free place.
LOGIN_ATTEMPTS = 3
PAUSE_AFTER_REFUSAL = 20.0


async def fill_gaps(runners: Mapping[str, SensorRunner], servers: Servers) -> None:
    """Fills each sensor's oldest gap. The sensors share one login to each server."""
    async with contextlib.AsyncExitStack() as logins:
        opened: dict[PlantConnection, HistorySource | None] = {}
        for runner in list(runners.values()):
            names = {tag.server for tag in runner.settings.read_tags.values() if tag.node}
            connections = {name: connection for name, connection in servers.by_name.items() if name in names}
            gap = runner.gaps.oldest
            if gap is None or not all(connection.connected for connection in connections.values()):
                continue
            reconnects = sum(connection.reconnects for connection in connections.values())
            for connection in connections.values():
                if connection not in opened:
                    opened[connection] = await _log_in(connection, logins)
            sources = {name: source for name, connection in connections.items() if (source := opened[connection])}
            with runner.problems.guard("backfill", "a gap could not be filled from the server's history"):
                await _fill(runner, sources, *gap)
            # Only a lost connection is worth another try, and that needs new logins.
            if not _have_held(list(connections.values()), reconnects):
                return
            runner.gaps.close(gap)


def _have_held(connections: list[PlantConnection], reconnects: int) -> bool:
    are_connected = all(connection.connected for connection in connections)
    return are_connected and sum(connection.reconnects for connection in connections) == reconnects


async def _log_in(connection: PlantConnection, logins: contextlib.AsyncExitStack) -> HistorySource | None:
    for attempt in range(1, LOGIN_ATTEMPTS + 1):
        try:
            return await logins.enter_async_context(connection.history_source())
        except PlantError as error:
            if attempt == LOGIN_ATTEMPTS or error.login_refused or not connection.connected:
                log.warning("gaps cannot be filled, as history needs a second session: %s", error)
                break
        await asyncio.sleep(PAUSE_AFTER_REFUSAL)
    return None


async def _fill(runner: SensorRunner, sources: Mapping[str, HistorySource], start: float, end: float) -> None:
    start = max(start, end - LONGEST_BACKFILL)
    settings = runner.settings
    repository = runner.repository
    history = await server_history(sources, settings, start, end)
    readings = history.readings
    if not np.isfinite(readings.values).any():
        causes = sorted({record.problem for record in history.records.values() if record.problem})
        log.info("%s: there is no history to fill a gap from. %s", runner.name, ". ".join(causes))
        return
    screened = await asyncio.to_thread(InputWatch(settings).screen, readings)
    await asyncio.to_thread(repository.tags.add_history, screened)
    async with runner.lock:
        await asyncio.to_thread(runner.repository.pairing.pair_again, start, end, runner.engine.stale_after)
    await runner.reload_history()
    listed = ", ".join(f"{name} {words}" for name, words in history.coverage.items())
    log.info(
        "%s: filled the gap from %s to %s from the server's history: %s", runner.name, iso(start), iso(end), listed
    )

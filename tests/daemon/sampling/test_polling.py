"""The sampling loop, with a server whose answer comes when the test says so."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.store import Store
from softsensor.config import Config
from softsensor.core.signals.readings import Quality
from softsensor.daemon.clock import WallClock
from softsensor.daemon.sampling.polling import Poller
from softsensor.daemon.sensor.runner import SensorRunner

CONFIG = Config.model_validate({"sensors": {"L": {"inputs": {"T1": {"node": "ns=2;s=T1"}}}}})


class WaitingServer:
    def __init__(self, longest_read=60):
        self.longest_read = longest_read
        self.may_answer = asyncio.Event()

    async def read(self, node_ids):
        await self.may_answer.wait()
        return [TagValue(10.0, Quality.GOOD)] * len(node_ids)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, CONFIG.store) as store:
        yield store


async def reading_poller(store, server):
    clock = WallClock()
    runner = SensorRunner("L", CONFIG.sensors["L"], CONFIG.zone, store, clock, lambda _: None)
    await runner.start()
    poller = Poller(store, clock, lambda _: None)
    await poller.link(runner, {"": server})
    await poller.step()
    return poller


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_sensor_that_a_reload_removes_during_its_read_is_neither_stored_nor_written(store, is_removed):
    written = []

    async def run():
        server = WaitingServer()
        poller = await reading_poller(store, server)
        link = poller.links["L"]
        if is_removed:
            await poller.unlink(["L"])
        link.writer = SimpleNamespace(submit=lambda *round: written.append(round), finish=lambda: asyncio.sleep(0))
        server.may_answer.set()
        await poller.finish()

    asyncio.run(run())
    assert (not written, store.samples.last_time("L") is None) == (is_removed, is_removed)


@pytest.mark.parametrize(("longest_read", "makes_progress"), [(600, True), (0, False)])
def test_a_slow_server_is_no_stall_but_a_read_that_outlasts_its_timeouts_is(store, longest_read, makes_progress):
    async def run():
        poller = await reading_poller(store, WaitingServer(longest_read))
        before = time.monotonic()
        await poller.step()
        assert (poller.progress_at > before) == makes_progress

    asyncio.run(run())

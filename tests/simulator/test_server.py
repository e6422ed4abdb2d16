import asyncio
import math
import socket
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import numpy as np
import pytest
from asyncua import Client, ua

from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.errors import UserError
from softsensor.simulator.analyser import AnalyserSettings
from softsensor.simulator.evaporator import DEFAULT_START as START
from softsensor.simulator.evaporator import TAGS, Evaporator
from softsensor.simulator.nodes import NAMESPACE
from softsensor.simulator.server import Simulator
from softsensor.simulator.signals import Signals
from softsensor.simulator.sources import LivePlant, Replay


class Visitor:
    def __init__(self, client, index):
        self.node = lambda name: client.get_node(ua.NodeId(name, index))

    async def read(self, name):
        value = await self.node(name).read_data_value(raise_on_bad_status=False)
        return value.Value.Value if value.StatusCode.is_good() else None

    async def wait_once(self, target):
        return await self.node("Clock").call_method(self.node("Clock.WaitUntil"), float(target))

    async def wait_until(self, target):
        while (now := await self.wait_once(target)) < target:
            pass
        return now


@asynccontextmanager
async def visit(source, **options):
    # The plant is stepped on the client's own loop, so the client must not take a long step for a lost server.
    patience = {"timeout": 120, "watchdog_intervall": 120}
    async with Simulator(source, **options) as simulator, Client(simulator.url, **patience) as client:
        yield simulator, Visitor(client, await client.get_namespace_index(NAMESPACE))


def test_lockstep_serves_the_plant_and_takes_writes():
    async def scenario():
        twin = Evaporator(3)
        async with visit(LivePlant(Evaporator(3)), lockstep=True, speed=0, copies=2) as (simulator, visitor):
            assert await visitor.read("Clock.Now") == START
            assert await visitor.read("Lab.Value") is None
            units = await visitor.node("F1").get_child("0:EngineeringUnits")
            assert (await units.read_value()).DisplayName.Text == "m³/h"

            later = START + 25 * 86400 + 5
            assert await visitor.wait_until(later) == later
            assert await visitor.wait_once(START) == later
            twin.step_to(later)
            assert [await visitor.read(tag) for tag in TAGS] == twin.read().tolist()
            assert [await visitor.read(f"1.{tag}") for tag in TAGS] == twin.read().tolist()
            assert await visitor.read("Truth") == twin.truth
            last = twin.take_assays()[-1]
            assert await visitor.read("Lab.Value") == last.value
            assert (await visitor.read("Lab.DrawnAt")).timestamp() == last.drawn_at

            await visitor.node("F2.SetPoint").write_value(33.0)
            await visitor.wait_until(later + 1800)
            assert await visitor.read("F2") == pytest.approx(33, abs=1)
            await visitor.node("SoftSensor.OkForControl").write_value(True)
            assert simulator.value("SoftSensor.OkForControl") is True
            with pytest.raises(ua.uaerrors.BadNotWritable):
                await visitor.node("T1").write_value(1.0)
            for target in (math.nan, math.inf, -1):
                with pytest.raises(ua.uaerrors.BadInvalidArgument):
                    await visitor.wait_once(target)

    asyncio.run(scenario())


def test_a_sites_signals_are_served_with_their_own_types():
    async def scenario():
        signals = Signals(lab_input=True, pump=True, analyser=AnalyserSettings(), grades=True)
        twin = Evaporator(3, signals=signals)
        source = LivePlant(Evaporator(3, signals=signals))
        async with visit(source, lockstep=True, speed=0) as (_, visitor):
            assert await visitor.read("Lab.Lin.Value") is None
            twin.step_to(await visitor.wait_until(START + 6 * 86400))
            for name, expected in twin.read_site_tags().items():
                served = await visitor.read(name)
                assert (served, type(served)) == (expected, type(expected))
            last = twin.take_feed_assays()[-1]
            assert await visitor.read("Lab.Lin.Value") == last.value
            assert (await visitor.read("Lab.Lin.DrawnAt")).timestamp() == last.drawn_at
            assert await visitor.read("Lin") is None
            assert [await visitor.read(tag) for tag in twin.instruments] == twin.read().tolist()

            assert [await visitor.read(name) for name in ("Pump", "AnalyserValid")] == [True, True]
            source.plant.stop_for_cleaning()
            await visitor.wait_until(twin.now + 3600)
            assert [await visitor.read(name) for name in ("Pump", "AnalyserValid")] == [False, False]

    asyncio.run(scenario())


def test_a_free_running_plant_moves_with_no_one_asking():
    async def scenario():
        async with visit(LivePlant(Evaporator()), speed=36_000) as (_, visitor):
            while await visitor.read("Lab.DrawnAt") is None:
                await asyncio.sleep(0.02)
            target = await visitor.read("Clock.Now") + 3600
            assert await visitor.wait_until(target) >= target

    asyncio.run(scenario())


def recording(name="flow"):
    times = START + 60 * np.arange(12.0)
    values = np.array([1, 2, math.nan, *range(4, 13)])
    results = [LabResult(START, 7.0, START + 120), LabResult(START + 600, 8.0, START + 900)]
    return Replay({name: TagSeries(times, values)}, results, {})


def test_a_replay_holds_values_shows_bad_cells_and_ends():
    async def scenario():
        async with visit(recording(), lockstep=True, speed=0) as (simulator, visitor):

            async def at(seconds):
                await visitor.wait_until(START + seconds)
                return [await visitor.read(name) for name in ("flow", "Lab.Value", "Lab.DrawnAt")]

            first, second = (datetime.fromtimestamp(START + seconds, UTC) for seconds in (0, 600))
            assert await at(59) == [1, None, None]
            assert await at(119) == [2, None, None]
            assert await at(120) == [None, 7, None]
            assert await at(719) == [12, 7, first]
            assert await at(900) == [None, 8, first]
            assert not simulator.ended.is_set()
            assert await at(1200) == [None, 8, second]
            assert simulator.ended.is_set()

    asyncio.run(scenario())


def test_a_taken_port_and_a_reserved_name_are_explained():
    async def serve(source, port):
        async with Simulator(source, port):
            pass

    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="another --port"):
        asyncio.run(serve(recording(), taken.getsockname()[1]))
    with pytest.raises(UserError, match="rename that column"):
        asyncio.run(serve(recording("Clock"), 0))

"""A dead device behind a gateway, and history that takes long."""

import asyncio

import pytest

from softsensor.adapters.opcua.connection import server as connection_module
from softsensor.adapters.opcua.values import TOO_SLOW
from tests.support.node_opcua import NodeServer, node_id
from tests.support.opcua_client import history, on_connection

T0 = 1.7e9
TAGS = {"a": 1.0, "dead": 2.0, "b": 3.0, "dead too": 4.0, "c": 5.0}
NODES = [node_id(name) for name in TAGS]
DEAD = {"dead": 20, "dead too": 20}


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with NodeServer(tmp_path_factory.mktemp("server"), TAGS) as server:
        server.add_history("a", [(T0 + 10 * n, n) for n in range(10)])
        yield server


@pytest.fixture
def server(shared_server, monkeypatch):
    monkeypatch.setattr(connection_module, "PAUSES_BETWEEN_SECOND_LOOKS", (0.05, 0.2))
    yield shared_server
    shared_server.delay({})


async def read_until(connection, numbers):
    async with asyncio.timeout(60):
        while [tag.number for tag in await connection.read(NODES) if tag.has_number] != numbers:
            await asyncio.sleep(0.05)


def test_a_dead_device_costs_no_other_node_a_reading(server, pki):
    async def scenario(connection):
        server.delay(DEAD)
        for _ in range(5):
            a, dead, b, dead_too, c = await connection.read(NODES)
            assert (a.number, dead, b.number, dead_too, c.number) == (1, TOO_SLOW, 3, TOO_SLOW, 5)
        server.delay({})
        await read_until(connection, [1, 2, 3, 4, 5])
        assert connection.reconnects == 0

    on_connection(server.settings(timeout=1.5), pki, scenario)


def test_a_dead_device_is_found_on_a_server_that_answers_each_session_in_turn(server, pki):
    async def scenario(connection):
        server.delay(DEAD, in_turn="session")
        await read_until(connection, [1, 3, 5])
        server.delay({})
        await read_until(connection, [1, 2, 3, 4, 5])

    on_connection(server.settings(timeout=0.5), pki, scenario)


async def sample_during_history(connection, period):
    """The history, and the live readings that were taken meanwhile."""
    readings = await connection.read(NODES[:1])
    download = asyncio.create_task(history(connection, NODES[:1], T0, T0 + 95))
    while not download.done():
        await asyncio.wait([download], timeout=period)
        readings += await connection.read(NODES[:1])
    return download.result()[NODES[0]], readings


@pytest.mark.parametrize(("in_turn", "period"), [("session", 0.1), ("server", 2.5)])
def test_slow_history_costs_no_live_reading(server, pki, in_turn, period):
    async def scenario(connection):
        server.delay({"history": 1.5}, in_turn)
        found, readings = await sample_during_history(connection, period)
        assert (found.values.tolist(), found.problem) == (list(range(10)), "")
        assert ({tag.number for tag in readings}, connection.reconnects) == ({1.0}, 0)

    on_connection(server.settings(timeout=1), pki, scenario)


def test_history_that_does_not_fit_between_live_reads_is_given_up_after_one_late_read(server, pki):
    async def scenario(connection):
        server.delay({"history": 1.5}, in_turn="server")
        found, readings = await sample_during_history(connection, 0.1)
        assert "holds up live reads" in found.problem
        assert ({tag.number for tag in readings}, connection.reconnects) == ({1.0}, 0)
        assert len((await history(connection, NODES[:1], T0, T0 + 95))[NODES[0]].times) == 0

    on_connection(server.settings(timeout=1), pki, scenario)

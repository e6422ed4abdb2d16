import asyncio

import pytest

from softsensor.adapters.opcua.connection import open_best_session
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.values import NO_CONNECTION
from tests.support.node_opcua import NodeServer, node_id, pair_settings
from tests.support.opcua_client import on_connection, until

FIRST, SECOND = 1.0, 2.0  # what each server's tag holds


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with (
        NodeServer(tmp_path_factory.mktemp("first"), {"T1": FIRST}, secure=True) as first,
        NodeServer(tmp_path_factory.mktemp("second"), {"T1": SECOND}, secure=True) as second,
    ):
        yield first, second


@pytest.fixture
def pair(servers):
    for server, number in zip(servers, (FIRST, SECOND), strict=True):
        server.set_state("Running")
        server.set_service_level(255)
        server.set({"T1": number})
    return servers


async def number(connection):
    return (await connection.read([node_id("T1")]))[0].number


@pytest.mark.parametrize(
    "fault",
    [
        lambda server: server.set_service_level(0),
        lambda server: server.set_service_level(1),
        lambda server: server.set_service_level(100),
        lambda server: server.set_state("Suspended"),
        lambda server: server.set({"T1": FIRST}, status="BadNoCommunication"),
    ],
    ids=["maintenance", "no data", "degraded", "suspended", "cut off from its devices"],
)
def test_the_very_next_read_after_a_fault_comes_from_the_other_server(pair, pki, fault):
    async def scenario(connection):
        assert await number(connection) == FIRST
        fault(pair[0])
        assert await number(connection) == SECOND
        async with connection.session(None) as session:
            assert session.settings.url == pair[1].url

    on_connection(pair_settings(*pair, timeout=30), pki, scenario)


def test_a_frozen_server_costs_no_reading_is_named_and_does_not_take_over_when_it_returns(pair, pki):
    async def scenario(connection):
        pair[0].freeze()
        try:
            assert await number(connection) == SECOND
            assert connection.connected
            assert f"{pair[0].url} does not answer" in connection.problem
        finally:
            pair[0].thaw()
        await until(lambda: not connection.problem)
        assert await number(connection) == SECOND

    on_connection(pair_settings(*pair, timeout=1), pki, scenario)


def test_the_higher_level_serves_from_the_start_and_with_both_unfit_there_is_no_value(pair, pki):
    async def scenario(connection):
        assert await number(connection) == SECOND
        async with open_best_session(connection.settings, pki) as session:
            assert session.settings.url == pair[1].url
        for server in pair:
            server.set_service_level(1)
        assert await connection.read([node_id("T1")]) == [NO_CONNECTION]
        assert (connection.connected, connection.problem.count("without data")) == (False, 2)
        with pytest.raises(PlantError, match="without data"):
            async with open_best_session(connection.settings, pki):
                pass
        pair[0].set_service_level(50)
        await until(lambda: connection.connected)
        assert await number(connection) == FIRST

    pair[0].set_service_level(220)
    on_connection(pair_settings(*pair, timeout=30), pki, scenario)


def test_a_single_server_serves_whatever_its_level(pair, pki):
    pair[0].set_service_level(0)
    assert on_connection(pair[0].settings(timeout=30), pki, number) == FIRST


def test_a_command_does_with_one_server_of_the_pair(pair, pki):
    async def scenario():
        async with open_best_session(pair_settings(*pair), pki) as session:
            return session.settings.url

    pair[0].set_state("Failed")
    assert asyncio.run(scenario()) == pair[1].url

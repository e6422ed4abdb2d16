import asyncio
import logging
import time

import pytest

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.connection import server as connection_module
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.adapters.opcua.values import NO_CONNECTION
from tests.support.node_opcua import NodeServer, node_id
from tests.support.opcua_client import on_connection, until

T1 = [node_id("T1")]


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(connection_module, "KEEP_ALIVE", 0.05)
    monkeypatch.setattr(connection_module, "STEADY_AFTER", 0.2)
    monkeypatch.setattr(connection_module, "PAUSES", (0.05, 0.05))
    monkeypatch.setattr(connection_module, "PAUSES_BETWEEN_SECOND_LOOKS", (0.05, 0.2))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with NodeServer(tmp_path_factory.mktemp("server"), {"T1": 1.5}, secure=True, max_sessions=3) as server:
        yield server


async def next_number(connection):
    async with asyncio.timeout(60):
        while (tag := (await connection.read(T1))[0]) is NO_CONNECTION:
            await asyncio.sleep(0.02)
    return tag.number


def test_a_server_that_is_down_at_start_then_restarted_with_a_new_index(tmp_path, pki, caplog):
    server = NodeServer(tmp_path, {"T1": 1.5}, secure=True)

    async def scenario():
        async with PlantConnection(server.settings(timeout=30), pki) as connection:
            await until(lambda: "cannot be reached" in connection.problem)
            assert await connection.read(T1) == [NO_CONNECTION]
            with pytest.raises(PlantError, match="cannot be reached; check"):
                await connection.call("i=2253", "i=11492", 1)
            await asyncio.to_thread(server.start)
            assert (await next_number(connection), connection.reconnects, connection.problem) == (1.5, 0, "")
            await until(lambda: "steady again" in caplog.text)
            assert [record.levelname for record in caplog.records] == ["WARNING", "INFO"]

            server.kill()
            assert await connection.read(T1) == [NO_CONNECTION]
            await asyncio.to_thread(server.restart, namespaces_before=2)
            assert (await next_number(connection), connection.reconnects) == (1.5, 1)

    caplog.set_level(logging.INFO)
    try:
        asyncio.run(scenario())
    finally:
        server.kill()
    assert not [record for record in caplog.records if record.name.startswith("asyncua")]


def test_freezes_give_no_value_and_leak_no_session_or_task(server, pki):
    async def scenario(connection):
        for number in range(4):  # more than the server has sessions
            server.freeze()
            try:
                assert await connection.read(T1) == [NO_CONNECTION]
                assert "does not answer" in connection.problem
                if number == 0:
                    await asyncio.sleep(2)  # long enough for a new attempt to meet the silence too
            finally:
                server.thaw()
            server.set({"T1": number})
            assert await next_number(connection) == number
        await connection.close()
        assert await connection.read(T1) == [NO_CONNECTION]
        assert len(asyncio.all_tasks()) == 1
        await until(lambda: server.sessions()[0] == 0)

    on_connection(server.settings(timeout=0.5, session_timeout=600), pki, scenario)


def test_a_server_that_is_not_running_gives_no_values(server, pki):
    async def scenario(connection):
        server.set_state("CommunicationFault")
        await until(lambda: "is CommunicationFault" in connection.problem)
        assert await connection.read(T1) == [NO_CONNECTION]
        server.set_state("Running")
        assert await next_number(connection) >= 0

    on_connection(server.settings(), pki, scenario)


def test_an_answer_that_arrives_as_the_time_runs_out_is_a_timeout(server, pki):
    """As after the process was stopped for a while: the loop finds the answer and the timeout at once."""

    async def read_while_stopped(connection):
        async with connection.session(0.1) as session:
            asyncio.get_running_loop().call_soon(time.sleep, 1)
            await session.read(T1)

    async def scenario(connection):
        with pytest.raises(PlantError, match="does not answer"):
            await read_while_stopped(connection)
        assert await next_number(connection) >= 0
        assert not any(task.problem for task in connection.tasks)

    on_connection(server.settings(timeout=30), pki, scenario)


def test_a_node_that_only_the_present_session_does_not_know_recovers_with_no_read_lost(server, pki):
    async def scenario(connection):
        server.add({"downloaded": 7.0})
        server.hide_from_present_sessions("downloaded")
        reads = [await connection.read([node_id("downloaded"), *T1])]
        async with asyncio.timeout(60):
            while not reads[-1][0].has_number:
                reads.append(await connection.read([node_id("downloaded"), *T1]))
        assert reads[0][0].problem == "not on the server"
        assert all(other.has_number for _, other in reads)
        assert connection.reconnects == 1

    on_connection(server.settings(timeout=30), pki, scenario)


def test_a_misspelt_node_never_costs_the_session(server, pki):
    async def scenario(connection):
        logins = server.sessions()[1]
        while server.sessions()[1] < logins + 3:
            assert (await connection.read([node_id("misspelt"), *T1]))[1].has_number
            await asyncio.sleep(0.05)
        assert connection.reconnects == 0

    on_connection(server.settings(timeout=30), pki, scenario)


def test_a_full_server_is_named_and_used_when_it_has_room(server, pki):
    async def scenario():
        connections = [PlantConnection(server.settings(timeout=30), pki) for _ in range(4)]
        *others, ours = connections
        for other in others:
            other.start()
            assert await other.wait_connected(60)
        ours.start()
        await until(lambda: "has no free session" in ours.problem)
        await others[0].close()
        assert await ours.wait_connected(60)
        await asyncio.gather(*(connection.close() for connection in connections))

    asyncio.run(scenario())


def test_the_secure_channel_is_renewed_and_a_failed_renewal_is_mended(tmp_path, pki):
    async def scenario(connection):
        async with connection.session(None) as session:
            client = session.client
        renew, renewals = client.open_secure_channel, []

        async def renew_twice(**arguments):
            renewals.append(await connection.read(T1))
            if len(renewals) > 2:
                raise ConnectionError
            await renew(**arguments)

        client.open_secure_channel = renew_twice
        await until(lambda: connection.reconnects)
        assert [tag.number for (tag,) in renewals] == [1.5] * 3
        assert await next_number(connection) == 1.5
        assert server.sessions() == (1, 2)

    with NodeServer(tmp_path, {"T1": 1.5}, secure=True, channel_lifetime=2) as server:
        on_connection(server.settings(timeout=30), pki, scenario)


@pytest.mark.parametrize(
    ("greeting", "cause"), [(b"", "does not answer"), (b"HTTP/1.1 400 Bad Request\r\n\r\n", "port")]
)
def test_a_port_that_is_silent_or_not_opc_ua(pki, greeting, cause):
    async def greet(reader, writer):
        writer.write(greeting)
        await reader.read()
        writer.close()

    async def scenario():
        async with await asyncio.start_server(greet, "127.0.0.1", 0) as listener:
            url = f"opc.tcp://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
            async with PlantConnection(OpcUaSettings(url=url, connect_timeout=0.3), pki) as connection:
                await until(lambda: cause in connection.problem)
                assert await connection.read(T1) == [NO_CONNECTION]

    asyncio.run(scenario())

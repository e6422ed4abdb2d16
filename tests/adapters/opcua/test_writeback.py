import asyncio
import itertools
from dataclasses import replace

import pytest

from softsensor.adapters.opcua.settings import WriteBackNodes
from softsensor.adapters.opcua.writeback import Claim, WriteBack
from softsensor.adapters.opcua.writeback.claim import SHORT_SILENCE
from softsensor.core.records import Prediction, Status
from tests.support.node_opcua import NodeServer, Tag, node_id
from tests.support.opcua_client import on_connection, until

GOOD = Prediction(0, Status.GOOD, "", value=1.0, control_value=240.5, ok_for_control=True)
UNCERTAIN = Prediction(0, Status.UNCERTAIN, "T1", value=1.0, control_value=250.25)
BAD = Prediction(0, Status.BAD, "all inputs")
USUAL = {
    "value": (0, "Float"),
    "status": (0, "Int16"),
    "ok_for_control": (False, "Boolean"),
    "heartbeat": (0, "UInt16"),
}
WITHDRAWN = [("ok_for_control", False), ("status", Status.BAD.code)]
_numbers = itertools.count()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with NodeServer(tmp_path_factory.mktemp("server"), {}, secure=True) as server:
        yield server


async def ready_writer(connection, nodes):
    """One that has listened, and writes in its next round."""
    writer = WriteBack(connection, nodes, Claim(period=5, was_ours=True))
    for _ in range(SHORT_SILENCE):
        await writer.write(GOOD)
    return writer


class Outputs:
    """Four fresh nodes."""

    def __init__(self, server, **tags):
        self.server, self.prefix = server, f"{next(_numbers)}."
        tags = {role: Tag(*usual, writable=True) for role, usual in USUAL.items()} | tags
        server.add({self.prefix + role: tag for role, tag in tags.items()})
        server.take_writes()
        self.nodes = WriteBackNodes(**{role: node_id(self.prefix + role) for role in tags})

    def writes(self):
        return [(name.removeprefix(self.prefix), value) for name, value, _ in self.server.take_writes()]

    def send(self, pki, *predictions):
        """The last problem."""

        async def scenario(connection):
            writer = await ready_writer(connection, self.nodes)
            for prediction in predictions:
                assert await writer.write(prediction) == (not writer.problem)
            return writer.problem

        return on_connection(self.server.settings(timeout=30), pki, scenario)


def test_a_worse_status_goes_before_the_value_a_better_one_after_and_the_heartbeat_last(server, pki):
    outputs = Outputs(server)
    assert outputs.send(pki, GOOD, UNCERTAIN, BAD, UNCERTAIN, GOOD) == ""
    assert outputs.writes() == [
        *[("value", 240.5), ("status", 0), ("ok_for_control", True), ("heartbeat", 1)],
        *[("ok_for_control", False), ("status", 1), ("value", 250.25), ("heartbeat", 2)],
        *[("ok_for_control", False), ("status", 5), ("heartbeat", 3)],
        *[("ok_for_control", False), ("value", 250.25), ("status", 1), ("heartbeat", 4)],
        *[("value", 240.5), ("status", 0), ("ok_for_control", True), ("heartbeat", 5)],
    ]


def test_a_restart_carries_on_from_what_the_nodes_hold(server, pki):
    outputs = Outputs(server, status=Tag("bad", "String", True), heartbeat=Tag(41, "Int64", True))
    outputs.send(pki, UNCERTAIN)
    assert outputs.writes()[1:] == [("value", 250.25), ("status", "uncertain"), ("heartbeat", 42)]


def test_each_node_gets_its_own_type(server, pki):
    tags = {
        "value": Tag(0, "Int32", True),
        "status": Tag(3, "Double", True),
        "ok_for_control": Tag(0, "Byte", True),
        "heartbeat": Tag(6, "Int16", True, declared="Number"),
    }
    Outputs(server, **tags).send(pki, UNCERTAIN)
    assert [write[1:] for write in server.take_writes()] == [(0, "Byte"), (250, "Int32"), (1, "Double"), (7, "Int16")]


def test_a_vendors_own_type_with_no_value_yet_is_written_as_the_type_it_is_derived_from(server, pki):
    empty = Tag(None, "UInt16", True, status="BadWaitingForInitialData", declared="own UInt16")
    assert Outputs(server, status=empty).send(pki, UNCERTAIN) == ""
    assert (1, "UInt16") in [write[1:] for write in server.take_writes() if write[0].endswith("status")]


def test_a_newcomer_never_writes_beside_a_live_writer_and_takes_over_when_that_has_long_stopped(server, pki):
    async def scenario(connection):
        first = await ready_writer(connection, outputs.nodes)
        assert await first.write(GOOD)
        newcomer = WriteBack(connection, outputs.nodes, Claim(period=5, was_ours=False))
        for _ in range(24):
            assert await first.write(GOOD)
            assert not await newcomer.write(UNCERTAIN)
        assert "another program writes" in newcomer.problem
        assert {value for role, value in outputs.writes() if role == "value"} == {GOOD.control_value}
        rounds = [await newcomer.write(UNCERTAIN) for _ in range(20)]
        assert (any(rounds[:14]), rounds[-1]) == (False, True)
        assert ("heartbeat", 26) in outputs.writes()

    outputs = Outputs(server)
    on_connection(server.settings(timeout=30), pki, scenario)


def test_a_writer_that_finds_anothers_value_withdraws_it_and_stops(server, pki):
    async def scenario(connection):
        writer = await ready_writer(connection, outputs.nodes)
        for _ in range(5):
            assert await writer.write(GOOD)
        outputs.writes()
        for number in range(10):
            server.set({outputs.prefix + "value": 223 + number})
            assert not await writer.write(GOOD)
        assert outputs.writes() == WITHDRAWN
        assert "stop the other writer" in writer.problem

    outputs = Outputs(server)
    on_connection(server.settings(timeout=30), pki, scenario)


@pytest.mark.parametrize(("kind", "top"), [("Byte", 255), ("Int16", 32767), ("Float", 2**24 - 1), ("Boolean", True)])
def test_the_heartbeat_wraps_within_its_type(server, pki, kind, top):
    outputs = Outputs(server, heartbeat=Tag(top, kind, True))
    outputs.send(pki, GOOD, GOOD)
    assert [value for role, value in outputs.writes() if role == "heartbeat"] == [0, 1]


@pytest.mark.parametrize(
    ("tag", "cause"),
    [
        (Tag(0, "SByte", True), "does not fit its type, SByte"),
        (Tag(0, "Double"), "may not write"),
        (Tag("", "String", True), "String, cannot hold the value"),
        (Tag([0.0], "Double", True), "an array, cannot hold the value"),
    ],
)
def test_a_value_that_cannot_be_written_is_marked_bad_and_stops_the_heartbeat(server, pki, tag, cause, caplog):
    outputs = Outputs(server, value=tag)
    assert cause in outputs.send(pki, GOOD, GOOD)
    assert set(outputs.writes()) == set(WITHDRAWN)
    assert caplog.text.count(cause) == 1


def test_a_doubtful_value_is_not_written_if_its_status_was_refused(server, pki):
    outputs = Outputs(server)
    server.refuse_writes(outputs.prefix + "status")
    assert "BadDeviceFailure" in outputs.send(pki, UNCERTAIN)
    assert set(outputs.writes()) == {("ok_for_control", False)}


def test_ok_for_control_does_not_flicker_while_the_heartbeat_is_refused(server, pki):
    outputs = Outputs(server)
    server.refuse_writes(outputs.prefix + "heartbeat")
    assert "cannot write the heartbeat" in outputs.send(pki, GOOD, GOOD, GOOD)
    flags = [value for role, value in outputs.writes() if role == "ok_for_control"]
    assert flags == [True] + [False] * 5


def test_after_a_refusal_one_round_is_marked_bad_and_the_next_is_good(server, pki):
    async def scenario(connection):
        writer = await ready_writer(connection, outputs.nodes)
        server.refuse_writes(outputs.prefix + "value")
        assert not await writer.write(GOOD)
        assert outputs.writes() == WITHDRAWN
        server.refuse_writes(outputs.prefix + "value", None)
        assert await writer.write(GOOD)
        assert outputs.writes() == [WITHDRAWN[0], ("value", 240.5), WITHDRAWN[1], ("heartbeat", 1)]
        assert await writer.write(GOOD)
        assert outputs.writes() == [("value", 240.5), ("status", 0), ("ok_for_control", True), ("heartbeat", 2)]

    outputs = Outputs(server)
    on_connection(server.settings(timeout=30), pki, scenario)


def test_writing_resumes_after_a_download_and_after_a_restart(tmp_path, pki):
    async def scenario(connection):
        writer = await ready_writer(connection, WriteBackNodes(value=node_id("out"), heartbeat=node_id("beat")))
        assert await writer.write(GOOD)
        server.remove("out")
        assert not await writer.write(GOOD)
        assert "not on the server" in writer.problem
        server.add({"out": Tag(0, "Double", True)})
        server.shift_namespace()
        assert await writer.write(GOOD)
        assert server.take_writes() == [
            *[("out", 240.5, "Float"), ("beat", 1, "Byte")],
            *[("out", 240.5, "Double"), ("beat", 2, "Byte")],
        ]
        server.kill()
        assert not await writer.write(GOOD)
        await asyncio.to_thread(server.restart, namespaces_before=1)
        await until(lambda: connection.reconnects)
        assert await writer.write(GOOD)

    with NodeServer(tmp_path, {"out": Tag(0, "Float", True), "beat": Tag(0, "Byte", True)}) as server:
        on_connection(server.settings(timeout=30), pki, scenario)


def test_the_advice_is_written_without_bumps_and_its_flag_does_not_chatter(server, pki):
    floats = {role: Tag(0, "Float", writable=True) for role in ("ahead", "settled", "off_spec_chance")}
    outputs = Outputs(server, off_spec=Tag(False, "Boolean", writable=True), **floats)
    advised = replace(GOOD, value=243.0, ahead=245.0, settled=247.0)
    assert not outputs.send(pki, *(replace(advised, off_spec=chance) for chance in (0.4, 0.6, 0.4, 0.2)), BAD)
    writes = outputs.writes()
    assert [value for role, value in writes if role == "off_spec"] == [False, True, True, False]
    assert [dict(writes)[role] for role in floats] == pytest.approx([242.5, 244.5, 0.2])

import asyncio
import math

import pytest
from asyncua import ua

from softsensor.adapters.opcua.errors import PlantError
from softsensor.core.signals.readings import Quality
from tests.support.node_opcua import DECOY, NodeServer, Tag, node_id
from tests.support.opcua_client import on_connection, until

NUMBERS = {
    "double": (Tag(1.5), 1.5),
    "float": (Tag(2.25, "Float"), 2.25),
    "integer": (Tag(-7, "Int16"), -7.0),
    "long": (Tag(2**40, "UInt64"), 2.0**40),
    "boolean": (Tag(True, "Boolean"), 1.0),
    "overflowed": (Tag(3.0, status="Good|Overflow"), 3.0),
    "stamped 1601": (Tag(4.0, source_time=-11644473600), 4.0),
    '"DB1"."温度";s=x': (Tag(5.0), 5.0),
}
BAD = {
    "text": (Tag("12.5", "String"), "is text, not a number"),
    "array": (Tag([1.0, 2.0]), "is an array, not a number"),
    "date": (Tag(1.7e9, "DateTime"), "is a DateTime, not a number"),
    "nan": (Tag("NaN"), "is not a finite number"),
    "infinite": (Tag("Infinity"), "is not a finite number"),
    "broken": (Tag(6.0, status="BadSensorFailure"), "the server says BadSensorFailure"),
    "doubtful": (Tag(6.0, status="UncertainLastUsableValue"), "the server says UncertainLastUsableValue"),
    "pegged": (Tag(6.0, status="BadSensorFailure|LimitHigh"), "the server says BadSensorFailure (high limit)"),
}
MARKED = {
    "GoodLocalOverride": Quality.OVERRIDDEN,
    "GoodLocalOverride|LimitConstant": Quality.OVERRIDDEN,
    "Good|LimitLow": Quality.LIMITED,
    "Good|LimitHigh": Quality.LIMITED,
    "Good|LimitConstant": Quality.LIMITED,
}
MANY = {f"tag{number}": float(number) for number in range(95)}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tags = {name: tag for name, (tag, _) in (NUMBERS | BAD).items()} | MANY
    tags |= {status: Tag(7.0, status=status) for status in MARKED}
    with NodeServer(tmp_path_factory.mktemp("server"), tags, secure=True, read_limit=10) as server:
        yield server


def read(server, pki, node_ids):
    return on_connection(server.settings(timeout=30), pki, lambda connection: connection.read(node_ids))


def test_numbers_of_any_type_and_source_time_are_good(server, pki):
    tags = read(server, pki, [node_id(name) for name in NUMBERS])
    assert [(tag.number, tag.quality) for tag in tags] == [(number, Quality.GOOD) for _, number in NUMBERS.values()]


def test_anything_else_is_a_named_bad_input_with_no_number(server, pki):
    tags = read(server, pki, [node_id(name) for name in BAD])
    assert [tag.problem for tag in tags] == [problem for _, problem in BAD.values()]
    assert all(tag.quality == Quality.BAD and math.isnan(tag.number) for tag in tags)


def test_a_value_that_is_overridden_or_at_a_limit_is_marked_and_keeps_its_number(server, pki):
    tags = read(server, pki, [node_id(status) for status in MARKED])
    assert [(tag.number, tag.quality) for tag in tags] == [(7.0, quality) for quality in MARKED.values()]
    assert tags[2].problem == "the server says Good (low limit)"


def test_wrong_node_ids_do_not_disturb_the_others(server, pki):
    *wrong, right = read(server, pki, [node_id("nothing"), "nsu=urn:other;s=double", "i=85", node_id("double")])
    assert [tag.problem for tag in wrong] == [
        "not on the server",
        "its namespace is not on the server",
        "not a variable",
    ]
    assert {tag.quality for tag in wrong} == {Quality.MISSING}
    assert right.number == 1.5


def test_a_read_is_split_at_the_servers_limit_whether_stated_or_not(server, pki):
    node_ids = [node_id(name) for name in MANY]
    assert [tag.number for tag in read(server, pki, node_ids)] == list(MANY.values())
    server.hide_read_limit()
    assert [tag.number for tag in read(server, pki, node_ids)] == list(MANY.values())


def test_a_vanished_node_is_named_and_read_again_when_it_returns(server, pki):
    async def scenario(connection):
        node_ids = [node_id("passing"), node_id("double")]
        server.add({"passing": 1.0})
        assert (await connection.read(node_ids))[0].number == 1.0
        server.remove("passing")
        gone, other = await connection.read(node_ids)
        assert (gone.problem, other.number) == ("not on the server", 1.5)
        server.add({"passing": 2.0})
        assert (await connection.read(node_ids))[0].number == 2.0
        assert connection.reconnects == 0

    on_connection(server.settings(timeout=30), pki, scenario)


def test_a_method_is_called_and_its_refusal_leaves_the_session_alone(server, pki):
    async def scenario(connection):
        with pytest.raises(PlantError, match="BadSubscriptionIdInvalid"):
            await connection.call("i=2253", "i=11492", ua.Variant(7, ua.VariantType.UInt32))  # GetMonitoredItems
        assert connection.connected

    on_connection(server.settings(timeout=30), pki, scenario)


def test_the_servers_clock_skew_is_measured(server, pki):
    async def scenario(connection):
        assert abs(connection.clock_skew) < 30
        server.offset_clock(-3600)
        await until(lambda: abs(connection.clock_skew + 3600) < 30)

    on_connection(server.settings(timeout=30), pki, scenario)


def test_no_read_gives_another_tags_value_when_the_namespace_index_changes(tmp_path, pki):
    async def scenario(connection):
        assert [tag.number for tag in await connection.read([node_id("T1"), "ns=2;s=T1"])] == [1.5, 1.5]
        server.shift_namespace()
        reads = await asyncio.gather(*(connection.read([node_id("T1"), "ns=2;s=T1"]) for _ in range(8)))
        assert [[tag.number for tag in tags] for tags in reads] == [[1.5, DECOY]] * 8
        assert connection.reconnects == 0

    with NodeServer(tmp_path, {"T1": 1.5}) as server:
        on_connection(server.settings(timeout=30), pki, scenario)

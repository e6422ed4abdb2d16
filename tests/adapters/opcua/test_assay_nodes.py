import math
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from softsensor.adapters.opcua.assays import AssayNodeReader
from softsensor.adapters.opcua.settings import AssayNodes
from softsensor.adapters.opcua.values import NO_CONNECTION, TagValue
from softsensor.core.records import LabResult
from softsensor.core.signals.readings import Quality
from tests.support.node_opcua import NodeServer, Tag, node_id
from tests.support.opcua_client import on_connection

NODES = AssayNodes(value_node=node_id("lab"), time_node=node_id("drawn"))
T0 = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()
T1 = T0 + 7200


def good(raw):
    return TagValue(raw if isinstance(raw, float) else math.nan, Quality.GOOD, "", raw)


def results(states, period=5):
    """Polls through (value, draw time, seconds for which they hold)."""
    reader, now, found = AssayNodeReader(NODES), T1 + 3600, []
    for value, drawn, seconds in states:
        for _ in range(seconds // period):
            now += period
            tags = (NO_CONNECTION, NO_CONNECTION) if value is None else (good(value), good(drawn))
            if result := reader.update(*tags, now):
                found.append((result.drawn_at, result.value))
    return found


@pytest.mark.parametrize("between", [(1.0, T1, 20), (2.0, T0, 20), (None, None, 100), (0.0, T1, 5)])
def test_a_half_changed_pair_is_never_given(between):
    assert results([(1.0, T0, 600), between, (2.0, T1, 600)]) == [(T0, 1.0), (T1, 2.0)]


def test_a_pair_caught_half_changed_at_start_is_not_given():
    assert results([(2.0, T0, 10), (2.0, T1, 600)]) == [(T1, 2.0)]


def test_two_assays_with_one_value_are_two_and_an_unchanged_pair_is_one():
    assert results([(1.0, T0, 600), (None, None, 60), (1.0, T0, 600), (1.0, T1, 600)]) == [(T0, 1.0), (T1, 1.0)]


def test_a_correction_stands_when_a_later_assay_has_its_value():
    later = T1 + 5000  # drawn after the correction came
    assert results([(1.0, T0, 600), (2.0, T0, 1800), (2.0, later, 600)]) == [(T0, 1.0), (T0, 2.0), (later, 2.0)]


def test_a_new_assay_at_every_poll_of_a_fast_simulator_is_not_lost():
    states = [(float(n), T0 + n, 3600) for n in range(6)]
    assert results(states, period=3600) == [(T0 + n, float(n)) for n in range(5)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([1.0, 2.0, 3.0]), st.booleans(), st.integers(0, 900)), max_size=6))
def test_every_draw_time_ends_with_its_own_value_however_late_the_other_node_is(assays):
    states, truth = [(1.0, T0, 4000)], {T0: 1.0}
    for value, value_first, lateness in assays:
        old_value, old_time, _ = states[-1]
        drawn = old_time + 600
        states += [(value, old_time, lateness) if value_first else (old_value, drawn, lateness), (value, drawn, 4000)]
        truth[drawn] = value
    assert dict(results(states, period=20)) == truth


def test_settling_goes_on_when_the_clock_steps_back():
    reader = AssayNodeReader(NODES)
    found = [reader.update(good(1.0), good(T0), now) for now in (9000, 100, 131)]
    assert found == [None, None, LabResult(T0, 1.0)]


@pytest.mark.parametrize(
    "raw", [datetime(1601, 1, 1, tzinfo=UTC), 0, True, 46082.5, 20260301, "2026-03-01", "", "nan", "1/3 12:00"]
)
def test_an_unset_or_unclear_draw_time_is_named(raw):
    reader = AssayNodeReader(NODES)
    assert [reader.update(good(1.0), good(raw), now) for now in (0, 100)] == [None, None]
    assert reader.problem.startswith(f"assay draw time {NODES.time_node}: is not a DateTime")


def test_each_form_of_draw_time_through_a_server(tmp_path, pki):
    forms = {
        "date": Tag(T0, "DateTime"),
        "iso": Tag("2026-03-01T13:00:00+01:00", "String"),
        "local": Tag("2026-03-01 20:00", "String"),
        "seconds": Tag(T0, "UInt32"),
    }

    async def scenario(connection):
        for name in forms:
            nodes = AssayNodes(value_node=node_id("lab"), time_node=node_id(name))
            reader = AssayNodeReader(nodes, ZoneInfo("Asia/Shanghai"))
            found = [reader.update(*await connection.read(reader.node_ids), now) for now in (0, 30, 60)]
            assert found == [None, LabResult(T0, 241.5), None]

    with NodeServer(tmp_path, forms | {"lab": 241.5}) as server:
        on_connection(server.settings(timeout=30), pki, scenario)

from functools import partial

import numpy as np
import pytest

from softsensor.adapters.opcua.history import download as history_module
from softsensor.adapters.opcua.history.inputs import server_history
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.readings import Quality
from softsensor.core.signals.words import number_of
from tests.support.node_opcua import NodeServer, Tag, node_id
from tests.support.opcua_client import history, on_connection

T0 = 1.7e9
RAMP = [(T0 + 10 * n, n) for n in range(100)]


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(history_module, "PAGE", 16)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with NodeServer(tmp_path_factory.mktemp("server"), {"unrecorded": 0.0}) as server:
        yield server


@pytest.fixture
def download(server, pki, request):
    def download(points, start, end, fault=None):
        name = request.node.name
        server.add({name: 0.0})
        server.add_history(name, points)
        if fault:
            server.page_badly(name, fault)
        found = on_connection(server.settings(timeout=30), pki, lambda c: history(c, [node_id(name)], start, end))
        return found[node_id(name)]

    return download


@pytest.mark.parametrize("fault", [None, "truncates", "repeats", "empty"])
def test_all_pages_are_read_with_the_value_at_the_start_and_none_after_the_end(download, fault):
    found = download(RAMP, T0 + 55, T0 + 905, fault)
    assert found.times.tolist() == [T0 + 55] + [at for at, _ in RAMP[6:91]]
    assert found.values.tolist() == list(range(5, 91))
    assert (found.coverage, found.problem) == (1.0, "")


def test_a_text_tags_history_is_read_as_a_grade_and_as_nothing_else(server, pki):
    server.add({"product": Tag(value="A", type="String")})
    server.add_history("product", [(T0, "A"), (T0 + 500, "b")])
    node = {"node": node_id("product")}
    settings = SensorSettings(inputs={"x": node}, grade=node)

    def read(connection):
        return server_history({"": partial(history, connection)}, settings, T0 + 100, T0 + 1000)

    readings = on_connection(server.settings(timeout=30), pki, read).readings
    assert readings.values[[0, -1], 1].tolist() == [number_of("a"), number_of("B")]
    assert (readings.quality == [Quality.BAD, Quality.GOOD]).all()


def test_a_server_stuck_on_one_page_ends_the_download_and_the_last_value_is_not_held(download):
    found = download(RAMP, T0, T0 + 1000, "stuck")
    assert "repeats a page" in found.problem
    np.testing.assert_array_equal(found.values, [*range(16), np.nan])
    assert found.coverage == pytest.approx(0.15, abs=0.001)


@pytest.mark.parametrize(("fault", "cause"), [("endless", "over 30 empty pages"), ("undated", "source time in 1601")])
def test_pages_that_are_all_empty_or_undated_are_called_so(download, monkeypatch, fault, cause):
    monkeypatch.setattr(history_module, "MAX_EMPTY_PAGES", 30)
    found = download(RAMP, T0, T0 + 1000, fault)
    assert cause in found.problem
    assert len(found.times) == 0


def test_an_input_that_was_overridden_or_at_a_limit_is_marked_and_keeps_its_number(server, pki):
    statuses = ["Good", "GoodLocalOverride", "Good|LimitHigh", "BadSensorFailure"]
    server.add({"marked": 0.0})
    server.add_history("marked", [(T0 + 100 * row, row, status) for row, status in enumerate(statuses)])
    sensor = SensorSettings(inputs={"a": {"node": node_id("marked"), "scale": 2}}, sample_period=100)
    readings = on_connection(
        server.settings(timeout=30), pki, lambda c: server_history({"": partial(history, c)}, sensor, T0 - 1, T0 + 350)
    ).readings
    np.testing.assert_array_equal(readings.values[:, 0], [0, 2, 4, np.nan])
    assert readings.quality[:, 0].tolist() == [Quality.GOOD, Quality.OVERRIDDEN, Quality.LIMITED, Quality.BAD]


def test_a_download_is_bounded(download, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_VALUES", 40)
    found = download(RAMP, T0, T0 + 1000)
    assert "over 40 values" in found.problem
    assert found.coverage < 0.5


def test_bad_values_and_holes_count_against_coverage(download):
    points = [(at, value, "BadSensorFailure" if 20 <= value < 40 else "Good") for at, value in RAMP]
    found = download(points, T0, T0 + 2000)
    assert np.isnan(found.values).nonzero()[0].tolist() == list(range(20, 40))
    assert found.coverage == pytest.approx((790 + 100) / 2000)


def test_a_value_from_before_the_recording_stopped_is_not_given(download):
    found = download(RAMP, T0 + 90_000, T0 + 99_000)
    assert (len(found.times), found.coverage) == (0, 0.0)
    assert "no good values" in found.problem


def test_times_are_moved_to_our_clock(download, server):
    server.offset_clock(3600)
    try:
        found = download(RAMP, T0 - 3700, T0)
    finally:
        server.offset_clock(0)
    np.testing.assert_allclose(found.times, [at - 3600 for at, _ in RAMP], rtol=0, atol=2)


def test_nodes_without_history_say_why(server, pki):
    node_ids = [node_id("unrecorded"), node_id("nothing"), "nsu=urn:other;s=x"]
    found = on_connection(server.settings(timeout=30), pki, lambda c: history(c, node_ids, T0, T0 + 10))
    assert [found[node].problem.partition(";")[0] for node in node_ids] == [
        "the server keeps no history of it",
        "not on the server",
        "its namespace is not on the server",
    ]

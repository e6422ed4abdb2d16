import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from softsensor.adapters.store.store import Store
from softsensor.config import load
from softsensor.core.times import iso
from tests.support.command_line import softsensor, write_config
from tests.support.node_opcua import NodeServer, node_id
from tests.support.servers import InfluxDB

START = 1_700_000_000 // 3600 * 3600
TIMES = START + 60.0 * np.arange(600)
T1, F1 = 80 + np.sin(np.arange(600)), 400 + np.cos(np.arange(600))
DRAWS = TIMES[120::60].tolist()
PERIOD = "--from", iso(START), "--to", iso(TIMES[-1])
SENSOR = {"inputs": {"T1": {}, "F1": {}}}


def table(path, **columns):
    rows = zip(*columns.values(), strict=True)
    path.write_text("\n".join([",".join(columns), *(",".join([iso(at), *map(str, rest)]) for at, *rest in rows)]))
    return path


@pytest.fixture
def tags(tmp_path):
    return "--tags", table(tmp_path / "tags.csv", time=TIMES, t1=T1, F1=F1)


@pytest.fixture
def assays(tmp_path):
    return "--assays", table(tmp_path / "lab.csv", time=DRAWS, value=range(10, 18))


def load_history(config, *options, code=0):
    return softsensor("import", "--config", config, "--json", *options, code=code).json()


def stored(config, sensor="L"):
    """Each assay, with the tags at its draw."""
    loaded = load(config)
    with Store(loaded.state_dir, loaded.store) as store:
        windows = store.records.windows(sensor)
        return [(a.drawn_at, a.value, *windows[a.id].cells[0].tolist()) for a in store.records.assays(sensor)]


EXPECTED = list(zip(DRAWS, range(10, 18), T1[120::60].tolist(), F1[120::60].tolist(), strict=True))


def dump(folder):
    lines = []
    for name in ("records.db", "samples.db"):
        with closing(sqlite3.connect(folder / "state" / name)) as db:
            lines += db.iterdump()
    return lines


def test_importing_twice_changes_nothing(tmp_path, tags, assays):
    config = write_config(tmp_path, {"sensors": {"L": SENSOR}})
    first = load_history(config, *tags, *assays)["L"]
    assert (first["new_rows"], first["paired"], first["coverage"]) == (600, 8, {"T1": 1, "F1": 1})
    assert stored(config) == EXPECTED
    before = dump(tmp_path)
    again = load_history(config, *tags, *assays)["L"]
    assert (again["new_rows"], again["assays"]["unchanged"], dump(tmp_path)) == (0, 8, before)


def test_assays_may_come_before_their_tags_and_a_period_limits_both(tmp_path, tags, assays):
    config = write_config(tmp_path, {"sensors": {"L": SENSOR}})
    assert load_history(config, *assays, "--to", iso(DRAWS[4]))["L"]["paired"] == 0
    assert load_history(config, *tags, "--to", iso(DRAWS[4]))["L"]["new_rows"] == 361
    assert stored(config) == EXPECTED[:5]


def test_one_export_feeds_every_sensor(tmp_path, tags):
    config = write_config(tmp_path, {"sensors": {"L": SENSOR, "M": {"inputs": {"F1": {}}}}})
    lab = table(tmp_path / "lab.csv", time=DRAWS, m=range(8), l=range(10, 18))
    assert load_history(config, *tags, "--assays", lab).keys() == {"L", "M"}
    assert (stored(config), stored(config, "M")[0]) == (EXPECTED, (DRAWS[0], 0, F1[120]))


@pytest.mark.parametrize(
    ("sensors", "words"),
    [
        ({"L": SENSOR, "M": SENSOR}, "the same assays"),
        ({"L": SENSOR, "M": {"inputs": {"Steam": {}}}}, "M: no column is named 'Steam'"),
        ({"L": SENSOR | {"valid_range": [100, 200]}}, "outside the valid range"),
    ],
)
def test_a_refused_import_leaves_nothing(tmp_path, tags, assays, sensors, words):
    chosen = ("--sensor=L", "--sensor=M") if "Steam" in words else ()
    config = write_config(tmp_path, {"sensors": sensors})
    assert words in load_history(config, *tags, *assays, *chosen, code=1)["error"]
    assert not (tmp_path / "state").exists()


def test_times_in_the_future_are_taken_for_a_misreading(tmp_path, tags):
    config = write_config(tmp_path, {"sensors": {"L": SENSOR}})
    lab = table(tmp_path / "lab.csv", time=[*DRAWS, time.time() + 7200], value=range(10, 19))
    assert "--timezone" in load_history(config, *tags, "--assays", lab, code=1)["error"]
    assert not (tmp_path / "state").exists()
    load_history(config, *tags, "--assays", lab, "--to", "now")
    assert stored(config) == EXPECTED


def test_history_comes_from_an_opcua_server(tmp_path, assays):
    with NodeServer(tmp_path, {"T1": 0, "F1": 0}) as server:
        inputs = {"T1": {"node": node_id("T1")}, "F1": {"node": node_id("F1"), "scale": 2}}
        document = {"opcua": {"url": server.url, "security": "none"}, "sensors": {"L": {"inputs": inputs}}}
        config = write_config(tmp_path, document)
        server.add_history("T1", zip(TIMES.tolist(), T1.tolist(), strict=True))
        assert "no history of F1" in load_history(config, "--opcua", *PERIOD, *assays, code=1)["error"]
        assert not list(tmp_path.glob("state/*.db"))
        server.add_history("F1", zip(TIMES[60:].tolist(), (F1[60:] / 2).tolist(), strict=True))
        assert "--from" in load_history(config, "--opcua", code=1)["error"]
        coverage = load_history(config, "--opcua", *PERIOD, *assays)["L"]["coverage"]
        assert load_history(config, "--opcua", *PERIOD)["L"]["new_rows"] == 0
    assert coverage == pytest.approx({"T1": 1, "F1": 0.9}, abs=0.01)
    assert stored(config) == EXPECTED


def test_history_comes_from_influxdb_in_either_layout(tmp_path):
    lines = [f"lab value={value} {at * 1000:.0f}" for at, value, *_ in EXPECTED]
    for at, t1, f1 in zip(TIMES * 1000, T1, F1, strict=True):
        lines += [f"wide,line=1 T1={t1},F1={f1} {at:.0f}", f"wide,line=2 T1=0,F1=0 {at:.0f}"]
        lines += [f"long,name=T1 value={t1} {at:.0f}", f"long,name=F1 value={f1} {at:.0f}"]
    with InfluxDB(tmp_path) as db:
        db.write("\n".join(lines))
        sensors = {"L": SENSOR | {"assay_influxdb": {"measurement": "lab"}}}
        for measurement, where in (("wide", "line=1"), ("long", "name=*")):
            document = {"state_dir": measurement, "influxdb": {"url": db.url, "api": "v1"}, "sensors": sensors}
            config = write_config(tmp_path, document)
            load_history(config, "--influxdb", measurement, "--where", where, "--influxdb-assays", *PERIOD)
            assert stored(config) == EXPECTED
        assert "line=1 or line=2" in load_history(config, "--influxdb", "wide", *PERIOD, code=1)["error"]


def test_a_new_input_is_imported_alone_but_a_tag_with_no_history_must_be_in_the_file(tmp_path, assays):
    only_t1, only_f1 = table(tmp_path / "t1.csv", time=TIMES, T1=T1), table(tmp_path / "f1.csv", time=TIMES, F1=F1)
    config = write_config(tmp_path, {"sensors": {"L": SENSOR}})
    assert "F1" in softsensor("import", "--config", config, "--tags", only_t1, code=1).err
    load_history(write_config(tmp_path, {"sensors": {"L": {"inputs": {"T1": {}}}}}), "--tags", only_t1, *assays)
    config = write_config(tmp_path, {"sensors": {"L": SENSOR}})
    for _ in range(2):
        load_history(config, "--tags", only_f1)
        assert stored(config) == EXPECTED


def test_read_shows_the_times_that_import_will_take(tmp_path, monkeypatch):
    (tmp_path / "tags.csv").write_text("time,T1\n2026-01-15 12:00,80\n2026-01-15 12:01,81\n")
    write_config(tmp_path, {"timezone": "Europe/Berlin", "sensors": {"L": SENSOR}})
    monkeypatch.chdir(tmp_path)
    assert "2026-01-15T11:00:00Z,T1,80" in softsensor("read", "tags.csv").out
    assert "2026-01-15T12:00:00Z,T1,80" in softsensor("read", "tags.csv", "--timezone", "UTC").out

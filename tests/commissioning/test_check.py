import socket

import numpy as np
import pytest

from softsensor.core.times import iso
from tests.support.command_line import softsensor, write_config
from tests.support.node_opcua import NodeServer, Tag, node_id
from tests.support.opcua_certificates import issue, save
from tests.support.servers import InfluxDB, free_port

LIVE = {
    "same": Tag(402, unit="M3/HR"),
    "mass": Tag(402 * 1.25, unit="t/h"),
    "litres": 402_000,
    "out": Tag(0, "Float", writable=True),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with NodeServer(tmp_path_factory.mktemp("server"), LIVE, secure=True, users={"soft": "hunter2"}) as server:
        yield server


@pytest.fixture
def configure(tmp_path, server):
    (tmp_path / "password").write_text("hunter2")
    opcua = {"url": server.url, "server_fingerprint": server.fingerprint, "user": "soft", "password_file": "password"}

    def configure(sensor=None, **top):
        sensors = {"L": {"inputs": {"F": {"node": node_id("same")}}} | (sensor or {})}
        document = {"opcua": opcua, "http": {"port": 0}, "store": {"max_megabytes": 10}, "sensors": sensors}
        return write_config(tmp_path, document | top)

    return configure


def faults(config, code):
    """What is said of each subject that is not ok."""
    answer, said = softsensor("check", "--config", config, "--json", code=code).json(), {}
    assert answer["ok"] == (code == 0)
    for finding in answer["findings"]:
        if finding["outcome"] != "ok":
            assert finding["remedy"]
            said[finding["subject"]] = said.get(finding["subject"], "") + "{outcome} {detail} {remedy}".format(
                **finding
            )
    return said


def test_a_sound_setup_passes_and_nothing_is_written(tmp_path, server, configure):
    with InfluxDB(tmp_path) as db:
        config = configure({"write_back": {"value": node_id("out")}}, influxdb={"url": db.url, "api": "v1"})
        assert faults(config, 0).keys() == {"L history"}
        out = softsensor("check", "--config", config, "--strict", code=4).out
        assert all(words in out for words in ("takes writes", "value can be written", "L input F", "OPC UA clock"))
        assert (server.take_writes(), db.query("SHOW MEASUREMENTS")) == ([], [])
    assert not list(tmp_path.glob("state/*.db"))


def test_every_fault_is_found_in_one_run(tmp_path, configure):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/records.db").write_bytes(b"not a database" * 99)
    save(issue("urn:a"), tmp_path / "a.crt", tmp_path / "a.key")
    save(issue("urn:b"), tmp_path / "b.crt", tmp_path / "b.key")
    inputs = {"gone": {"node": node_id("gone")}, "none": {}, "F": {"node": node_id("same"), "valid_range": [0, 9]}}
    sensor = {"inputs": inputs, "write_back": {"value": node_id("litres")}, "lab_files": {"folder": "no-folder"}}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        http = {"port": taken.getsockname()[1], "tls_certificate": "a.crt", "tls_key": "b.key"}
        found = faults(configure(sensor, http=http, influxdb={"url": f"http://127.0.0.1:{free_port()}"}), 1)
    machine = {"Config", "Store", "HTTP port", "HTTP TLS", "L lab folder"}
    assert found.keys() == machine | {"L input gone", "L input F", node_id("litres"), "InfluxDB"}
    assert all(words.startswith("failed") for words in found.values())


def test_a_wrong_password_fails_and_is_not_shown(tmp_path, configure):
    (tmp_path / "password").write_text("swordfish")
    found = faults(configure(), 1)
    assert "refused the login" in found["OPC UA server"]
    assert "swordfish" not in str(found)


def test_a_lab_file_that_cannot_be_read_and_a_store_that_may_not_fit_are_named(tmp_path, configure):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/today.csv").write_text("time,value\n01/02/2024 10:00,5\n")
    found = faults(configure({"lab_files": {"folder": "lab"}}, store={"max_megabytes": 1e12}), 1)
    assert ("today.csv" in found["L lab folder"], "max_megabytes" in found["Disk"]) == (True, True)


def test_a_file_that_is_no_config_fails_alone(tmp_path):
    assert faults(write_config(tmp_path, {"colour": 1}), 1).keys() == {"Config"}


def test_live_values_in_another_unit_than_the_history_are_noticed(tmp_path, configure):
    flow = np.random.default_rng(0).normal(400, 15, 500)
    flow[:15] = 0  # a stop
    rows = "".join(f"{iso(1.7e9 + 60 * row)},{value}\n" for row, value in enumerate(flow))
    (tmp_path / "tags.csv").write_text(f"time,F\n{rows}")
    inputs = {name: {"node": node_id(name), "column": "F", "unit": "m³/h"} for name in ("same", "mass", "litres")}
    config = configure({"inputs": inputs | {"scaled": inputs["mass"] | {"scale": 0.8}}})
    softsensor("import", "--config", config, "--tags", tmp_path / "tags.csv")
    found = faults(config, 0)
    assert found.keys() == {"L history", "L input mass", "L input litres"}
    assert "server's unit is t/h" in found["L input mass"]
    assert "it reads 502.5" in found["L input mass"]
    assert "scale = 0.001" in found["L input litres"]

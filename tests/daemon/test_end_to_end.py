"""The daemon between real servers."""

import os
import subprocess
import time

import httpx
import pytest

from softsensor.adapters.files import write_csv
from softsensor.core.times import iso
from tests.support import live_toy, toy
from tests.support.daemon import Daemon, Simulator, command
from tests.support.node_opcua import node_id
from tests.support.servers import InfluxDB, VictoriaMetrics, free_port, wait_until


def test_a_replayed_plant_ends_as_predictions_in_influxdb(tmp_path):
    plant, recording = toy.plant(assays=70), tmp_path / "plant"
    recording.mkdir()
    with (recording / "tags.csv").open("w", newline="") as file:
        write_csv(file, ("time", *"abc"), zip(map(iso, plant.readings.times), *plant.readings.values.T, strict=True))
    with (recording / "assays.csv").open("w", newline="") as file:
        rows = [(iso(result.drawn_at), iso(result.reported_at), result.value) for result in plant.results]
        write_csv(file, ("sampled_at", "reported_at", "value"), rows)
    sensor = toy.TABLE | {"retune_every": "2h"}
    sensor["inputs"] = {name: {"node": f"nsu=urn:softsensor:simulator;s={name}"} for name in "abc"}
    lab = "nsu=urn:softsensor:simulator;s=Lab."
    sensor["assay_nodes"] = {"value_node": f"{lab}Value", "time_node": f"{lab}DrawnAt"}
    with Simulator(tmp_path, "--replay", recording, "--lockstep", "--speed=2000") as plc, InfluxDB(tmp_path) as influx:
        document = {"simulated": True, "opcua": {"url": plc.url, "security": "none"}, "sensors": {"toy": sensor}}
        with Daemon(tmp_path, document | {"influxdb": live_toy.settings_table(influx.settings())}) as daemon:
            daemon.wait_for(lambda view: view["status"] == "bad" and view["model"], 120)
            wait_until(lambda: len(daemon.get("models")) > 1)
            assert daemon.stop() == 0
        shown = {row["time"] / 1000: row for row in influx.query("SELECT * FROM prediction")}
        assays = influx.query("SELECT value FROM assay WHERE shown = true")
        retunes = influx.query("SELECT * FROM model WHERE change = 'retune'")
    assert set(plant.readings.times) <= set(shown)
    assert [row["value"] for row in assays] == pytest.approx([result.value for result in plant.results])
    assert len(retunes) > 1
    assert {row["simulated"] for row in shown.values()} == {"true"}
    assert all(row["value"] is None for row in shown.values() if row["status"] == "collecting")
    assert [shown[r.drawn_at]["value"] for r in plant.results[-5:]] == pytest.approx(
        [r.value for r in plant.results[-5:]], abs=1.5
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A secured node-opcua with a login, the v2 API, write-back, and all three automatic sources of assays."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "lab").mkdir()
    (folder / "password").write_text("s3cret-word\n")
    sensor = {
        "write_back": {role: node_id(role) for role in live_toy.OUTPUTS},
        "control": {"ok_delay": "0.3s"},
        "assay_nodes": {"value_node": node_id("lab_value"), "time_node": node_id("lab_time"), "settle": "0.5s"},
        "lab_files": {"folder": "lab"},
    }
    with live_toy.server(folder, users={"sensor": "s3cret-word"}) as plc, VictoriaMetrics(folder) as database:
        opcua = live_toy.settings_table(plc.settings(user="sensor", password_file="password"))
        influxdb = live_toy.settings_table(database.settings())
        with live_toy.daemon(folder, plc, sensor=sensor, opcua=opcua, influxdb=influxdb) as daemon:
            daemon.wait_for(lambda view: view["ok_for_control"])
            yield plc, database, daemon


def drawn(daemon, at):
    return [assay["value"] for assay in daemon.get("assays", start=iso(at), end=iso(at))]


def test_predictions_reach_the_v2_api_and_the_control_system(site):
    plc, database, daemon = site
    plc.take_writes()
    written = wait_until(lambda: [value for name, value, *_ in plc.take_writes() if name == "value"])[0]
    assert written == pytest.approx(daemon.get()["control_value"], abs=0.2)
    [series] = wait_until(lambda: database.export("prediction_control_value"))
    assert series["metric"]["sensor"] == "toy"
    assert series["values"][-1] == pytest.approx(written, abs=0.2)


def test_a_bad_tag_is_named_and_the_loss_of_all_sheds_control(site):
    plc, _, daemon = site
    plc.set({"b": 10.0}, status="BadSensorFailure")
    view = daemon.wait_for(lambda view: "bad_input" in view["causes"])
    assert view["reason"].split(";")[0] == "b is bad"
    assert "BadSensorFailure" in view["inputs"][1]["problem"]
    plc.set(live_toy.STEADY, status="BadSensorFailure")
    view = daemon.wait_for(lambda view: view["status"] != "good")
    assert not view["ok_for_control"]
    plc.set(live_toy.STEADY)
    daemon.wait_for(lambda view: view["ok_for_control"])


def test_an_assay_comes_from_nodes_that_change_one_after_the_other(site):
    plc, _, daemon = site
    at, value = time.time() // 1 - 100, round(daemon.get()["value"], 2)
    plc.set({"lab_value": value})
    plc.set({"lab_time": at})
    assert wait_until(lambda: drawn(daemon, at)) == [value]


def test_a_lab_file_that_is_rewritten_is_a_correction_and_a_broken_one_is_reported(site):
    *_, daemon = site
    at, value = time.time() // 1 - 200, round(daemon.get()["value"], 1)
    export = daemon.config_file.parent / "lab" / "today.csv"
    for result in (value, value + 0.125):
        export.write_text(f"Sampled at;Result\n{iso(at)};{result}\n")
        wait_until(lambda result=result: drawn(daemon, at) == [result])
    export.write_text("Sampled at;Result\n01/02/2024 10:00;41\n")
    daemon.wait_for(lambda view: any("today.csv" in problem for problem in view["problems"]))
    export.unlink()
    daemon.wait_for(lambda view: not any("today.csv" in problem for problem in view["problems"]))


def test_no_secret_is_shown_and_a_stop_tells_the_control_system(site):
    plc, _, daemon = site
    shown = [daemon.http.get(path).text for path in ("/metrics", "/api/v1/status", "/api/v1/audit")]
    assert daemon.stop() == 0
    assert not any("s3cret" in text for text in (*shown, daemon.log()))
    last = {name: value for name, value, *_ in plc.take_writes()}
    assert (last["status"], last["ok_for_control"], plc.sessions()[0]) == (5, False, 0)
    daemon.start()


def test_an_assay_drawn_while_the_daemon_was_off_pairs_with_the_servers_history(tmp_path):
    now, inputs = time.time() // 1, {"a": {"node": node_id("a")}}
    with live_toy.server(tmp_path) as plc:
        plc.add_history("a", [(now - 3000 + 30 * index, float(index)) for index in range(95)])
        sensors = {"toy": toy.TABLE | {"inputs": inputs, "sample_period": "0.1s"}}
        daemon = Daemon(tmp_path, {"opcua": live_toy.settings_table(plc.settings()), "sensors": sensors})
        with daemon.open_store() as store:
            store.records.put_state("toy", "read_until", now - 3000)
        with daemon:
            daemon.post("assays", value=1, drawn_at=iso(now - 280))
            daemon.wait_for(lambda view: view["assays"] == 1)
        with daemon.open_store() as store:
            assert store.records.windows("toy")[1].cells[[0, 10], 0] == pytest.approx([90, 70.9], abs=0.4)


def test_assays_are_polled_from_influxdb(tmp_path):
    at = time.time() // 1 - 100
    sensor = {"assay_influxdb": {"measurement": "lims", "poll_every": "0.2s"}}
    with live_toy.server(tmp_path) as plc, InfluxDB(tmp_path) as influx:
        settings = live_toy.settings_table(influx.settings())
        with live_toy.daemon(tmp_path, plc, sensor=sensor, influxdb=settings) as daemon:
            for value in (51.5, 51.25):
                influx.request("/write", f"lims value={value} {at:.0f}".encode(), db="softsensor", precision="s")
                wait_until(lambda value=value: drawn(daemon, at) == [value])


def test_over_tls_with_closed_reads_the_local_command_still_finds_its_way(tmp_path):
    subject = "-subj", "/CN=softsensor.plant.example", "-keyout", "key.pem", "-out", "cert.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject], cwd=tmp_path, check=True)
    http = {"port": 0, "tls_certificate": "cert.pem", "tls_key": "key.pem", "open_reads": False}
    sensors = {"Lout": {"inputs": {"T1": {"node": "ns=2;s=T1"}}}}
    with Daemon(
        tmp_path, {"opcua": {"url": f"opc.tcp://127.0.0.1:{free_port()}"}, "sensors": sensors, "http": http}
    ) as daemon:
        assert daemon.command("status", code=4).stdout.startswith("https://127.0.0.1")
        codes = [
            httpx.get(daemon.url + path, verify=False).status_code
            for path in ("/api/v1/status", "/metrics", "/healthz")
        ]
        assert codes == [401, 401, 200]
        assert (
            "CERTIFICATE_VERIFY_FAILED"
            in command("status", env=os.environ | {"SOFTSENSOR_URL": daemon.url}, code=3).stderr
        )

"""Starting, stopping, reloading, and a training process that fails."""

import copy
import signal
import socket
import sqlite3
from contextlib import closing

import psutil
import pytest

from softsensor.adapters.store.sensor.state import SensorState
from tests.support.daemon import Daemon, Simulator, command, evaporator_daemon
from tests.support.servers import wait_until


@pytest.fixture
def plant(tmp_path):
    with Simulator(tmp_path) as simulator:
        yield simulator


def training_process(daemon):
    """Once it runs its own program: a child that is suspended before that holds up its parent."""
    child = wait_until(lambda: psutil.Process(daemon.process.pid).children(), 60)[0]
    wait_until(lambda: "softsensor.daemon.training.training_process" in child.cmdline())
    return child


def test_with_no_history_it_collects_and_an_import_beside_it_brings_a_model(tmp_path, plant):
    with evaporator_daemon(tmp_path, plant, days=0) as daemon:
        view = daemon.wait_for(lambda view: view["at"])
        assert (view["reason"], view["value"]) == ("collecting: 0 of 30 assays", None)
        assert [daemon.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert "Too few assays" in daemon.command("retrain").stdout
        assert "already running" in command("run", "--config", daemon.config_file, code=1).stderr
        command("simulate", "--history", tmp_path / "old", "--days", 8, "--start", "2026-01-01")
        files = "--tags", tmp_path / "old/tags.csv", "--assays", tmp_path / "old/assays.csv"
        daemon.command("import", *files)
        assert daemon.wait_for(lambda view: view["value"])["model"]["version"] == 1
        assert daemon.stop() == 0
        assert "not running" in daemon.command("status", code=3).stderr


def test_what_was_acknowledged_survives_a_kill_and_a_due_retune_is_still_due(tmp_path, plant):
    with evaporator_daemon(tmp_path, plant, sensor={"retune_every": "100d"}) as daemon:
        view = daemon.wait_for(lambda view: view["value"])
        assay = daemon.post("assays", value=view["value"], drawn_at="now")
        daemon.post("service", in_service=False)
        daemon.kill()
        with daemon.open_store() as store:
            state = SensorState(store.records, "evaporator")
            state.save_last_retune(state.last_retune_at() - 100 * 86400)
        daemon.start()
        daemon.wait_for(lambda view: view["retrain"]["state"] == "running")
        daemon.kill()
        daemon.start()
        assert assay.pop("entry") == "new"
        assert assay in daemon.get("assays")
        view = daemon.wait_for(lambda view: view["retrain"]["version"] == 2)
        assert (view["status"], view["missed_samples"]) == ("out_of_service", 0)


def test_a_training_process_that_dies_hangs_or_has_no_memory_leaves_the_old_model_serving(tmp_path, plant):
    faults = {
        "died": lambda child: child.kill(),
        "took over": lambda child: child.suspend(),
        "memory": lambda child: child.rlimit(psutil.RLIMIT_DATA, (1, 1)),
    }
    with evaporator_daemon(tmp_path, plant) as daemon:
        daemon.wait_for(lambda view: view["value"])
        daemon.post("events", kind="excluded", start="2025-12-25 00:00", end="2025-12-25 05:00")
        for words, fault in faults.items():
            daemon.configure(daemon.document | {"training": {"timeout": "3s" if words == "took over" else "60s"}})
            daemon.post("/reload")
            wait_until(lambda: not psutil.Process(daemon.process.pid).children())
            daemon.post("retrain")
            fault(training_process(daemon))
            view = daemon.wait_for(lambda view: view["retrain"]["state"] == "failed")
            assert words in view["retrain"]["message"]
            assert (view["model"]["version"], view["value"] is None) == (1, False)
        daemon.configure(daemon.document | {"training": {}})
        daemon.command("reload")
        assert "Model 2" in daemon.command("retrain", code=None).stdout


def test_a_reload_adds_a_sensor_and_a_bad_config_changes_nothing(tmp_path, plant):
    with evaporator_daemon(tmp_path, plant) as daemon:
        daemon.wait_for(lambda view: view["value"])
        good = copy.deepcopy(daemon.document)
        daemon.configure(good | {"timezon": "UTC"})
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: any("did you mean timezone?" in problem for problem in daemon.get("/status")["problems"]))
        good["sensors"]["evaporator"]["unit"] = "kg/m³"
        good["sensors"]["ghost"] = {"inputs": {"X": {"node": "ns=2;s=nothing"}}, "sample_period": "2min"}
        daemon.configure(good)
        daemon.process.send_signal(signal.SIGHUP)
        now = daemon.wait_for(lambda view: view["unit"] == "kg/m³")["at"]
        view = daemon.wait_for(lambda view: view["at"] > now and "ghost" in daemon.get("/sensors"))
        assert (view["value"] is None, view["model"]["version"]) == (False, 1)
        wait_until(lambda: "X is missing" in daemon.get("/sensors/ghost")["reason"])
        assert daemon.get("/status")["problems"] == []


def test_a_model_waits_for_approval_and_a_rollback_outlives_a_restart(tmp_path, plant):
    with evaporator_daemon(tmp_path, plant, sensor={"approval": True}) as daemon:
        assert daemon.wait_for(lambda view: view["shadow"])["value"] is None
        daemon.command("model", "approve", 1)
        daemon.wait_for(lambda view: view["value"])
        daemon.document["sensors"]["evaporator"]["lag_range"] = "100min"
        daemon.configure(daemon.document)
        daemon.command("reload")
        assert "settings_changed" in daemon.wait_for(lambda view: view["shadow"] == 2)["causes"]
        daemon.command("model", "approve", 2)
        rollback = "/api/v1/sensors/evaporator/rollback"
        assert daemon.get()["rollback_to"] == 1
        assert "model 2 serves now" in daemon.http.post(rollback, json={"serving": 1}).json()["error"]
        assert "Model 1 serves. It holds" in daemon.command("model", "rollback").stdout
        assert daemon.http.post(rollback, json={"serving": 2, "to": 1}).status_code == 409
        assert not any("waits for" in model["verdict"] for model in daemon.get("models"))
        daemon.kill()
        daemon.start()
        assert [model["state"] for model in daemon.get("models")] == ["retired", "serving"]
        assert "Release it" in daemon.command("retrain", code=4).stdout
        assert not daemon.post("release")["held"]


def test_a_damaged_model_is_replaced_and_never_serves(tmp_path, plant):
    with evaporator_daemon(tmp_path, plant) as daemon:
        daemon.wait_for(lambda view: view["value"])
        daemon.stop()
        with closing(sqlite3.connect(daemon.config.state_dir / "records.db")) as db, db:
            db.execute("UPDATE models SET json = json_set(json, '$.hyperparameters', json('{}'))")
        daemon.start()
        assert daemon.wait_for(lambda view: view["value"])["model"]["version"] == 2
        assert "model 1 cannot serve" in daemon.log()


def test_with_the_server_down_it_runs_and_says_so_and_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        sensors = {"Lout": {"inputs": {"T1": {"node": "ns=2;s=T1"}}, "sample_period": "0.1s"}}
        document = {"opcua": {"url": f"opc.tcp://127.0.0.1:{port}"}, "sensors": sensors}
        daemon = Daemon(tmp_path, document | {"http": {"port": port}})
        assert "change http.port" in command("run", "--config", daemon.config_file, code=1).stderr
    with Daemon(tmp_path, document) as daemon:
        assert "T1 is missing" in daemon.wait_for(lambda view: view["at"])["reason"]
        assert "OPC UA: not connected" in daemon.command("status", code=4).stdout

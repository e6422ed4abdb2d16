"""Advice, the weekly report and moving a model, through the commands and the API of a running daemon."""

import csv
import json

import pytest

import softsensor
from tests.support.daemon import Simulator, evaporator_daemon


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    sensor = {"spec": [220, 260], "look_ahead": "15min", "retune_every": "100d"}
    with Simulator(folder, "--lockstep", "--speed=120", "--start=2026-01-01") as plant:
        running = evaporator_daemon(folder, plant, days=20, sensor=sensor)
        sensors = running.document["sensors"]
        fresh = sensors["evaporator"] | {"approval": True}
        running.configure(running.document | {"sensors": sensors | {"fresh": fresh}})
        with running:
            first = running.wait_for(lambda view: view["value"])
            running.wait_for(lambda view: view["at"] > first["at"])
            yield running


def text(daemon, *arguments, code=0):
    done = daemon.command(*arguments, "--sensor", "evaporator", code=code)
    return done.stdout + done.stderr


def test_the_status_the_metrics_and_the_export_have_the_advice(daemon):
    view = daemon.get()
    assert (view["spec"], view["look_ahead"]) == ({"low": 220, "high": 260}, 900)
    assert 0 <= view["off_spec"] <= 1
    assert [view["ahead"], view["settled"]] == pytest.approx([view["value"]] * 2, abs=25)
    status = text(daemon, "status", code=None)
    assert all(words in status for words in ("(spec: 220 to 260)", "In 15 min: 2"))
    assert 'softsensor_off_spec_ratio{sensor="evaporator"}' in daemon.http.get("/metrics").text
    *_, last = csv.DictReader(text(daemon, "export", "predictions").splitlines())
    assert all(last[name] for name in ("off_spec", "ahead", "settled"))


def test_the_parts_add_up_to_the_change_of_what_was_published(daemon):
    found = daemon.get("explain", start="1h ago")
    published = [value for value in daemon.get("trend", end=found["end"])["value"] if value]
    assert found["end_value"] == published[-1]
    parts = [found["lab"], found["model"], *(part["change"] for part in found["inputs"])]
    assert sum(parts) == pytest.approx(found["end_value"] - found["start_value"])
    assert "the lab's corrections" in text(daemon, "explain", "--since", "1h")
    assert "fewer than two values" in text(daemon, "explain", "--since", "9d", "--until", "8d", code=1)


def test_what_if_answers_or_declines_and_changes_nothing(daemon):
    audit = daemon.get("/audit")
    answer = json.loads(text(daemon, "whatif", "F2=+2%", "--json"))
    assert 1 < answer["change"][-1] < 6
    assert "To settle at" in text(daemon, "whatif", "--move", "F2", "--target", round(answer["value"][-1]))
    assert "with a chance of 90%" in text(daemon, "whatif", "--move", "F2", "--chance", "90%")
    assert "outside the range that the assays cover" in text(daemon, "whatif", "F2=+80%", code=1)
    refusals = [daemon.http.get(f"/api/v1/sensors/{path}") for path in ("fresh/whatif", "evaporator/setting?move=F2")]
    assert [reply.status_code for reply in refusals] == [422, 422]
    assert "collecting" in refusals[0].text
    assert daemon.get("/audit") == audit


def test_a_model_moves_to_a_sensor_with_no_history_through_approval(daemon, tmp_path):
    file = tmp_path / "model.json"
    text(daemon, "model", "export", file)
    assert "exists" in text(daemon, "model", "export", file, code=1)
    assert softsensor.Sensor.load(file).inputs.loc["F2", "gain"] > 0
    assert "nsu=" not in file.read_text()
    assert json.loads(file.read_text())["model"] == daemon.get("model-file")["model"]
    assert "serves already" in text(daemon, "model", "import", file, code=1)
    assert "not a sensor file" in text(daemon, "model", "import", daemon.config_file, code=1)

    said = daemon.command("model", "import", file, "--sensor", "fresh", "--why", "from the laptop").stdout
    assert all(words in said for words in ("It was imported", "waits for an engineer", "assays too"))
    daemon.post("/sensors/fresh/approve", version=1)
    assert daemon.get("/sensors/fresh")["model"]["inputs"]["F2"]["gain"] > 0
    assert [entry["why"] for entry in daemon.get("/audit") if entry["action"] == "import model"] == ["from the laptop"]
    assert [model["version"] for model in daemon.get("models")] == [1]


def test_the_weekly_report_is_written_beside_the_running_daemon(daemon, tmp_path):
    answer = json.loads(daemon.command("report", "--all", "--html", tmp_path / "week.html", "--json").stdout)
    assert [sensor["sensor"] for sensor in answer] == ["evaporator", "fresh"]
    assert "simulated data" in (tmp_path / "week.html").read_text()

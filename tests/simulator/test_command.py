import csv
import signal
import subprocess
import sys
import tomllib

import pytest
from typer.testing import CliRunner

from softsensor.cli.main import app
from softsensor.config.loading import load
from softsensor.errors import UserError
from softsensor.simulator.evaporator import DEFAULT_START, history
from softsensor.simulator.sources import read_replay

START = ("--start", "2026-01-03T01:00+01:00")


def simulate(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)], catch_exceptions=False)


def test_history_reads_back_as_the_plant_that_ends_at_the_start(tmp_path):
    for _ in range(2):
        said = simulate("--history", tmp_path, "--days", 2, "--seed", 4, *START, "--save-config", tmp_path / "c.toml")
    assert "--seed 4 --start 2026-01-03T00:00:00Z" in said.output
    assert "simulated" in (tmp_path / "SIMULATED.txt").read_text(encoding="utf-8")
    expected = history(2, seed=4, start=DEFAULT_START)
    replay = read_replay(tmp_path)
    values, results = replay.advance(expected.times[-1])
    assert values == [tag.values[-1] for tag in expected.tags.values()]
    assert results == expected.assays


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_history_has_the_truth_for_each_row_of_tags(tmp_path):
    simulate("--history", tmp_path, "--days", 2, "--seed", 4, *START)
    truth = rows(tmp_path / "truth.csv")
    assert [row["time"] for row in truth] == [row["time"] for row in rows(tmp_path / "tags.csv")]
    assert [float(row["value"]) for row in truth] == pytest.approx(history(2, seed=4).truth, abs=0.005)


def test_history_holds_a_sites_signals_and_says_how_to_carry_them_on(tmp_path):
    signals = "--lab-input --pump --grades --analyser --analyser-fault fail,2026-01-09T08:00:00Z,2h"
    signals += " --analyser-fault spike,2026-01-09T12:00:00Z,-30.0"
    said = simulate("--history", tmp_path, "--days", 10, "--start", "2026-01-11", *signals.split())
    assert f"--start 2026-01-11T00:00:00Z {signals}\n" in said.output
    tags = {row["time"]: row for row in rows(tmp_path / "tags.csv")}
    failed, sound = tags["2026-01-09T09:00:00Z"], tags["2026-01-09T11:00:00Z"]
    assert list(sound) == ["time", "T1", "F1", "T2", "F2", "Pump", "Analyser", "AnalyserValid", "Grade"]
    assert [float(row["AnalyserValid"]) for row in (failed, sound)] == [0, 1]
    assert {row["Pump"] for row in tags.values()} == {"On", "Off"}
    assert {row["Grade"] for row in tags.values()} == {"A", "B", "C"}
    feed = rows(tmp_path / "Lin.csv")
    assert list(feed[0]) == ["sampled_at", "reported_at", "Lin"]
    assert len(feed) > 50

    simulate("--history", tmp_path, "--days", 1)
    assert not (tmp_path / "Lin.csv").exists()


def test_a_file_that_was_added_to_a_simulated_folder_is_kept(tmp_path):
    simulate("--history", tmp_path, "--days", 1)
    (tmp_path / "Lin.csv").write_text("precious")
    simulate("--history", tmp_path, "--days", 1)
    with pytest.raises(UserError, match="choose another"):
        simulate("--history", tmp_path, "--days", 1, "--lab-input")
    assert (tmp_path / "Lin.csv").read_text() == "precious"


def test_a_replay_takes_no_added_signal():
    with pytest.raises(UserError, match="leave out --replay"):
        simulate("--replay", "plant", "--pump")


@pytest.mark.parametrize(("copies", "last", "node"), [(0, "evaporator", "F2"), (3, "evaporator-2", "2.F2")])
def test_the_daemon_accepts_the_saved_config(tmp_path, copies, last, node):
    simulate("--history", tmp_path, "--days", 1, "--copies", copies, "--save-config", tmp_path / "c.toml")
    config = load(tmp_path / "c.toml", live=True)
    assert config.simulated
    assert list(config.sensors)[-1] == last
    assert config.sensors[last].inputs["F2"].node == f"nsu=urn:softsensor:simulator;s={node}"


@pytest.mark.parametrize("name", ["tags.csv", "truth.csv", "c.toml"])
def test_someone_elses_file_is_kept(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(UserError, match="choose another"):
        simulate("--history", tmp_path, "--days", 1, "--save-config", tmp_path / "c.toml")
    assert (tmp_path / name).read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("--start", "Tuesday"), "write one such as"),
        (("--days", "nan"), "change --days"),
        (("--days", 1e6), "change --days"),
        (("--replay", "plant"), "leave out one"),
        (("--analyser-fault", "freeze"), "such as freeze,"),
        (("--analyser-fault", "melt,2026-01-01,6h"), "such as freeze,"),
        (("--analyser-fault", "fail,noon,6h"), "write one such as"),
        (("--analyser-fault", "fail,2026-01-01,6"), "a number and a unit"),
        (("--analyser-fault", "spike,2026-01-01,nan"), "a number of g/L"),
    ],
)
def test_bad_options_get_a_remedy(tmp_path, arguments, remedy):
    with pytest.raises(UserError, match=remedy):
        simulate("--history", tmp_path, *arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_replay_says_when_it_is_ready_and_ended_and_stops_cleanly(tmp_path, stop):
    simulate("--history", tmp_path, "--days", 1, *START)
    command = [sys.executable, "-m", "softsensor", "simulate", "--port", "0", "--speed", "1e6", "--replay", tmp_path]
    command += ["--save-config", tmp_path / "c.toml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline()
            assert tomllib.loads((tmp_path / "c.toml").read_text(encoding="utf-8"))["opcua"]["url"] in ready
            assert "The replay has ended" in process.stdout.readline()
            process.send_signal(stop)
            assert process.communicate() == ("", "")
            assert process.returncode == 0
        finally:
            process.kill()

import re
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.wide_plant import wide_plant
from softsensor.config import load
from softsensor.errors import UserError
from softsensor.numerics.types import no_progress
from softsensor.studies.holdout import hold_out
from softsensor.studies.selection import rank
from tests.support.studies import exported, run, table


def test_it_finds_five_delayed_non_linear_inputs_among_fifty():
    plant, true = wide_plant(seed=11)
    assert sorted(rank(hold_out(plant, no_progress)).chosen) == true


def test_later_assays_do_not_change_the_ranking():
    plant, _ = wide_plant(seed=12, tags=8, assays=100)
    changed = [*plant.results[:70], *(replace(result, value=1.0) for result in plant.results[70:])]
    assert rank(hold_out(plant, no_progress)) == rank(hold_out(replace(plant, results=changed), no_progress))


def test_no_earlier_assay_is_reported_after_a_later_one_is_drawn():
    plant, _ = wide_plant(seed=12, tags=5, assays=100)
    slow = [replace(result, reported_at=result.drawn_at + 5.5 * 1800) for result in plant.results]
    holdout = hold_out(replace(plant, results=slow), no_progress)
    assert (len(holdout.earlier), len(holdout.later)) == (65, 30)


def test_the_command_ranks_scores_and_saves_a_config(tmp_path):
    plant, true = wide_plant(seed=13, tags=12, assays=200)
    constant, spare = sorted(set(range(12)) - set(true))[:2]
    values = plant.readings.values
    values[:, constant] = 7.0
    values[:, spare] = values[:, true[0]] + 0.3 * values[:, true[0]].std() * np.sin(np.arange(len(values)) ** 2)
    names = [f"TI{100 + tag}" for tag in true]
    files = exported(plant, tmp_path)
    printed = run("select", *files, "--ranking", tmp_path / "rank.csv", "--save-config", tmp_path / "new.toml")
    assert sorted(re.search("Wire up: (.*)", printed)[1].split(", ")) == names
    assert f"Left out: 'TI{100 + constant}' is constant." in printed
    chosen, last_lab = (float(re.search(rf"{row} +(\S+)", printed)[1]) for row in ("chosen tags", "last lab value"))
    later = np.array([result.value for result in plant.results[139:]])
    assert last_lab == pytest.approx(np.sqrt(np.mean(np.diff(later) ** 2)), rel=1e-3)
    assert chosen < last_lab
    rows = {row["tag"]: row for row in table(tmp_path / "rank.csv")}
    assert len(rows) == 11
    assert rows[f"TI{100 + spare}"]["moves_with"] == names[0]
    assert sorted(load(tmp_path / "new.toml").sensors["product"].inputs) == names
    # A config gives the timing, but does not narrow the search.
    assert "11 tags ranked" in run("select", *files, "--config", tmp_path / "new.toml")


def test_an_export_may_have_more_tags_than_a_sensor(tmp_path):
    plant, _ = wide_plant(seed=14, tags=210, assays=45)
    drawn = plant.readings.times.searchsorted([result.drawn_at for result in plant.results])
    acting = plant.readings.values[drawn, 209]
    values = (acting + 0.1 * acting.std() * np.random.default_rng(0).normal(size=45)).tolist()
    results = [replace(result, value=value) for result, value in zip(plant.results, values, strict=True)]
    printed = run("select", *exported(replace(plant, results=results), tmp_path))
    assert "Wire up: TI309\n" in printed
    assert "the best 200 tags" in printed


@pytest.mark.parametrize("command", ["select", "formula"])
def test_data_that_cannot_teach_gets_a_clear_error(command, tmp_path):
    plant, _ = wide_plant(seed=15, tags=5, assays=40)
    with pytest.raises(UserError, match=r"only 20 of the 20 assays .* 30 are needed"):
        run(command, *exported(replace(plant, results=plant.results[:20]), tmp_path))
    with pytest.raises(UserError, match="assays are all 3"):
        run(command, *exported(replace(plant, results=[replace(r, value=3.0) for r in plant.results]), tmp_path))
    plant.readings.values[:] = 0.1
    with pytest.raises(UserError, match=r"no tag can be an input .'TI100' is constant"):
        run(command, *exported(plant, tmp_path))


def test_ctrl_c_stops_it_cleanly(tmp_path):
    files = exported(wide_plant(seed=16, tags=10)[0], tmp_path)
    command = [sys.executable, "-m", "softsensor", "select", *files, "--ranking", tmp_path / "rank.csv"]
    # A test run in the background would otherwise pass on that SIGINT is ignored.
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        next(line for line in process.stderr if line.startswith("Select: 0%"))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not (tmp_path / "rank.csv").exists()

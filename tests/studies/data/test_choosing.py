import tomllib

import numpy as np
import pytest

from softsensor.core.times import iso
from softsensor.studies.data.choosing import DataChoice
from softsensor.studies.loading import Sources, load_plant
from tests.support import toy
from tests.support.command_line import softsensor, write_config
from tests.support.studies import exported, table

PLANT = toy.plant(assays=40)
DRAWS = [iso(result.drawn_at) for result in PLANT.results]


def test_a_saved_config_keeps_the_chosen_periods_and_tags(tmp_path):
    files, saved = exported(PLANT, tmp_path), tmp_path / "saved.toml"
    choice = (
        "--from",
        DRAWS[2],
        "--to",
        DRAWS[29],
        "--exclude-period",
        f"{DRAWS[5]},{DRAWS[8]}",
        "--drop",
        "b",
        "--keep",
        "c",
    )
    softsensor("backtest", *files, *choice, "--save-config", saved, "--predictions", tmp_path / "out.csv")
    chosen = [*DRAWS[2:5], *DRAWS[8:30]]
    assert [row["sampled_at"] for row in table(tmp_path / "out.csv")] == chosen
    assert list(tomllib.loads(saved.read_text())["sensors"]["product"]["inputs"]) == ["a", "c"]
    plant, _ = load_plant(Sources([files[1]], [files[3]], saved), print)
    assert [iso(result.drawn_at) for result in plant.results] == chosen
    assert (iso(plant.readings.times[0]), iso(plant.readings.times[-1])) == (DRAWS[2], DRAWS[29])


def test_with_a_config_a_dropped_tag_still_feeds_its_expression(tmp_path):
    _, tags, _, assays = exported(PLANT, tmp_path, ["FI 1", "FI 2", "TI 3"])
    inputs = {"F1": {"column": "FI 1"}, "F2": {"column": "FI 2"}, "ratio": {"expression": "F2 / F1"}}
    config = write_config(tmp_path, {"sensors": {"L": {"inputs": inputs}}})
    plant, _ = load_plant(Sources([tags], [assays], config, choice=DataChoice(drop=["F?"], keep=["TI*"])), print)
    assert (list(plant.settings.inputs), list(plant.settings.read_tags)) == (["ratio", "TI 3"], ["TI 3", "F1", "F2"])
    np.testing.assert_allclose(plant.readings.values, PLANT.readings.values[:, [2, 0, 1]])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--drop", "d"), "no column is named 'd'"),
        (("--drop", "*"), "all are dropped"),
        (("--drop", "a", "--keep", "a"), "both dropped and named"),
        (("--from", "2024-01-01"), "leave too little"),
        (("--from", DRAWS[9], "--to", DRAWS[2]), "--from is not before --to"),
        (("--exclude-period", DRAWS[3]), "is not a period"),
    ],
)
def test_slips_are_refused_before_the_long_run(tmp_path, options, words):
    assert words in softsensor("select", *exported(PLANT, tmp_path), *options, code=1).err


def test_another_sensors_value_is_replayed_from_the_same_files(tmp_path):
    _, tags, _, assays = exported(PLANT, tmp_path)
    header, *rows = assays.read_text().splitlines()
    for name in ("Lmid", "Lout"):
        (tmp_path / f"{name}.csv").write_text("\n".join([header.replace("value", name), *rows[:30]]))
    sensors = {
        "Lmid": toy.TABLE | {"inputs": {"a": {}, "b": {}}, "retune_every": "100d"},
        "Lout": toy.TABLE | {"inputs": {"c": {}, "mid": {"expression": "Lmid"}}},
    }
    labs = [tmp_path / "Lmid.csv", tmp_path / "Lout.csv"]
    plant, _ = load_plant(Sources([tags], labs, write_config(tmp_path, {"sensors": sensors}), "Lout"), print)
    at_draws = plant.readings.values[45::15, 1][:30]
    assert np.isnan(at_draws[:20]).all()
    assert np.nanmean(abs(at_draws - [result.value for result in PLANT.results[:30]])) < 1

import csv
import re
from dataclasses import replace

import numpy as np
import pytest

from softsensor.adapters.files import write_csv
from softsensor.config import load
from softsensor.core.times import iso
from softsensor.studies.backtest.scoring import Scores
from tests.support import toy
from tests.support.command_line import softsensor, write_config

PLANT = toy.plant(assays=40)
TAGS = dict(zip("abc", PLANT.readings.values.T, strict=True))


def save(path, header, rows):
    with path.open("w", newline="") as file:
        write_csv(file, header, rows)
    return path


def files(folder, tags=TAGS, results=PLANT.results):
    rows = zip(map(iso, PLANT.readings.times), *(values.tolist() for values in tags.values()), strict=True)
    lab = [(iso(result.drawn_at), iso(result.reported_at), float(result.value)) for result in results]
    return [
        *("--tags", save(folder / "tags.csv", ["time", *tags], rows)),
        *("--assays", save(folder / "assays.csv", ["sampled_at", "reported_at", "value"], lab)),
    ]


def config(folder, **keys):
    table = toy.TABLE | {"inputs": {name: {} for name in TAGS}} | keys
    return ["--config", write_config(folder, {"state_dir": ".", "sensors": {"toy": table}})]


def predictions(folder, *options):
    softsensor("backtest", *options, "--predictions", folder / "out.csv")
    return list(csv.reader((folder / "out.csv").read_text().splitlines()))[1:]


def test_one_mistyped_assay_does_not_turn_the_verdict(tmp_path):
    results = list(PLANT.results)
    results[30] = replace(results[30], value=100 * results[30].value)
    said = softsensor("backtest", *files(tmp_path, results=results)).out
    assert "Assays held back: 1." in said
    assert "The tags predict the target: on the 24 assays that were taken" in said


def test_useless_tags_are_said_to_be(tmp_path):
    noise = np.random.default_rng(0).normal(size=len(PLANT.readings.times))
    assert "These tags do not predict" in softsensor("backtest", *files(tmp_path, {"noise": noise})).out


@pytest.mark.parametrize("held_forward", [False, True])
def test_the_lab_result_in_the_historian_is_no_input(tmp_path, held_forward):
    lab = np.full(len(PLANT.readings.times), np.nan)
    for result in PLANT.results:
        row = PLANT.readings.times.searchsorted(result.drawn_at)
        lab[row : None if held_forward else row + 1] = result.value
    assert predictions(tmp_path, *files(tmp_path, TAGS | {"LIMS": lab})) == predictions(tmp_path, *files(tmp_path))


def test_an_analyser_that_agrees_with_the_lab_stays_an_input(tmp_path):
    rows = PLANT.readings.times.searchsorted([result.drawn_at for result in PLANT.results])
    exact = [replace(result, value=TAGS["a"][row]) for result, row in zip(PLANT.results, rows, strict=True)]
    assert "repeats the lab" not in softsensor("backtest", *files(tmp_path, results=exact)).err


def test_an_export_for_each_tag_can_be_given_by_a_wildcard(tmp_path):
    *_, assays = given = files(tmp_path)
    times = list(map(iso, PLANT.readings.times))
    exports = [
        save(tmp_path / f"{name}.csv", ["time", name], zip(times, TAGS[name].tolist(), strict=True)) for name in TAGS
    ]
    assert predictions(tmp_path, "--tags", *exports, "--assays", assays) == predictions(tmp_path, *given)


def test_the_summary_names_a_frozen_tag(tmp_path):
    frozen = np.where(np.arange(len(TAGS["c"])) < 400, TAGS["c"], 10.0)
    assert re.search(r"\n +\d+ c is frozen", softsensor("backtest", *files(tmp_path, TAGS | {"c": frozen})).out)


def test_an_input_whose_column_is_blank_has_failed_and_the_others_predict(tmp_path):
    given = files(tmp_path, TAGS | {"c": np.full(len(TAGS["c"]), np.nan)})
    rows = predictions(tmp_path, *given, *config(tmp_path))[-10:]
    assert all(row[5] == "good" and abs(float(row[1]) - float(row[2])) < 2 for row in rows)
    said = softsensor("import", *given, *config(tmp_path))
    assert "blank throughout: 'c'" in said.err
    assert "c 0%" in said.out


def test_a_tag_with_no_number_does_not_make_every_estimate_uncertain(tmp_path):
    dead = np.full(len(TAGS["c"]), "Bad")
    assert predictions(tmp_path, *files(tmp_path, TAGS | {"d": dead})) == predictions(tmp_path, *files(tmp_path))


def test_settings_are_saved_whatever_the_environment_and_never_over_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTSENSOR_CONFIG", str(tmp_path / "the-daemon's.toml"))
    given, saved = files(tmp_path), tmp_path / "saved.toml"
    assert predictions(tmp_path, *given, "--save-config", saved) == predictions(tmp_path, *given, "--config", saved)
    assert "never overwritten" in softsensor("backtest", *given, "--save-config", saved, code=1).err


def test_a_backtest_leaves_no_store_behind(tmp_path):
    softsensor("backtest", *files(tmp_path), *config(tmp_path))
    assert {path.name for path in tmp_path.iterdir()} == {"tags.csv", "assays.csv", "softsensor.toml"}


@pytest.mark.parametrize("with_config", [False, True])
@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ([], "hold no usable result"),
        ([replace(one, drawn_at=one.drawn_at - 1e7) for one in PLANT.results], "and the assays from 2023-07-22"),
        ([replace(one, reported_at=one.drawn_at + 1e6) for one in PLANT.results], "check the report times"),
        (PLANT.results[:8], "give a longer history"),
    ],
)
def test_assays_that_cannot_be_scored_get_their_cause(tmp_path, results, cause, with_config):
    options = config(tmp_path) if with_config else []
    assert cause in softsensor("backtest", *files(tmp_path, results=results), *options, code=1).err


def test_mistaken_options_get_their_cause(tmp_path):
    _, tags, _, assays = given = files(tmp_path)
    for options, cause in [
        (["--tags", assays, "--assays", tags], "not swapped"),
        (["--tags", assays, "--assays", assays], "'value' repeats the lab's results"),
        ([*given, "--sensor", "g/L"], "rename the sensor"),
        ([*given, *config(tmp_path, valid_range=[0, 1])], "outside the valid range 0 to 1"),
    ]:
        assert cause in softsensor("backtest", *options, code=1).err


def useless_tags(count=40):
    moves = np.random.default_rng(0).normal(size=(count, len(PLANT.readings.times)))
    return {f"u{number}": 50 + 0.1 * steps.cumsum() for number, steps in enumerate(moves)}


def test_a_wide_export_is_narrowed_to_the_tags_that_act_and_no_other_can_raise_a_doubt(tmp_path):
    wide = useless_tags(210) | TAGS | {"flat": np.ones(len(TAGS["a"])), "twin": TAGS["a"]}
    wide["u0"][500:] = np.nan
    options = "--save-config", tmp_path / "saved.toml", "--report", tmp_path / "report.html"
    options += "--save-model", tmp_path / "model.json"
    said = softsensor("backtest", *files(tmp_path, wide), *options, "--predictions", tmp_path / "out.csv").out
    chosen = set(load(tmp_path / "saved.toml").sensors["product"].inputs)
    assert "a" in chosen
    assert len(chosen) < 8
    assert "Left out: 'flat' is constant.\nLeft out: 'twin' is a copy of 'a'.\nThe tags predict the target" in said
    assert "is a copy of &#39;a&#39;" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "out.csv").read_text().splitlines()[-1].endswith(",good")


def test_later_data_changes_no_earlier_choice_of_inputs(tmp_path):
    wide = useless_tags() | TAGS | {"still at first": np.ones(len(TAGS["a"]))}
    before = predictions(tmp_path, *files(tmp_path, wide))
    cut = 32
    later = PLANT.readings.times > PLANT.results[cut].drawn_at
    changed = {name: np.where(later, 3 * TAGS["a"] + number, tag) for number, (name, tag) in enumerate(wide.items())}
    after = predictions(tmp_path, *files(tmp_path, changed))
    assert before[cut][2]
    assert before[: cut + 1] == after[: cut + 1]
    assert before != after


def test_one_file_may_hold_the_tags_and_the_lab_and_what_gives_the_target_away_is_left_out(tmp_path):
    rows = PLANT.readings.times.searchsorted([result.drawn_at for result in PLANT.results])
    loss = np.array([result.value for result in PLANT.results]).round(2)
    feed = 400 + 5 * np.random.default_rng(0).normal(size=len(rows))
    columns = {name: tag[rows] for name, tag in TAGS.items()} | {"feed": feed, "rest": feed - loss, "loss": loss}
    table = zip(map(iso, PLANT.readings.times[rows]), *(column.tolist() for column in columns.values()), strict=True)
    unit = save(tmp_path / "unit.csv", ["time", *columns], table)
    assert "--assay-column" in softsensor("backtest", "--tags", unit, code=1).err
    for command in ("backtest", "select"):
        saved = tmp_path / f"{command}.toml"
        options = "--assay-column", "loss", "--turnaround", "1min", "--save-config", saved
        said = softsensor(command, "--tags", unit, *options).out
        assert "Left out: 'rest' with 'feed' gives the target too exactly to be true" in said
        assert set(load(saved).sensors["loss"].inputs) <= set(TAGS)


def test_the_verdict_gives_r_squared_and_says_when_a_baseline_wins():
    scores = Scores(np.ones(200, dtype=bool), 0.268, 2.0, 0.231, 1.34, coverage=0.9, spread=2.68)
    assert scores.conclusion() == (
        "The tags predict the target: the error is 80% below that of a running mean of past assays, and 87% below the "
        "last lab value's. R² is 0.990, and the product's standard deviation is 2.68. "
        "The linear model wins here, with 0.231 against 0.268."
    )
    assert not scores.is_good
    assert "wins" not in replace(scores, linear=0.3).conclusion()

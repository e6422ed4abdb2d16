"""A lab result in a tags file must never be used before it was reported."""

import re
import tomllib

import numpy as np
import pytest

from softsensor.adapters.files import write_csv
from softsensor.adapters.store.formats.sensor_file import read_sensor
from softsensor.core.times import iso
from softsensor.errors import UserError
from softsensor.studies.data.choosing import DataChoice
from softsensor.studies.holdout import hold_out
from softsensor.studies.loading import Sources, load_plant
from tests.support.command_line import softsensor, write_config
from tests.support.studies import table

HOUR = 3600.0
ROWS = 1_700_000_000 // HOUR * HOUR + HOUR * np.arange(200)
DRAWS = ROWS[8::4]
RNG = np.random.default_rng(0)
FLOW = 10 + np.sin(np.arange(200) / 5) + RNG.normal(0, 0.05, 200)
# The product follows the feed, and one result of the feed says nothing about the next.
FEED = RNG.normal(50, 4, len(DRAWS))
PRODUCT = FEED + FLOW[8::4] + RNG.normal(0, 0.5, len(DRAWS))
HELD = np.append([FEED[0]] * 8, FEED.repeat(4))


def write(path, **columns):
    cells = [
        map(iso, column) if name in ("time", "sampled_at", "reported_at") else column
        for name, column in columns.items()
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        write_csv(file, list(columns), zip(*cells, strict=True))
    return path


def export(folder, layout):
    lab = write(folder / "lab.csv", sampled_at=DRAWS, reported_at=DRAWS + 2 * HOUR, Lout=PRODUCT)
    if layout == "reported":
        feed = write(folder / "Lin.csv", sampled_at=DRAWS, reported_at=DRAWS + 2 * HOUR, Lin=FEED)
        return [write(folder / "tags.csv", time=ROWS, F=FLOW), feed], [lab]
    if layout == "held":
        return [write(folder / "tags.csv", time=ROWS, F=FLOW, Lin=HELD)], [lab]
    return [write(folder / "tags.csv", time=DRAWS, F=FLOW[8::4], Lin=FEED)], [lab]


def backtest(folder, layout, *options):
    tags, [lab] = export(folder, layout)
    files = [part for path in tags for part in ("--tags", path)]
    printed = softsensor("backtest", *files, "--assays", lab, "--predictions", folder / "out.csv", *options)
    rows = [row for row in table(folder / "out.csv") if row["prediction"]]
    assay, value, lower, upper = (
        np.array([float(row[key]) for row in rows]) for key in ("assay", "prediction", "lower", "upper")
    )
    return printed.out, np.sqrt(np.mean((assay - value) ** 2)), np.mean((lower <= assay) & (assay <= upper))


@pytest.mark.parametrize(("layout", "options"), [("reported", ()), ("held", ()), ("at draws", ("--lab-input", "Lin"))])
def test_a_feed_that_is_known_too_late_predicts_nothing_and_the_interval_says_so(tmp_path, layout, options):
    out, error, coverage = backtest(tmp_path, layout, "--save-config", tmp_path / "saved.toml", *options)
    assert "do not predict" in out
    # Holding the last result would give about 1.4 standard deviations, and the look-ahead 0.1.
    assert error == pytest.approx(PRODUCT[16:].std(), rel=0.1)
    assert coverage > 0.75
    assert tomllib.loads((tmp_path / "saved.toml").read_text())["sensors"]["Lout"]["inputs"]["Lin"] == {"lab": True}


def test_where_every_row_is_at_a_draw_the_verdict_names_its_inputs_and_asks(tmp_path):
    out, error, _ = backtest(tmp_path, "at draws")
    assert error < 1
    assert "This rests on Lin" in out
    assert "--lab-input NAME" in out


def test_the_engineer_can_say_that_a_column_is_known_at_once(tmp_path):
    plant, document = load_plant(Sources(*export(tmp_path, "held"), choice=DataChoice(online=["lin"])), print)
    assert document["sensors"]["Lout"]["inputs"]["Lin"] == {"lab": False}
    np.testing.assert_allclose(plant.readings.values[:, 1], HELD)


@pytest.mark.parametrize("layout", ["reported", "held"])
def test_a_config_that_reads_the_result_from_a_node_gets_it_at_its_report(tmp_path, layout):
    config = write_config(tmp_path, {"sensors": {"Lout": {"inputs": {"F": {}, "Lin": {}}}}})
    plant, _ = load_plant(Sources(*export(tmp_path, layout), config), print)
    np.testing.assert_allclose(plant.readings.values[14:, 1], HELD[12:-2])


def test_select_and_formula_see_only_what_had_been_reported(tmp_path):
    plant, _ = load_plant(Sources(*export(tmp_path, "reported")), print, every_tag=True)
    data = hold_out(plant, lambda *_: None).data
    np.testing.assert_allclose(data.windows[1:, 0, 1], FEED[:-1])


def test_one_table_of_tags_and_results_keeps_its_report_times_for_the_product(tmp_path):
    both = write(
        tmp_path / "both.csv", sampled_at=DRAWS, reported_at=DRAWS + HOUR, F=FLOW[8::4], Lin=FEED, Lout=PRODUCT
    )
    plant, _ = load_plant(Sources([both], [], assay_column="Lout", choice=DataChoice(lab_inputs=["Lin"])), print)
    np.testing.assert_array_equal(plant.readings.times, DRAWS)
    assert {assay.reported_at - assay.drawn_at for assay in plant.lab_inputs["Lin"].assays.values()} == {HOUR}


def test_naming_every_tag_as_a_lab_input_still_delays_them(tmp_path):
    plant, _ = load_plant(Sources(*export(tmp_path, "at draws"), choice=DataChoice(lab_inputs=["F,Lin"])), print)
    np.testing.assert_array_equal(plant.readings.times, DRAWS + 2 * HOUR)


def test_import_stores_a_lab_input_from_either_kind_of_file(tmp_path):
    [tags, feed], [lab] = export(tmp_path, "reported")
    config = write_config(
        tmp_path, {"state_dir": "state", "sensors": {"Lout": {"inputs": {"F": {}, "Lin": {"lab": True}}}}}
    )
    first = softsensor("import", "-c", config, "--tags", tags, "--assays", lab, "--assays", feed, "--json").json()[
        "Lout"
    ]
    assert (first["assays"]["new"], first["lab_inputs"]["Lin"]["new"]) == (48, 48)
    for option in ("--tags", "--assays"):
        again = softsensor("import", "-c", config, option, feed, "--json").json()["Lout"]
        assert (sum(again["assays"].values()), again["lab_inputs"]["Lin"]["unchanged"]) == (0, 48)


def test_a_missing_lab_input_and_a_column_of_words_are_refused(tmp_path):
    _, labs = export(tmp_path, "held")
    tags = write(tmp_path / "tags.csv", time=ROWS, F=FLOW, Mode=["north", "south"] * 100)
    for name, own, words in (("Lin", {"lab": True}, "no result of the lab input 'Lin'"), ("Mode", {}, "holds words")):
        config = write_config(tmp_path, {"sensors": {"Lout": {"inputs": {"F": {}, name: own}}}})
        with pytest.raises(UserError, match=words):
            load_plant(Sources([tags], labs, config), print)


def test_a_formula_says_what_to_wire_and_a_saved_sensor_keeps_its_lab_results(tmp_path):
    [tags, feed], [lab] = export(tmp_path, "reported")
    inputs = {"Lin": {"lab": True, "lab_files": {"folder": "secret"}}, "half": {"expression": "F / 2"}}
    sensor = {"inputs": inputs, "tags": {"F": {}}, "sample_period": "1h", "lag_range": "40h", "retune_every": "100d"}
    files = "--tags", tags, feed, "--assays", lab, "-c", write_config(tmp_path, {"sensors": {"Lout": sensor}})
    assert re.search("# (half is calculated as F / 2|Lin is the last result)", softsensor("formula", *files).out)
    softsensor("backtest", *files, "--save-model", tmp_path / "Lout.json")
    saved = read_sensor(tmp_path / "Lout.json")
    assert [assay.value for assay in saved.lab_inputs["Lin"].assays.values()] == pytest.approx(FEED)
    assert "secret" not in (tmp_path / "Lout.json").read_text()

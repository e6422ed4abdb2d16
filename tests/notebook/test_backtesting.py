import json
import pickle

import numpy as np
import pandas as pd
import pytest

import softsensor
from softsensor.errors import UserError
from tests.support import toy
from tests.support.studies import exported, run

PLANT = toy.plant(assays=30)
TAGS = pd.DataFrame(PLANT.readings.values, pd.to_datetime(PLANT.readings.times, unit="s"), ["a", "b", "c"])
ASSAYS = pd.DataFrame(
    {
        "sampled_at": pd.to_datetime([result.drawn_at for result in PLANT.results], unit="s"),
        "reported_at": pd.to_datetime([result.reported_at for result in PLANT.results], unit="s"),
        "value": [result.value for result in PLANT.results],
    }
)


@pytest.fixture(scope="module")
def result():
    return softsensor.backtest(TAGS, ASSAYS, spec=[44, 56], look_ahead="3min")


def test_frames_give_the_rows_and_columns_of_the_command(result, tmp_path):
    files = [tmp_path / name for name in ("draws.csv", "published.csv", "toy.json")]
    options = "--predictions", files[0], "--published", files[1], "--save-model", files[2]
    summary = run("backtest", *exported(PLANT, tmp_path), *options)
    by_command = pd.read_csv(files[0], parse_dates=["sampled_at"])
    pd.testing.assert_frame_equal(result.predictions, by_command, check_dtype=False)
    assert f"{result.scores['rmse']:.4g}" in summary
    published = pd.read_csv(files[1])
    assert set(published) - set(result.published) == {"time", "origin"}
    np.testing.assert_allclose(result.published["value"], published["value"])
    assert result.published[["off_spec", "ahead", "settled"]].iloc[-1].notna().all()
    pd.testing.assert_frame_equal(softsensor.Sensor.load(files[2]).inputs, result.sensor.inputs)


def test_the_plot_has_the_assays_and_the_limits(result):
    figure = result.plot()
    assert list(figure.data[1].y) == list(ASSAYS["value"])
    assert [line.y0 for line in figure.layout.shapes] == [44, 56]


def test_a_saved_sensor_predicts_what_the_backtest_published_last(result, tmp_path):
    result.sensor.save(tmp_path / "toy.json")
    loaded = softsensor.Sensor.load(str(tmp_path / "toy.json"))
    predicted = loaded.predict(TAGS[["c", "b", "a"]].iloc[-120:])
    pd.testing.assert_frame_equal(predicted, result.sensor.predict(TAGS.iloc[-120:]))
    numbers = ["value", "lower", "upper", "off_spec", "ahead", "settled"]
    pd.testing.assert_frame_equal(predicted[numbers].tail(5), result.published[numbers].tail(5))


def test_a_sensor_explains_and_answers_what_if(result):
    start, end = TAGS.index[[-60, -30]]
    parts = result.sensor.explain(TAGS, start, str(end))["change"]
    values = result.sensor.predict(TAGS)["value"].tz_convert(None)
    assert parts.sum() == pytest.approx(values[end] - values[start])
    assert abs(parts["the lab's corrections"]) < 0.05
    assert result.sensor.what_if(TAGS, {"a": "10"})["change"].iloc[-1] == pytest.approx(
        4 * (10 - TAGS["a"].iloc[-1]), rel=0.15
    )


def test_times_with_a_zone_and_numbers_with_three_decimals_are_read_as_they_are(result):
    tags = TAGS.iloc[-60:].round(3)
    in_tokyo = result.sensor.predict(tags.tz_localize("UTC").tz_convert("Asia/Tokyo"))
    pd.testing.assert_frame_equal(in_tokyo, result.sensor.predict(tags))
    assert in_tokyo["value"].iloc[-1] == pytest.approx(result.published["value"].iloc[-1], abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        ((TAGS, ASSAYS), {"lag_rang": "1h"}, "did you mean lag_range"),
        ((TAGS.to_numpy(), ASSAYS), {}, "tags is a ndarray"),
        ((TAGS.reset_index(drop=True), ASSAYS), {}, "no column of dates"),
        ((TAGS, ASSAYS.rename(columns={"value": "x"}).assign(y=1.5)), {}, "Pass assay_column='x' or"),
        ((TAGS, ASSAYS[:8]), {}, "no assay could be scored"),
        (("missing.csv", ASSAYS), {}, "missing.csv"),
    ],
)
def test_a_slip_is_named(arguments, settings, words):
    with pytest.raises(UserError, match=words):
        softsensor.backtest(*arguments, **settings)


def test_any_other_file_than_a_whole_sensor_is_refused(result, tmp_path):
    path = tmp_path / "toy.json"
    result.sensor.save(path)
    whole = path.read_bytes()
    document = json.loads(whole)
    refusals = {
        pickle.dumps(document): "not a sensor file",
        whole[:-100]: "cut short",
        json.dumps(document | {"format": 2}).encode(): "newer release",
        json.dumps(document | {"model": document["model"][:-50]}).encode(): "damaged",
        json.dumps(document | {"assays": [document["assays"][0] | {"cells": "AAAA"}]}).encode(): "damaged",
    }
    for content, words in refusals.items():
        path.write_bytes(content)
        with pytest.raises(UserError, match=words):
            softsensor.Sensor.load(path)


def test_a_sensor_with_grades_keeps_them_through_a_file(tmp_path):
    is_strong = pd.Series(np.arange(len(TAGS)) // 130 % 2 == 1, TAGS.index)
    tags = TAGS.assign(product=np.where(is_strong, "strong", "weak"))
    assays = ASSAYS.assign(value=ASSAYS["value"] + 20 * is_strong[ASSAYS["sampled_at"]].to_numpy())
    grade = {"column": "product", "transition": "2min"}
    result = softsensor.backtest(tags, assays, grade=grade, spec_by_grade={"strong": {"low": 50}})
    result.sensor.save(tmp_path / "toy.json")
    predicted = softsensor.Sensor.load(tmp_path / "toy.json").predict(tags.iloc[-200:])
    assert predicted["value"].iloc[-1] == pytest.approx(result.published["value"].iloc[-1])
    assert (predicted["off_spec"].notna().to_numpy() == is_strong.iloc[-200:]).all()

from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.lifecycle.model import settings_digest
from softsensor.core.records import PlantEvent, Status
from softsensor.core.signals.history import window_step
from softsensor.core.signals.inputs import discard_implausible, with_derived
from softsensor.core.signals.readings import Quality
from softsensor.core.signals.watch import InputWatch
from tests.support import toy


def settings(expression="4 * a - 2 * b", **changes):
    inputs = {"c": {}, "mix": {"expression": expression}}
    return toy.SensorSettings.model_validate(toy.TABLE | {"inputs": inputs, "tags": {"a": {}, "b": {}}} | changes)


@pytest.fixture(scope="module")
def plant():
    plain = toy.plant(assays=30)
    return replace(
        plain, settings=settings(), readings=toy.readings(plain.readings.times, plain.readings.values[:, [2, 0, 1]])
    )


def test_quality_propagates_through_a_chain():
    inputs = {"twice": {"expression": "2 * ratio"}, "ratio": {"expression": "a / b", "valid_range": (0, 10)}}
    chain = settings(inputs=inputs)
    tags = toy.readings([1, 2, 3, 4], [[6, 3], [6, 0], [6, 3], [60, 3]])
    tags.quality[2, 1] = Quality.FROZEN
    signals = with_derived(chain, {}, [], tags)
    assert chain.signals == ("a", "b", "twice", "ratio")
    np.testing.assert_array_equal(signals.values[:, 2:].T, [[4, np.nan, np.nan, np.nan], [2, np.nan, np.nan, 20]])
    twice, ratio = signals.quality[:, 2:].T.tolist()
    assert ratio == [Quality.GOOD, Quality.BAD, Quality.FROZEN, Quality.OUT_OF_RANGE]
    assert twice == [Quality.GOOD, Quality.BAD, Quality.FROZEN, Quality.BAD]


def test_a_model_learns_from_a_calculated_input_and_names_it_when_its_tag_fails(plant):
    sensor = toy.trained(plant, -1)
    record = sensor.fitted.model.record
    assert record.inputs == ("c", "mix")
    assert record.responses["mix"].gain == pytest.approx(1, abs=0.15)
    [failed] = sensor.feed(toy.readings(plant.readings.times[-1:], [10, np.nan, 10]))
    assert "mix is bad" in failed.reason


def test_past_windows_follow_a_changed_expression_and_a_changed_instrument(plant):
    sensor = toy.Sensor(plant.settings)
    sensor.feed(plant.readings)
    sensor.report(*toy.assays(plant.results, sensor.now))
    snapshot = sensor.engine.snapshot()

    def column(snapshot, name):
        return snapshot.select((name,), window_step(plant.settings)).data.windows

    a, b = column(snapshot, "a"), column(snapshot, "b")
    np.testing.assert_allclose(column(replace(snapshot, settings=settings("a / b")), "mix"), a / b)
    rescaled = replace(snapshot, events=(PlantEvent(1, "instrument_changed", sensor.now, input="a", gain=10),))
    np.testing.assert_allclose(column(rescaled, "mix"), 40 * a - 2 * b)


def test_a_declared_change_of_a_tag_behind_an_expression_outdates_the_model(plant):
    sensor = toy.trained(plant)
    sensor.declare(PlantEvent(1, "instrument_changed", sensor.now, input="a", gain=1000))
    assert "have changed since the model was trained" in sensor.assess().reason


def test_only_another_meaning_outdates_the_model():
    assert settings_digest(settings("a/b")) == settings_digest(settings("(a / b)")) != settings_digest(settings("b/a"))
    assert settings_digest(toy.settings()) == "fec815b7f1ce7642"


def test_a_tags_jump_is_passed_on_alike_in_one_batch_and_row_by_row():
    values = 10 + np.random.default_rng(0).normal(0, 0.01, (320, 3))
    values[300:, 1] += 1
    readings = toy.readings(toy.START + 60 * np.arange(320), values)
    whole, by_row = InputWatch(settings()), InputWatch(settings())
    whole.screen(readings)
    by_row.screen(readings[:290])
    for row in range(290, 320):
        by_row.screen(readings[row : row + 1])
    assert whole.jumps == by_row.jumps
    assert {jump.input: jump.size for jump in whole.jumps} == pytest.approx({"a": 1, "mix": 4}, rel=0.05)


def test_a_change_of_pump_is_no_stop_and_both_pumps_off_is_one():
    plant = toy.plant(assays=30, tags={"P1": {}, "P2": {}}, running="P1 == On or P2 == On", lag_range="80min")
    rows = np.arange(len(plant.readings))
    pumps = np.column_stack([rows < 471, (rows >= 471) & (rows < 500)])
    readings = toy.readings(plant.readings.times, np.hstack([plant.readings.values, pumps]))
    sensor = toy.trained(replace(plant, readings=readings), 460)
    published = sensor.feed(readings[460:])
    assert not any("stop" in one.reason or "P1" in one.reason for one in published[:40])
    assert {one.status for one in published[40:]} == {Status.OUT_OF_SERVICE}
    assert (sensor.readings.quality[:, 3:] == Quality.GOOD).all()


def test_what_is_calculated_from_an_implausible_tag_is_discarded_with_it():
    settings = toy.settings(inputs={"ratio": {"expression": "b / a"}, "twice": {"expression": "2 * c"}})
    cells = np.ones((1, 41, len(settings.signals)))
    cells[0, :5, settings.signals.index("a")] = 1000
    now = discard_implausible(settings, settings.signals, cells, {"a": (0, 10)})
    blanks = dict(zip(settings.signals, np.isnan(cells[0]).sum(axis=0).tolist(), strict=True))
    assert (blanks, now.sum()) == ({"a": 5, "b": 0, "c": 0, "ratio": 5, "twice": 0}, 2)

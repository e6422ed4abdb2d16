from dataclasses import replace

import pytest

from softsensor.core import effects, events
from softsensor.core.lifecycle.portable import check_suits, run_challenge
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.lifecycle.retune import retune
from softsensor.core.settings import SensorSettings
from softsensor.errors import UserError
from tests.support import toy

# With this seed, the model that saw all the assays is clearly the better one.
PLANT = toy.plant(assays=50, seed=1)


@pytest.fixture(scope="module")
def laptop():
    """Its inputs are in another order, as the columns of an export may be."""
    settings = SensorSettings.model_validate(toy.TABLE | {"inputs": {name: {} for name in "cba"}})
    readings = toy.readings(PLANT.readings.times, PLANT.readings.values[:, ::-1])
    return toy.trained(replace(PLANT, settings=settings, readings=readings)).engine.portable("toy", "UTC", True)


def on_the_plant(plant=PLANT, **changes):
    """Its model was trained on the first half of the assays."""
    sensor = toy.trained(replace(plant, settings=toy.settings(**changes)), 400)
    sensor.feed(plant.readings[400:])
    sensor.report(*toy.assays(plant.results, sensor.now))
    return sensor


def take(sensor, portable):
    check_suits(portable, sensor.engine.settings)
    [asked] = sensor.engine.handle(events.ModelOffered(portable.model))
    sensor.send(events.ChallengeDone(sensor.now, asked.job, run_challenge(asked.job)))
    return sensor.models[asked.job.version].record


def test_a_better_model_serves_with_its_inputs_in_any_order_and_can_be_rolled_back(laptop):
    sensor = on_the_plant()
    before = sensor.assess().shown.value
    record = take(sensor, laptop)
    assert (record.version, record.outcome, sensor.engine.registry.serving) == (2, "promoted", 2)
    assert record.error < 1.05 * record.serving_error < 1
    assert record.responses["a"].gain == pytest.approx(4, rel=0.1)
    assert (sensor.assess().status, sensor.assess().shown.value) == ("good", pytest.approx(before, abs=0.5))
    assert "Nothing has changed" in sensor.retune()
    with pytest.raises(UserError, match="serves already"):
        take(sensor, laptop)
    sensor.decide(ModelRegistry.rolled_back)
    with pytest.raises(UserError, match="held after a rollback"):
        take(sensor, laptop)


def test_a_model_may_leave_out_an_input_but_not_need_another(laptop):
    settings = SensorSettings.model_validate(toy.TABLE | {"inputs": {name: {} for name in "ab"}})
    readings = toy.readings(PLANT.readings.times, PLANT.readings.values[:, :2])
    fewer = toy.trained(replace(PLANT, settings=settings, readings=readings)).engine.portable("toy", "UTC", True)
    sensor = toy.Sensor(toy.settings(running={"input": "c", "above": 1}))
    sensor.feed(PLANT.readings)
    sensor.report(*toy.assays(PLANT.results, sensor.now))
    assert (take(sensor, fewer).outcome, sensor.assess().status) == ("promoted", "good")
    with pytest.raises(UserError, match=r"needs inputs that the sensor lacks \(c\)"):
        check_suits(laptop, settings)


def test_it_waits_for_approval_and_overtakes_a_running_retune(laptop):
    sensor = on_the_plant(approval=True)
    [running] = sensor.engine.handle(events.RetuneTurnCame(sensor.now))
    assert (take(sensor, laptop).outcome, sensor.engine.registry.shadow) == ("shadow", 2)
    [dropped] = sensor.engine.handle(events.RetuneDone(sensor.now, running.job, retune(running.job), 0.0))
    assert isinstance(dropped, effects.DropRetune)


def test_a_model_of_the_wrong_tags_loses_and_leaves_the_retune_due(laptop):
    sensor = on_the_plant()
    record = replace(laptop.model.record, inputs=("a", "b", "c"))
    assert take(sensor, replace(laptop, model=replace(laptop.model, record=record))).outcome == "rejected"
    assert sensor.engine.registry.serving == 1
    assert sensor.retune().version == 3


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"lag_range": "80min"}, "40 min for the model and 80 min for the sensor"),
        ({"inputs": {"a": {"dead_time": "3min"}}}, "dead_time or lag for a"),
    ],
)
def test_a_model_for_other_settings_is_refused(laptop, changes, words):
    with pytest.raises(UserError, match=words):
        check_suits(laptop, toy.settings(**changes))


def test_a_model_for_another_unit_is_refused(laptop):
    in_other_unit = replace(PLANT, readings=toy.readings(PLANT.readings.times, PLANT.readings.values * [1000, 1, 1]))
    with pytest.raises(UserError, match=r"a is about .* here and .* for the model"):
        take(on_the_plant(in_other_unit), laptop)

import copy
from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.records import Assay, PlantEvent
from softsensor.core.signals.suspects import Suspect, usual_effects
from softsensor.core.signals.watch import InputWatch
from tests.support import toy


def found(change, times=None, outage=slice(0)):
    """When tag a jumps, after `change` has altered its values."""
    values = np.random.default_rng(0).normal(size=(3, 3000))
    change(values[0])
    values[:, outage] = np.nan
    watch = InputWatch(toy.settings(sample_period="1s"))
    watch.screen(toy.readings(np.arange(3000.0) if times is None else times, values.T))
    return [jump.at for jump in watch.jumps if jump.input == "a"]


def step_up(values, row=2000):
    values[row:] += 15


def test_a_step_is_found_and_noise_spikes_and_ramps_are_not():
    assert found(step_up) == [2001]
    assert found(lambda values: values.put(2000, 50)) == []
    assert found(lambda values: values.__iadd__(np.interp(np.arange(3000), [2000, 2040], [0, 30]))) == []


def test_a_step_is_found_across_the_tags_own_bad_spell_but_not_across_an_outage():
    assert found(lambda values: (step_up(values), values.put(range(1990, 2000), np.nan))) == [2001]
    assert found(step_up, np.arange(3000.0) + 600 * (np.arange(3000) >= 2000)) == []
    assert found(step_up, outage=slice(1990, 2000)) == []


def test_earlier_jumps_do_not_teach_the_limit():
    assert found(lambda values: [step_up(values, row) for row in (400, 600, 800, 2000)]) == [401, 601, 801, 2001]


@pytest.fixture(scope="module")
def plant_and_sensor():
    plant = toy.plant(assays=85)
    return plant, toy.trained(plant, 1196)


def shifted(plant, sensor, tag):
    """Runs on to just after the next draw, with one tag reading 0.8 too high."""
    values = plant.readings.values.copy()
    values[1196:, "abc".index(tag)] += 0.8
    readings = toy.readings(plant.readings.times, values)
    sensor = copy.deepcopy(sensor)
    sensor.feed(readings[1196:1216])
    return sensor, readings


def causes(sensor):
    return sensor.assess().causes


def test_a_shifted_instrument_is_flagged_at_once_and_corrected_by_the_next_assay(plant_and_sensor):
    plant, sound = plant_and_sensor
    sensor, _ = shifted(plant, sound, "a")
    result = plant.results[78]
    assert causes(sensor)["input_jumped"].startswith("a stepped")
    assert sensor.assess(result.drawn_at).estimate.value > result.value + 2
    sensor.report(Assay(78, result.drawn_at, result.drawn_at, result.value, "hand"))
    assert (sensor.fitted.outcomes[78].state, "input_jumped" in causes(sensor)) == ("taken", False)
    assert sensor.assess(result.drawn_at).estimate.value == pytest.approx(result.value, abs=0.5)


def test_a_jump_that_is_declared_or_does_not_matter_is_not_flagged(plant_and_sensor):
    plant, sound = plant_and_sensor
    sensor, _ = shifted(plant, sound, "c")
    assert (len(sensor.engine.watch.jumps), "input_jumped" in causes(sensor)) == (1, False)
    sensor, _ = shifted(plant, sound, "a")
    change = PlantEvent(1, "instrument_changed", plant.readings.times[1196], input="a", offset=0.8)
    for event, is_flagged in ((change, False), (replace(change, cancelled=True), True)):
        sensor.declare(event)
        assert ("input_jumped" in causes(sensor)) == is_flagged


def test_steps_that_the_product_has_followed_are_usual_from_then_on():
    steps = [Suspect(at, at, "a", effect) for at, effect in ((10, 8.0), (20, -6.0), (30, 7.0), (40, 9.0))]
    drawn_at = np.array([15.0, 25, 35, 45])
    assert usual_effects(steps, drawn_at, np.array([0.5, -0.3, 0.1, -9])) == {"a": 9.0}
    assert usual_effects(steps, drawn_at, np.array([-8, 6, 0.1, -9])) == {}

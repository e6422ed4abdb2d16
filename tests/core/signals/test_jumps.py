import copy
from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.records import Assay, PlantEvent
from softsensor.core.signals.jumps import Jumps
from tests.support import toy


def found(change, times=None):
    values = np.random.default_rng(0).normal(size=3000)
    change(values)
    jumps = Jumps(("a",))
    jumps.find(np.arange(3000.0) if times is None else times, values[:, None])
    return [jump.at for jump in jumps.found]


def step_up(values, row=2000):
    values[row:] += 10


def test_a_step_is_found_and_noise_spikes_and_ramps_are_not():
    assert found(step_up) == [2000]
    assert found(lambda values: values.put(2000, 50)) == []
    assert found(lambda values: values.__iadd__(np.interp(np.arange(3000), [2000, 2040], [0, 30]))) == []


def test_a_step_across_a_gap_or_an_outage_or_in_a_tag_that_often_steps_is_not_found():
    assert found(step_up, np.arange(3000.0) + 600 * (np.arange(3000) >= 2000)) == []
    assert found(lambda values: (step_up(values), values.put(1999, np.nan))) == []
    assert found(lambda values: [step_up(values, row) for row in (200, 400, 600, 2000)]) == []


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
    assert (len(sensor.engine.watch.jumps.found), "input_jumped" in causes(sensor)) == (1, False)
    sensor, _ = shifted(plant, sound, "a")
    change = PlantEvent(1, "instrument_changed", plant.readings.times[1196], input="a", offset=0.8)
    for event, is_flagged in ((change, False), (replace(change, cancelled=True), True)):
        sensor.declare(event)
        assert ("input_jumped" in causes(sensor)) == is_flagged

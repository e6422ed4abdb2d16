"""The toy plant, making grades 1 and 2 by turns. Grade 2 is 20 higher, and a transition takes 20 minutes."""

from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.advice.explain import Moment, explain
from softsensor.core.advice.present import Present
from softsensor.core.advice.spec import limits_of
from softsensor.core.advice.whatif import outlook
from softsensor.core.signals.history import cut_window
from tests.support import toy

SPECS = {"spec": [44, 56], "spec_by_grade": {"2": {"low": 64}}}


@pytest.fixture
def sensor():
    plant = toy.plant(assays=60, grade={"transition": "20min"}, look_ahead="5min", **SPECS)
    times = plant.readings.times
    grades = 1 + np.arange(len(times)) // 250 % 2
    results = [
        replace(one, value=one.value + 20 * (grades[times.searchsorted(one.drawn_at)] - 1)) for one in plant.results
    ]
    readings = toy.readings(times, np.column_stack([plant.readings.values, grades]))
    return toy.trained(replace(plant, readings=readings, results=results))


def run(sensor, grade, minutes):
    """Keeps the inputs steady, and returns the last sample and its moment."""
    inputs = 10 + np.random.default_rng(minutes).normal(0, 0.03, (minutes, 3))
    times = sensor.now + toy.MINUTE * np.arange(1, minutes + 1)
    shown = sensor.feed(toy.readings(times, np.column_stack([inputs, np.full(minutes, grade)])))[-1]
    window = cut_window(sensor.engine.settings, sensor.readings, shown.at, sensor.engine.stale_after)
    return shown, Moment(shown.at, shown.value, window, sensor.fitted.model)


def test_the_advice_follows_a_change_of_grade(sensor):
    before, start = run(sensor, 1, 45)
    assert (before.off_spec, before.settled) == pytest.approx((0, 50), abs=0.49)

    changing, middle = run(sensor, 2, 8)
    coming = outlook(Present(sensor.engine.standpoint()))
    assert changing.off_spec > 0.5
    assert (coming.value[5], coming.value[-1]) == pytest.approx((changing.ahead, changing.settled))
    assert changing.ahead == pytest.approx(run(sensor, 2, 5)[0].value, abs=1)
    after, end = run(sensor, 2, 20)
    assert changing.settled == pytest.approx(after.value, abs=0.5)
    # The step to steady inputs has widened the interval, but the low limit lies outside it.
    assert after.lower > 64
    assert after.off_spec < 0.05

    for later in (middle, end):
        found = explain(start, later, sensor.engine.snapshot(), sensor.fitted)
        assert found.grade == pytest.approx(found.change, abs=0.4)
        assert found.grade > 5


def test_each_reading_of_the_grade_has_its_limits():
    limits = limits_of(toy.settings(grade={}, **SPECS), np.array([1, 2, np.nan]))
    np.testing.assert_array_equal(limits, [[44, 64, np.nan], [56, np.nan, np.nan]])

"""The toy plant's truth is 50 + 4 a(t − 3 min) − 2 b(t − 1 min)."""

import numpy as np
import pytest

from softsensor.core.advice.explain import Moment, explain
from softsensor.core.records import Assay
from softsensor.core.signals.history import cut_window
from tests.support import toy


def run(sensor, levels, minutes=45):
    """Keeps the inputs at these levels, and returns the last sample."""
    times = sensor.now + toy.MINUTE * np.arange(1, minutes + 1)
    noise = np.random.default_rng(0).normal(0, 0.03, (minutes, 3))
    shown = sensor.feed(toy.readings(times, levels + noise))[-1]
    window = cut_window(sensor.engine.settings, sensor.readings, shown.at, sensor.engine.stale_after)
    return Moment(shown.at, shown.value, window, sensor.models[shown.model_version])


def explained(sensor, start, end):
    found = explain(start, end, sensor.engine.snapshot(), sensor.fitted)
    assert sum(part.change for part in found.inputs) + found.lab + found.model == pytest.approx(found.change)
    return found


@pytest.fixture
def sensor(toy_plant):
    return toy.trained(toy_plant, 700)


def test_each_input_gets_its_own_part(sensor):
    start, middle, end = (run(sensor, levels) for levels in ([10, 10, 10], [11, 10, 10], [11, 11, 10]))
    alone = explained(sensor, start, middle)
    assert (alone.inputs[0].input, alone.model, alone.assays) == ("a", 0, 0)
    assert alone.inputs[0].change == pytest.approx(alone.change, rel=0.1)
    assert (alone.inputs[0].before, alone.inputs[0].after) == pytest.approx((10, 11), abs=0.02)
    both = explained(sensor, start, end)
    assert [part.change for part in both.inputs] == pytest.approx([4, -2, 0], abs=0.3)


def test_an_assay_and_a_retune_get_theirs_and_later_ones_change_nothing(sensor, toy_plant):
    start = run(sensor, [10, 10, 10])
    for number in range(3):
        run(sensor, [10, 10, 10], minutes=15)
        sensor.report(Assay(1000 + number, sensor.now, sensor.now, start.value + 0.6, "hand"))
    corrected = run(sensor, [10, 10, 10], minutes=1)
    by_lab = explained(sensor, start, corrected)
    assert by_lab.change > 0.1
    assert (by_lab.lab, by_lab.assays) == (pytest.approx(by_lab.change, abs=0.15), 3)

    assert sensor.retune().outcome == "promoted"
    by_model = explained(sensor, corrected, run(sensor, [10, 10, 10], minutes=1))
    assert by_model.model != 0
    assert by_model.lab == pytest.approx(0, abs=0.01)

    sensor.report(Assay(2000, sensor.now, sensor.now, start.value - 0.5, "hand"))
    assert explained(sensor, start, corrected).lab == pytest.approx(by_lab.lab)

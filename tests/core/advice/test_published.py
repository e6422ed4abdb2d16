"""The toy plant's truth is 50 + 4 a(t − 3 min) − 2 b(t − 1 min)."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest
from pydantic import ValidationError

from softsensor.core.advice.ahead import moved_on
from softsensor.core.advice.spec import is_flagged, off_spec_chance
from softsensor.core.settings import Spec
from softsensor.model import Fit
from tests.support import toy

START = 700


def truth(plant):
    a, b, _ = plant.readings.values.T - 10
    return 50 + 4 * np.roll(a, 3) - 2 * np.roll(b, 1)


def column(predictions, name):
    return np.array([getattr(one, name) for one in predictions])


@pytest.fixture(scope="module")
def published(toy_plant):
    return toy.trained(toy_plant, START).feed(toy_plant.readings[START:])


def test_ahead_is_much_nearer_the_later_truth_than_the_present_value_is(toy_plant, published):
    later = truth(toy_plant)[START + 3 :]
    ahead, value = (np.std(column(published, name)[:-3] - later) for name in ("ahead", "value"))
    assert ahead < 0.6 * value


def test_the_settled_value_is_what_the_present_inputs_give(toy_plant, published):
    a, b, _ = toy_plant.readings.values[START:].T - 10
    assert np.std(column(published, "settled") - (50 + 4 * a - 2 * b)) < 0.6


def test_the_chance_of_off_spec_follows_the_truth(toy_plant, published):
    is_off = abs(truth(toy_plant)[START:] - 50) > 6
    chance = column(published, "off_spec")
    assert 0.1 < is_off.mean() < 0.9
    assert np.mean((chance - is_off) ** 2) < 0.03


def test_one_at_a_time_gives_the_same_as_a_batch(toy_plant, published):
    sensor = toy.trained(toy_plant, START)
    singly = [sensor.feed(toy_plant.readings[row : row + 1])[0] for row in range(START, START + 5)]
    for name in ("off_spec", "ahead", "settled"):
        np.testing.assert_allclose(column(singly, name), column(published[:5], name), atol=1e-7)


def test_nothing_is_computed_or_published_unless_it_is_set(toy_plant, published, monkeypatch):
    sensor = toy.trained(replace(toy_plant, settings=toy.settings()), START)
    monkeypatch.delattr(Fit, "values")
    [plain] = sensor.feed(toy_plant.readings[START : START + 1])
    assert (plain.off_spec, plain.ahead, plain.settled) == (None, None, None)
    assert plain.value == pytest.approx(published[0].value)


def test_there_is_no_advice_without_a_value_and_a_lost_input_leaves_it_finite(toy_plant):
    sensor = toy.trained(toy_plant, START)
    lost, blind = sensor.feed(
        toy.readings(toy_plant.readings.times[START : START + 2], [[10, np.nan, 10], [np.nan] * 3])
    )
    assert np.isfinite([lost.off_spec, lost.ahead, lost.settled]).all()
    assert (blind.value, blind.off_spec, blind.ahead, blind.settled) == (None,) * 4


def test_a_window_moves_on_by_a_fraction_of_a_step():
    cells = np.arange(41.0)[:, None]
    assert moved_on(cells, np.array([-2.0]), 1.5)[:5, 0].tolist() == [-2, -2, -0.5, 1.5, 2.5]


@pytest.mark.parametrize(
    ("given", "chances"),
    [([230, 250], [1, 0.5, 0, 1]), ({"low": 230}, [1, 0.5, 0, 0]), ([-inf, 250], [0, 0, 0, 1])],
)
def test_a_spec_has_one_side_or_two(given, chances):
    found = off_spec_chance(Spec.model_validate(given), np.array([200.0, 230, 240, 280]), np.ones(4))
    np.testing.assert_allclose(found, chances, atol=1e-3)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"spec": [250, 230]}, "low limit must come first"),
        ({"spec": [230]}, "not a pair"),
        ({"spec": 250}, "not a pair"),
        ({"spec": {"A": [1, 2]}}, "under spec_by_grade"),
        ({"spec_by_grade": {"A": [1, 2]}}, "needs to know the grade"),
        ({"spec_by_grade": {"A": [1, 2], "a": [3, 4]}, "grade": {}}, "one grade twice"),
        ({"spec": {}}, "no limit"),
        ({"look_ahead": "1h"}, "longer than lag_range"),
    ],
)
def test_a_setting_that_makes_no_sense_is_refused(changes, words):
    with pytest.raises(ValidationError, match=words):
        toy.settings(**changes)


def test_the_flag_does_not_chatter():
    flags = [False]
    for chance in (0.4, 0.55, 0.45, None, 0.52, 0.29, 0.45):
        flags.append(is_flagged(chance, flags[-1]))
    assert flags[1:] == [False, True, True, True, True, False, False]

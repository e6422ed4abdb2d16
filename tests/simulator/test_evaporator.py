import numpy as np
import pytest

from softsensor.simulator.evaporator import DEFAULT_START as START
from softsensor.simulator.evaporator import RUNNING_FEED, TAGS, Evaporator, history
from softsensor.simulator.lab import LabSettings

DAY, HOUR = 86400, 3600


@pytest.fixture(scope="module")
def month():
    return history(30, seed=1)


def test_the_product_moves_within_the_plants_range(month):
    low, high = np.percentile(month.truth[month.tags["F1"].values > RUNNING_FEED], [1, 99])
    assert 195 < low < 230
    assert 250 < high < 285
    assert np.diff([assay.value for assay in month.assays]).std() > 4 * LabSettings().noise


def test_assays_are_late_noisy_and_never_drawn_in_a_stop(month):
    drawn, reported, values = np.array([(a.drawn_at, a.reported_at, a.value) for a in month.assays[1:]]).T
    assert np.median(np.diff(drawn)) == 4 * HOUR
    assert np.all((reported - drawn >= HOUR) & (reported - drawn <= 2 * HOUR))
    assert reported.max() <= START + 30 * DAY
    assert np.std(values - np.interp(drawn, month.times, month.truth)) == pytest.approx(1.5, rel=0.2)
    feed = month.tags["F1"].values
    assert feed.min() < 5
    assert np.interp(drawn, month.times, feed).min() > RUNNING_FEED


@pytest.mark.parametrize("day", [0.3, 4, 9.5, 13, 17.25, 22, 27])
def test_a_later_start_and_other_steps_give_the_same_plant(month, day):
    start = START + day * DAY
    plant = Evaporator(1, start)
    for at in np.sort(np.random.default_rng(0).uniform(start, start + DAY, 50)):
        plant.step_to(at)
    plant.step_to(start + DAY)
    row = round((day + 1) * 1440)
    assert plant.truth == pytest.approx(month.truth[row], abs=1e-6)
    assert plant.read().tolist() == [tag.values[row] for tag in month.tags.values()]
    assert plant.take_assays() == [a for a in month.assays if start < a.reported_at <= start + DAY]


def test_another_seed_is_another_plant(month):
    assert np.abs(history(2, seed=2).truth - month.truth[: 2 * 1440]).mean() > 2


def test_steam_acts_after_a_dead_time():
    low, high = Evaporator(cleaning=False), Evaporator(cleaning=False)
    low.steam_set_point, high.steam_set_point = 40, 42
    difference = high.record(0.1).truth - low.record(0.1).truth
    assert not difference[:13].any()
    assert 5 < difference[-1] < 9


def test_a_miscalibrated_instrument_leaves_the_process_alone():
    right, wrong = Evaporator(), Evaporator()
    wrong.miscalibrate("Lin", gain=1.03, offset=2)
    for plant in (right, wrong):
        plant.step_to(START + DAY)
    column = list(TAGS).index("Lin")
    assert wrong.read()[column] == pytest.approx(1.03 * right.read()[column] + 2, abs=0.002)
    assert wrong.truth == right.truth


def test_scale_costs_concentration_until_it_is_cleaned_off():
    dirty, cleaned = Evaporator(cleaning=False), Evaporator(cleaning=False)
    for plant in (dirty, cleaned):
        plant.steam_set_point = 41
        assert plant.record(12).tags["F1"].values.min() > RUNNING_FEED
    cleaned.stop_for_cleaning(5 * HOUR)
    cleaned.step_to(cleaned.now + HOUR)
    assert not cleaned.running
    assert cleaned.read()[list(TAGS).index("F2")] < 1
    for plant in (dirty, cleaned):
        plant.step_to(START + 12.5 * DAY)
    assert cleaned.running
    assert cleaned.truth > dirty.truth + 4

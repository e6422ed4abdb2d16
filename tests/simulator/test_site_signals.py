import numpy as np
import pytest

from softsensor.simulator.analyser import AnalyserFault, AnalyserSettings
from softsensor.simulator.evaporator import DEFAULT_START as START
from softsensor.simulator.evaporator import RUNNING_FEED, Evaporator, history
from softsensor.simulator.signals import Signals

DAY, HOUR = 86400, 3600
EVERYTHING = Signals(lab_input=True, pump=True, analyser=AnalyserSettings(), grades=True)


@pytest.fixture(scope="module")
def plain():
    return history(30, seed=1)


@pytest.fixture(scope="module")
def site():
    return Evaporator(1, signals=EVERYTHING).record(30)


def test_measuring_more_leaves_the_plant_alone(plain):
    signals = Signals(lab_input=True, pump=True, analyser=AnalyserSettings())
    measured = Evaporator(1, signals=signals).record(3)
    rows = len(measured.times)
    assert np.array_equal(measured.truth, plain.truth[:rows])
    assert np.array_equal(measured.tags["F2"].values, plain.tags["F2"].values[:rows])
    assert measured.assays == plain.assays[: len(measured.assays)]


def test_lin_comes_late_from_the_lab_in_place_of_its_tag(site, plain):
    assert "Lin" not in site.tags
    assert plain.feed_assays == []
    drawn, reported, values = np.array([(a.drawn_at, a.reported_at, a.value) for a in site.feed_assays[1:]]).T
    assert np.median(np.diff(drawn)) == 4 * HOUR
    assert np.all((reported - drawn >= HOUR) & (reported - drawn <= 2 * HOUR))
    from_the_instrument = values - np.interp(drawn, plain.times, plain.tags["Lin"].values)
    assert from_the_instrument.std() == pytest.approx(np.hypot(1.0, 0.5), rel=0.2)


def test_the_pump_is_off_in_the_stops(site):
    pump, feed = site.tags["Pump"], site.tags["F1"].values
    is_off = pump.values == pump.states.index("Off")
    assert is_off.sum() > 8 * 60
    assert feed[is_off].max() < RUNNING_FEED
    assert is_off[feed < 5].mean() > 0.99


def test_the_analyser_is_a_quarter_of_an_hour_late_noisy_and_drifting(site):
    shown, valid = site.tags["Analyser"].values, site.tags["AnalyserValid"].values == 1
    changes = np.flatnonzero(np.diff(shown)) + 1
    assert set(changes % 15) == {0}
    fresh = np.arange(15, len(shown), 15)
    fresh = fresh[valid[fresh]]
    errors = shown[fresh] - site.truth[fresh - 15]
    slope, at_the_start = np.polyfit(fresh / len(shown), errors, 1)
    assert (at_the_start, at_the_start + slope) == pytest.approx((5, 8), abs=0.1)
    assert np.std(errors - slope * fresh / len(shown)) == pytest.approx(0.7, rel=0.05)
    assert 0.9 < valid.mean() < 0.99
    assert valid[site.tags["Pump"].values == 0].mean() < 0.1


def analyser_with(*faults):
    signals = Signals(analyser=AnalyserSettings(faults=faults))
    tags = Evaporator(1, cleaning=False, signals=signals).record(0.25).tags
    return tags["Analyser"].values, tags["AnalyserValid"].values


@pytest.mark.parametrize("kind", ["fail", "freeze", "spike", "recalibration"])
def test_each_fault_changes_only_its_own_results(kind):
    expected, expected_valid = analyser_with()
    assert expected_valid.all()
    start = START + HOUR - 100  # the next result comes in minute 60
    if kind == "fail":
        fault = AnalyserFault(kind, start, duration=2 * HOUR)
        expected[60:180] = expected_valid[60:180] = 0
    elif kind == "freeze":
        fault = AnalyserFault(kind, start, duration=2 * HOUR)
        expected[60:180] = expected[59]
    elif kind == "spike":
        fault = AnalyserFault(kind, start, size=30)
        expected[60:75] += 30
    else:
        fault = AnalyserFault(kind, start, size=-6)
        expected[60:] -= 6
    shown, valid = analyser_with(fault)
    assert shown == pytest.approx(expected)
    assert np.array_equal(valid, expected_valid)


def test_grades_are_twenty_apart_last_days_and_change_gradually(site, plain):
    grade, added = site.tags["Grade"], site.truth - plain.truth
    changes = np.flatnonzero(np.diff(grade.values)) + 1
    assert len(changes) >= 9
    assert np.all((np.diff(changes) >= 2 * 1440) & (np.diff(changes) <= 4 * 1440))
    levels = {name: np.median(added[grade.values == place]) for place, name in enumerate(grade.states)}
    assert levels == pytest.approx({"A": -20, "B": 0, "C": 20}, abs=0.3)
    for change in changes[:-1]:
        moved = added[change : change + 300] - added[change]
        done = moved / moved[-1]
        assert done[12] < 0.02
        assert 0.4 < done[50] < 0.7
        assert done[135] > 0.95


@pytest.mark.parametrize("day", [0.3, 9.5, 17.25, 27])
def test_a_later_start_gives_the_same_signals(site, day):
    later = Evaporator(1, START + day * DAY, signals=EVERYTHING).record(1)
    first = round(day * 1440)
    for name, tag in site.tags.items():
        assert np.array_equal(later.tags[name].values, tag.values[first : first + 1440]), name
    assert later.feed_assays == [a for a in site.feed_assays if 0 < a.reported_at - later.times[0] <= DAY]


def test_a_later_start_remembers_a_long_freeze():
    signals = Signals(analyser=AnalyserSettings(faults=(AnalyserFault("freeze", START, duration=30 * DAY),)))
    early, late = (Evaporator(1, START + day * DAY, signals=signals) for day in (0, 20))
    assert late.analyser.value == early.analyser.value

"""The status and the value through changes of grade. The evaporator is simulated."""

import numpy as np
import pytest

from softsensor.core.records import Status
from softsensor.core.settings import GRADE
from softsensor.core.signals.readings import TagSeries
from softsensor.core.signals.words import number_of, with_stable_numbers
from softsensor.simulator.signals import Signals
from tests.support.site import DAY, HOUR, Site


@pytest.fixture(scope="module")
def original():
    """It stands an hour before a change to a grade that it knows."""
    site = Site(Signals(grades=True), 28, 21 * DAY)
    site.run(int(np.flatnonzero(np.diff(site.column(GRADE)))[0]) + 1 - HOUR)
    assert site.sensor.fitted.fit.assays_by_grade[site.column(GRADE)[HOUR]] > 5
    return site


@pytest.fixture
def site(original):
    return original.copy()


def statuses(shown):
    return {one.status for one in shown}


def test_a_transition_has_its_own_status_and_a_known_grade_is_right_at_once(site):
    before = site.run(HOUR)[0]
    assert before[-1].ok_for_control
    shown, errors = site.run(2 * HOUR)
    assert (statuses(shown), any(one.ok_for_control for one in shown)) == ({Status.TRANSITION}, False)
    assert all(one.lower <= one.value - error <= one.upper for one, error in zip(shown, errors, strict=True))
    assert abs(np.diff([one.control_value for one in before[-1:] + shown])).max() < 3
    shown, errors = site.run(HOUR)
    assert shown[-1].ok_for_control
    assert abs(errors).max() < 5


def test_assays_of_a_transition_are_not_used(site):
    reasons = [outcome.reason for outcome in site.sensor.fitted.outcomes.values() if outcome.state != "taken"]
    assert set(reasons) == {"it was drawn during a change of grade"}


def test_a_new_grade_is_offered_for_control_after_three_assays_and_not_before(site):
    grades = site.column(GRADE)
    new = grades[HOUR:] == grades[HOUR]
    grades[HOUR:][new] = number_of("trial run")
    site.run(HOUR)
    [shown], _ = site.run(1)
    assert (shown.status, shown.value) == (Status.TRANSITION, None)
    seen = []
    while (count := site.sensor.fitted.fit.assays_by_grade.get(number_of("trial run"), 0)) < 3:
        [shown], _ = site.run(1)
        assert not shown.ok_for_control
        seen.append((count, shown.status))
    expected = [(0, Status.TRANSITION), (0, Status.COLLECTING), (1, Status.UNCERTAIN), (2, Status.UNCERTAIN)]
    assert list(dict.fromkeys(seen)) == expected
    shown, errors = site.run(HOUR)
    assert (shown[-1].ok_for_control, abs(errors).max() < 5) == (True, True)


def test_a_short_fault_of_the_tag_costs_nothing_and_a_long_one_sheds(site):
    site.column(GRADE)[2:4] = np.nan
    site.column(GRADE)[8:HOUR] = np.nan
    assert all(one.ok_for_control for one in site.run(8)[0])
    shown, errors = site.run(HOUR - 8)
    assert (shown[-1].status, shown[-1].reason) == (Status.UNCERTAIN, "the grade is not known")
    assert abs(errors).max() < 5


def test_a_change_that_falls_in_a_long_fault_of_the_tag_is_still_a_transition(site):
    site.run(HOUR - 1)
    site.column(GRADE)[: 3 * HOUR] = np.nan
    site.run(3 * HOUR)
    assert statuses(site.run(HOUR)[0]) == {Status.TRANSITION}


def test_one_sample_at_a_time_gives_the_same_as_a_batch(site):
    other = site.copy()
    batch, single = site.run(4 * HOUR)[0], other.run(4 * HOUR, at_once=False)[0]
    assert [one.status for one in single] == [one.status for one in batch]
    assert [one.control_value for one in single] == pytest.approx([one.control_value for one in batch], abs=1e-6)


def test_a_later_grade_changes_no_earlier_value(site):
    other = site.copy()
    other.column(GRADE)[HOUR:] = other.column(GRADE)[0]
    usual, altered = site.run(2 * HOUR)[0], other.run(2 * HOUR)[0]
    assert [one.value for one in usual[:HOUR]] == pytest.approx([one.value for one in altered[:HOUR]], abs=1e-9)
    assert [one.status for one in usual[:HOUR]] == [one.status for one in altered[:HOUR]]
    assert usual[HOUR].status != altered[HOUR].status


def test_a_word_has_one_number_in_every_file_and_release():
    assert number_of("A") == number_of(" a ") == 13904355907
    assert (number_of("3"), number_of("3.0"), np.isnan(number_of(" "))) == (3, 3, True)
    times = np.arange(3.0)
    first = with_stable_numbers(TagSeries(times, np.array([0, 1, np.nan]), states=("A", "B")))
    second = with_stable_numbers(TagSeries(times, np.array([1, 0, np.nan]), states=("b", "a")))
    np.testing.assert_array_equal(first.values, second.values)

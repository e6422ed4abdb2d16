import numpy as np
import pytest

from softsensor.core.records import LabResult
from softsensor.studies.defaults import derive

HOUR = 3600.0


def assays(every, count=40):
    return [LabResult(number * every, 1.0) for number in range(count)]


@pytest.mark.parametrize(
    ("period", "every", "expected"),
    [
        (60, 1200, ("1min", "40min", "400min")),
        (5, 4 * HOUR, ("5s", "2h", "80h")),
        (1.5, 30, ("1.5s", "1min", "10min")),
        (24 * HOUR, 24 * HOUR, ("1d", "40d", "20d")),
    ],
)
def test_the_settings_follow_the_spacing_of_tags_and_assays(period, every, expected):
    table = derive([np.arange(0, 40 * every, period)], assays(every))
    assert (table["sample_period"], table["lag_range"], table["retune_every"]) == expected


def test_tags_with_stamps_of_their_own_do_not_look_faster():
    stamps = [np.arange(0, 40 * HOUR, 60.0) + offset for offset in (0, 7, 31)]
    assert derive([*stamps, np.array([0.0, 9 * HOUR]), np.zeros(1)], assays(HOUR))["sample_period"] == "1min"


def test_repeated_draws_and_later_data_change_nothing():
    early = np.arange(0, 15 * HOUR, 60.0)
    longer = np.append(early, np.arange(15 * HOUR, 40 * HOUR, 1.0))
    assert derive([longer], sorted(assays(HOUR) * 3, key=lambda one: one.drawn_at)) == derive([early], assays(HOUR, 15))


def test_the_settings_read_as_a_person_would_write_them():
    every = 7236.5 * 60
    table = derive([np.arange(40) * every], assays(every))
    assert (table["sample_period"], table["lag_range"], table["retune_every"]) == ("5d", "201d", "101d")

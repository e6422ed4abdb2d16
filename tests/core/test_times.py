from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from softsensor.core.times import exact_duration, iso, parse_duration, parse_time
from softsensor.errors import UserError

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2024, 7, 1, 8, 0, tzinfo=BERLIN).timestamp()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-07-01 07:30", "2024-07-01T05:30:00Z"),
        ("2024-01-01T07:30", "2024-01-01T06:30:00Z"),
        ("2024-07-01T07:30:00.25Z", "2024-07-01T07:30:00.250Z"),
        ("7:30", "2024-07-01T05:30:00Z"),
        ("23:30", "2024-06-30T21:30:00Z"),
        ("90min ago", "2024-07-01T04:30:00Z"),
        ("Now", "2024-07-01T06:00:00Z"),
    ],
)
def test_typed_times_are_plant_time(text, expected):
    assert iso(parse_time(text, BERLIN, NOW)) == expected


@pytest.mark.parametrize("text", ["2024-10-27 02:30", "2024-03-31 02:30"])
def test_a_time_in_a_clock_change_needs_its_offset(text):
    with pytest.raises(UserError, match="add the offset"):
        parse_time(text, BERLIN, NOW)


@pytest.mark.parametrize("text", ["01/02/2024", "25:00", "", "0001-01-01", "99999999d ago", "soon ago"])
def test_anything_else_is_refused(text):
    with pytest.raises(UserError, match="is not a time"):
        parse_time(text, BERLIN, NOW)


@pytest.mark.parametrize("seconds", [0, 0.01, 5, 90, 5100, 7200, 86400 * 400])
def test_durations_survive_being_written(seconds):
    assert parse_duration(exact_duration(seconds)) == seconds

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from softsensor.adapters.schedule import next_cron, next_retune
from tests.support import toy

BERLIN = ZoneInfo("Europe/Berlin")


def fires(line, after, count):
    at, times = datetime.fromisoformat(after).replace(tzinfo=BERLIN).timestamp(), []
    for _ in range(count):
        at = next_cron(line, BERLIN, at)
        times.append(datetime.fromtimestamp(at, BERLIN).strftime("%a %d %H:%M"))
    return times


def test_an_interval_counts_from_the_last_retune():
    assert next_retune(toy.settings(retune_every="90min"), BERLIN, toy.START) == toy.START + 5400


@pytest.mark.parametrize(
    ("weekday", "days"),
    [
        ("0", "Sun Sun"),
        ("7", "Sun Sun"),
        ("1", "Mon Mon"),
        ("5-7", "Fri Sat Sun Fri"),
        ("*/3", "Wed Sat Sun"),
        ("SAT,2", "Tue Sat"),
    ],
)
def test_weekdays_count_as_in_cron(weekday, days):
    assert [time[:3] for time in fires(f"0 6 * * {weekday}", "2024-01-01", len(days.split()))] == days.split()


def test_a_day_of_the_month_and_a_weekday_mean_either():
    assert fires("0 6 3 * 1", "2024-01-01", 3) == ["Mon 01 06:00", "Wed 03 06:00", "Mon 08 06:00"]


def test_a_job_in_the_changed_hour_runs_once():
    assert fires("30 2 * * *", "2024-10-26", 3) == ["Sat 26 02:30", "Sun 27 02:30", "Mon 28 02:30"]
    assert fires("30 2 * * *", "2024-03-30", 3) == ["Sat 30 02:30", "Sun 31 03:30", "Mon 01 02:30"]


@pytest.mark.parametrize("line", ["* * * *", "61 * * * *", "0 0 31 2 *", "0 0 * * 8", "0 0 * * -"])
def test_a_line_that_cannot_fire_is_refused(line):
    with pytest.raises(ValueError, match=r"."):
        next_cron(line, BERLIN, 0)

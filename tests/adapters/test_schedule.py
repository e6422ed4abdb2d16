import calendar
import random
from datetime import UTC, datetime, timedelta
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


def test_a_step_counts_through_named_months_and_may_span_the_whole_field():
    assert fires("0 0 1 jan-dec/3 *", "2024-01-02", 3) == ["Mon 01 00:00", "Mon 01 00:00", "Tue 01 00:00"]
    assert fires("0 */24 * * *", "2024-01-01", 2) == ["Tue 02 00:00", "Wed 03 00:00"]


def random_field(rng, low, high, names=None):
    """A field as a person might write it, and the numbers that cron takes it to mean."""

    def spelt(number):
        return names[number] if names and rng.random() < 0.5 else f"{number:0{rng.choice([1, 2])}}"

    parts, numbers = [], set()
    for _ in range(rng.choice([1, 1, 2, 3])):
        first, last = sorted(rng.randint(low, high) for _ in range(2))
        step = rng.choice([2, 3, rng.randint(1, high + 5)])
        span = f"{spelt(first)}-{spelt(last) if first else last}"
        part, meant = rng.choice(
            [
                ("*", range(low, high + 1)),
                (f"*/{step}", range(low, high + 1, step)),
                (spelt(first), [first]),
                (span, range(first, last + 1)),
                (f"{span}/{step}", range(first, last + 1, step)),
            ]
        )
        parts.append(part)
        numbers.update(meant)
    return ",".join(parts), numbers


def test_any_line_fires_when_cron_would():
    rng, start = random.Random(0), datetime(2024, 1, 1, tzinfo=UTC)
    weekday_names = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    for _ in range(300):
        limits = (0, 59), (0, 23), (1, 31), (1, 12, calendar.month_abbr), (0, 7, weekday_names)
        texts, (minutes, hours, days, months, weekdays) = zip(*(random_field(rng, *one) for one in limits), strict=True)
        after = start + timedelta(minutes=rng.randrange(500_000))
        rule = all if texts[2].startswith("*") or texts[4].startswith("*") else any
        dates = (after.replace(hour=0, minute=0) + timedelta(days=count) for count in range(20_000))
        times = (
            date.replace(hour=hour, minute=minute)
            for date in dates
            if date.month in months and rule([date.day in days, date.isoweekday() % 7 in {day % 7 for day in weekdays}])
            for hour in sorted(hours)
            for minute in sorted(minutes)
        )
        expected = next(time for time in times if time > after)
        assert next_cron(" ".join(texts), UTC, after.timestamp()) == expected.timestamp(), texts


@pytest.mark.parametrize(
    "line", ["* * * *", "61 * * * *", "0 0 31 2 *", "0 0 * * 8", "0 0 * * -", "*/0 * * * *", "0 5-2 * * *", "0 0 0 * *"]
)
def test_a_line_that_cannot_fire_is_refused(line):
    with pytest.raises(ValueError, match=r"."):
        next_cron(line, BERLIN, 0)

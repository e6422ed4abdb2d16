from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from softsensor.core.times import iso
from softsensor.core.typed_times import in_words, parse_draw_time, parse_event_end, parse_event_start, parse_time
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


def at(text):
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=BERLIN).timestamp()


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        ("03-09 13:17", "13:10", "03-09 13:10"),
        ("03-09 13:17", "13:18", "03-09 13:18"),
        ("03-09 00:10", "23:50", "03-08 23:50"),
        ("03-09 20:00", "6:00", "03-09 06:00"),
        ("03-09 13:17", "Yesterday 13:20", "03-08 13:20"),
    ],
)
def test_a_draw_is_the_last_such_time(now, text, expected):
    assert parse_draw_time(text, BERLIN, at(now)) == at(expected)


@pytest.mark.parametrize(("now", "text"), [("03-09 13:17", "13:20"), ("03-09 23:58", "00:03")])
def test_a_draw_a_little_ahead_of_the_clock_is_refused_and_not_put_a_day_back(now, text):
    with pytest.raises(UserError, match=f"March 2027, {text} CET is in the future"):
        parse_draw_time(text, BERLIN, at(now))


@pytest.mark.parametrize(
    ("drawn", "text", "expected"),
    [
        ("03-07 09:02", "09:20", "03-07 09:20"),
        ("03-07 02:00", "14:00", "03-07 14:00"),
        ("03-07 00:10", "23:55", "03-06 23:55"),
    ],
)
def test_a_corrected_time_of_day_keeps_the_assays_date(drawn, text, expected):
    assert parse_draw_time(text, BERLIN, at("03-09 13:17"), correcting=at(drawn)) == at(expected)


@pytest.mark.parametrize(
    ("now", "kind", "text", "expected"),
    [
        ("03-09 13:22", "cleaning", "16:00", "03-09 16:00"),
        ("03-09 07:00", "cleaning", "22:00", "03-09 22:00"),
        ("03-09 22:00", "maintenance", "08:00", "03-09 08:00"),
        ("03-09 00:30", "cleaning", "23:00", "03-08 23:00"),
        ("03-09 23:00", "cleaning", "01:00", "03-10 01:00"),
        ("03-09 07:00", "instrument_changed", "22:00", "03-08 22:00"),
    ],
)
def test_an_event_can_be_planned_or_back_dated(now, kind, text, expected):
    assert parse_event_start(text, BERLIN, at(now), kind) == at(expected)


@pytest.mark.parametrize(
    ("start", "is_declared", "text", "expected"),
    [
        ("03-09 22:00", False, "02:00", "03-10 02:00"),
        ("03-05 08:00", False, "09:40", "03-05 09:40"),
        ("03-05 08:00", True, "09:40", "03-09 09:40"),
        ("03-08 20:00", True, "23:00", "03-08 23:00"),
        ("03-09 16:00", True, "22:00", "03-09 22:00"),
        ("03-09 10:00", True, "09:40", "03-09 09:40"),
    ],
)
def test_an_end_is_dated_from_the_start(start, is_declared, text, expected):
    assert parse_event_end(text, BERLIN, at("03-09 13:22"), at(start), is_declared) == at(expected)


def test_a_date_alone_is_midnight_only_for_a_period_to_look_at():
    now = at("03-09 13:22")
    assert parse_time("2027-03-07", BERLIN, now) == at("03-07 00:00")
    with pytest.raises(UserError, match="no time of day"):
        parse_draw_time("2027-03-07", BERLIN, now)
    with pytest.raises(UserError, match="no time of day"):
        parse_event_start("20270307", BERLIN, now, "excluded")


def test_a_time_is_spelt_out_with_its_day_and_zone():
    assert in_words(at("03-07 09:20"), BERLIN) == "Sunday 7 March 2027, 09:20 CET"

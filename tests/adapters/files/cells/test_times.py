from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from softsensor.adapters.files import ReadOptions, read_tags
from softsensor.errors import UserError


@pytest.fixture
def times(tags):
    def read(*cells, name="time", **options):
        text = f"{name};T1\n" + "".join(f"{cell};{row}\n" for row, cell in enumerate(cells))
        return [at for at, _ in sorted(tags(text, **options)["T1"], key=lambda pair: pair[1])]

    return read


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-15T13:05:00Z", "2024-01-15 13:05", "2024/1/15 13:05:00", "2024-01-15T13:05:00.000000000Z",
        "2024-01-15T14:05:00+01:00", "2024-01-15 08:05:00 -0500", "2024-01-15 14:05:00+01", "2024-01-15 14:05:00 CET",
        "2024-01-15 13:05:00 +0000 UTC", "15/01/2024 13:05", "1/15/2024 1:05:00 PM", "1/15/24, 1:05\u202fp.m.",
        "15.01.2024 13:05:00,000", "15.01.24 13.05", "15.01.2024 г. 13:05", "15-Jan-24 13:05:00", "15JAN2024 13:05",
        "15JAN2024:13:05:00", "Jan 15, 2024 @ 13:05:00.000", "Monday, January 15, 2024 1:05 PM", "15 января 2024 13:05",
        "Mon Jan 15 2024 14:05:00 GMT+0100 (Central European Time)", "13:05:00 15.01.2024",
        "2024年1月15日 13时05分00秒",
        "2024/1/15 下午 1:05:00", "2024/1/15 星期一 13:05", "２０２４－０１－１５ １３：０５",
        "20240115T130500Z", "20240115130500",
        "202401151305", "2024-01-15_13-05-00", "2024-01-15-13:05:00", "45306.545138889", "45306,54514", "1705323900",
        "1705323900000", "1705323900000000000", "1.7053239000E+12", "'2024-01-15 13:05",
    ],
)  # fmt: skip
def test_spellings(times, cell):
    assert times(cell) == ["2024-01-15T13:05:00Z"]


def test_midnight_noon_and_milliseconds(times):
    assert times("1/15/2024 12:00 AM", "1/15/2024 12:00:00.25 PM", "1/15/2024 24:00", "1/17/2024") == [
        "2024-01-15T00:00:00Z",
        "2024-01-15T12:00:00.250Z",
        "2024-01-16T00:00:00Z",
        "2024-01-17T00:00:00Z",
    ]


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["01/02/2024"], {"day_first": True}, "2024-02-01"),
        (["01/02/2024"], {"day_first": False}, "2024-01-02"),
        (["01/02/2024", "13/02/2024"], {}, "2024-02-01"),
        (["01/02/2024", "01/13/2024"], {}, "2024-01-02"),
        (["01.02.2024"], {}, "2024-02-01"),
        (["1-01-13 0:00"], {}, "2013-01-01"),
        (["24-01-15", "24-01-16"], {}, "2024-01-15"),
        (["15/01/24", "16/01/24"], {}, "2024-01-15"),
        (["24/01/15"], {"year_first": True}, "2024-01-15"),
    ],
)
def test_order_of_day_and_month(times, cells, options, first):
    assert times(*cells, **options)[0] == f"{first}T00:00:00Z"


@pytest.mark.parametrize(
    ("cells", "remedy"),
    [
        (["01/02/2024", "02/02/2024"], "day first or the month first"),
        (["24/01/15"], "day first or the year first"),
        (["13/02/2024", "02/14/2024"], "all the dates one way"),
    ],
)
def test_an_open_order_is_never_guessed(times, cells, remedy):
    with pytest.raises(UserError, match=remedy):
        times(*cells)


def test_a_file_from_the_same_system_settles_the_order(tags, save):
    files = save("time,T1\n31/01/2024,1\n", "a.csv"), save("time,T1\n01/02/2024,2\n", "b.csv")
    assert tags(*files)["T1"][1] == ("2024-02-01T00:00:00Z", 2)


def test_impossible_times_are_skipped_and_counted(save):
    found = read_tags([save("time,T1\n2024-02-30,1\n2024-02-01 25:00,2\n2024-02-01 08:00,3\n")], ReadOptions())
    assert (found.series["T1"].values.tolist(), found.summary.skipped) == ([3], {"no readable time": 2})


def test_a_stated_offset_outranks_the_plants_zone(times):
    assert times("2024-01-15 08:00", "2024-01-15T08:00Z", timezone="Asia/Shanghai") == [
        "2024-01-15T00:00:00Z",
        "2024-01-15T08:00:00Z",
    ]
    assert times("2024-01-15 08:00", name="Time (UTC+3)", timezone="Asia/Shanghai") == ["2024-01-15T05:00:00Z"]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("minutes", [7, 20, 60])
@pytest.mark.parametrize(
    ("zone", "day"), [("Europe/Berlin", (10, 26)), ("Europe/Berlin", (3, 30)), ("America/Chicago", (11, 2))]
)
def test_clock_changes(save, zone, day, minutes, step):
    moments = [datetime(2024, *day, tzinfo=UTC) + timedelta(minutes=minutes * row) for row in range(2880 // minutes)]
    rows = [f"{tag},{at.astimezone(ZoneInfo(zone)):%F %T},{at.timestamp()}\n" for at in moments for tag in ("T1", "F1")]
    for tag in read_tags(
        [save("tag,time,value\n" + "".join(rows[::step]))], ReadOptions(timezone=zone)
    ).series.values():
        assert tag.times.tolist() == tag.values.tolist() == [at.timestamp() for at in moments]


def test_a_time_that_the_clocks_skipped_points_to_the_zone(save):
    found = read_tags(
        [save("time,T1\n2024-03-31 01:30,1\n2024-03-31 02:30,2\n")], ReadOptions(timezone="Europe/Berlin")
    )
    assert found.series["T1"].values.tolist() == [1]
    assert "check the time zone" in str(found.summary)


def test_a_shift_log_runs_past_midnight(tags):
    found = tags("Date,Time,T1\n2024-01-15,18:00,1\n,22:00,2\n,02:00,3\n2024-01-16,08:00,4\n")
    assert found["T1"][2] == ("2024-01-16T02:00:00Z", 3)


@pytest.mark.parametrize(
    ("header", "cells", "moment"),
    [
        ("Date,Hour", "2024-01-15,8", "08:00:00"),
        ("Date,Time,Millitm", "2024-01-15,08:00:01,250", "08:00:01.250"),
        ("Date,Time", "2024-01-15 00:00:00,1899-12-30 08:00:00", "08:00:00"),
        ("Date,Time", "20240115,08:00", "08:00:00"),
        ("Дата,Время", "15.01.2024,8-30", "08:30:00"),
        ("Дата,Время", "15.01.2024,8.30", "08:30:00"),
        ("Date,Time", "15/01/2024,08.10.20", "08:10:20"),
        ("Date,Time", "2024-01-15,06:00-08:00", "08:00:00"),
        ("Start time,End time", "2024-01-15 07:00,2024-01-15 08:00", "08:00:00"),
        ("Date,Time", "2024-01-15,0830", "08:30:00"),
    ],
)
def test_a_time_in_several_columns(tags, header, cells, moment):
    assert tags(f"{header},T1\n{cells},1.5\n") == {"T1": [(f"2024-01-15T{moment}Z", 1.5)]}


def test_dates_that_a_spreadsheet_half_converted_are_put_back(times):
    found = times("2024-11-03", "2024-12-03", "13/03/2024", "14/03/2024")
    assert found == [f"2024-03-{day}T00:00:00Z" for day in (11, 12, 13, 14)]
    assert times("2024-03-11", "2024-03-12", "13/03/2024", "14/03/2024") == found


def test_an_unknown_zone_is_refused():
    with pytest.raises(UserError, match="not a time zone"):
        ReadOptions(timezone="Berlin")

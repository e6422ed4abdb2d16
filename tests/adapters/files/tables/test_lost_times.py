"""A reading that would drop, collapse or scatter times asks, or names the true cause."""

import pytest

from softsensor.adapters.files import AmbiguousFile
from softsensor.errors import UserError


def log(*times, header="time,T1"):
    return f"{header}\n" + "".join(f"{time},{row}.5\n" for row, time in enumerate(times))


@pytest.mark.parametrize("words", [("dop.", "odp."), ("vorm.", "nachm."), ("a. m.", "p. m."), ("午前", "午後")])
def test_local_words_for_the_halves_of_the_day(tags, words):
    found = tags(log(f"2024-01-15,08:00:00 {words[0]}", f"2024-01-15,01:00:00 {words[1]}", header="Date,Time,T1"))
    assert [at[11:16] for at, _ in found["T1"]] == ["08:00", "13:00"]


@pytest.mark.parametrize("name", ["Time", "Kello", ""])
def test_times_of_day_that_cannot_be_read_are_not_dropped(tags, name):
    with pytest.raises(UserError, match="cannot be read, such as '8:00:00 ap"):
        tags(log("2024-01-15,8:00:00 ap.", "2024-01-16,1:00:00 ip.", header=f"Date,{name},T1"))


def test_many_unreadable_times_are_not_skipped(tags):
    times = [f"2024-01-15 {hour}:00 {word}" for word in ("AM", "ip") for hour in (1, 2, 3)]
    with pytest.raises(UserError, match="such as '2024-01-15 1:00 ip'"):
        tags(log(*times))


@pytest.mark.parametrize("days", [("03.05.24", "03.06.24"), ("2024-05-03", "2024-06-03")])
def test_a_steady_log_that_would_jump_a_month_asks(tags, days):
    text = log(f"{days[0]} 22:00", f"{days[0]} 23:00", f"{days[1]} 00:00", f"{days[1]} 01:00")
    with pytest.raises(AmbiguousFile) as asked:
        tags(text)
    assert asked.value.setting == "day_first"
    readings = {tags(text, day_first=answer)["T1"][-1][0][:10] for _, answer in asked.value.choices}
    assert readings == {"2024-03-06", "2024-06-03"}


@pytest.mark.parametrize("days", [("05.03.24", "06.03.24"), ("05.03.24", "09.04.24"), ("2024-03-05", "2024-04-05")])
def test_an_honest_gap_does_not_ask(tags, days):
    assert tags(log(*(f"{day} {hour}:00" for day in days for hour in (10, 11))))["T1"][0][0] == "2024-03-05T10:00:00Z"


@pytest.mark.parametrize("header", ["", "Counter,T1\n", "Time (s),T1\n", "Time,T1\n"])
def test_a_counter_is_not_taken_for_days_unless_told(tags, header):
    text = f"{header}41200,1.5\n41201,2.5\n41202,3.5\n"
    with pytest.raises(AmbiguousFile, match="no dates were found") as asked:
        tags(text)
    ((_, answer),) = asked.value.choices
    (rows,) = tags(text, time_column=answer).values()
    assert rows[0] == ("2012-10-18T00:00:00Z", 1.5)


def test_day_counts_with_times_of_day_need_no_header(tags):
    assert tags("45306.333333,1.5\n45306.375,2.5\n")["export"][1] == ("2024-01-15T09:00:00Z", 2.5)


def test_a_date_in_the_title_alone_is_named_as_the_cause(tags):
    with pytest.raises(UserError, match="the rows have no dates, and a date in the title"):
        tags("Date\t2024/01/15\nTime\t08:00:00\nX_Value\tHead\tBath\n" + "5.0\t1.5\t2.5\n" * 5)


def test_a_clock_with_no_half_of_the_day_asks(tags):
    with pytest.raises(AmbiguousFile, match="same time as another"):
        tags(log(*(f"2024-01-15 {hour % 12}:00" for hour in range(24))))


def test_minutes_in_a_column_of_their_own(tags):
    assert tags(log("2024-01-15,8,30", header="Date,Hour,Minute,T1")) == {"T1": [("2024-01-15T08:30:00Z", 0.5)]}


def test_a_title_with_a_date_and_a_number_is_not_the_table(tags):
    with pytest.raises(UserError, match="the rows have no dates"):
        tags("Start,2024-01-15 08:00,Interval,5\n" + log(0, 5, 10, 15))


def test_whole_hours_of_the_afternoon(tags):
    assert tags(log("2024-01-15,1 PM", header="Date,Time,T1")) == {"T1": [("2024-01-15T13:00:00Z", 0.5)]}

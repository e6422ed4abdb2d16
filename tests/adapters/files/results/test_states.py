"""Tags of words, and tags with report times."""

import numpy as np
import pytest

from softsensor.adapters.files import ReadOptions, read_assays, read_tags

T0, HOUR = 1705305600, 3600


@pytest.fixture
def read(save):
    def rows(header, *lines, name="export.csv"):
        return save(header + "\n" + "".join(f"{T0 + row * HOUR},{line}\n" for row, line in enumerate(lines)), name)

    return lambda *given: read_tags([rows(*given)], ReadOptions())


def listed(values):
    return [None if np.isnan(value) else value for value in values]


@pytest.mark.parametrize("name", ["Pump", "Status", "T1 status"])
@pytest.mark.parametrize(("on", "off"), [("On", "OFF"), ("True", "false"), ("Running", "Stopped"), ("运行", "停止")])
def test_a_switch_reads_as_one_and_zero(read, name, on, off):
    found = read(f"time,T1,{name}", f"1.5,{on}", f"2.5,{off}", "3.5,I/O Timeout")
    assert listed(found.series[name].values) == [1, 0, None]


def test_words_among_measurements_stay_bad(read):
    found = read("time,T1", "1.5", "Off", "Bad", "Cleaning")
    assert listed(found.series["T1"].values) == [1.5, None, None, None]


def test_a_grade_is_kept_apart_from_the_numbers(read):
    found = read("time,T1,Grade,Comment", "1,A12,x", "2,350,y", "3,a12,z", "4,Bad,z")
    assert (list(found.series), list(found.columns)) == (["T1"], ["T1", "Grade"])
    assert (found.columns["Grade"].states, listed(found.columns["Grade"].values)) == (("A12", "350"), [0, 1, 0, None])


def test_each_tag_of_a_long_file_has_its_own_kind(read):
    found = read("time,tag,value", "T1,1.5", "Pump,On", "Grade,Gold", "T1,Off", "Pump,Off", "Grade,Blue")
    assert {name: listed(tag.values) for name, tag in found.series.items()} == {"T1": [1.5, None], "Pump": [1, 0]}
    assert found.columns["Grade"].states == ("Gold", "Blue")


def test_files_share_one_list_of_states(save):
    files = [
        save(f"time,Grade\n{T0},Gold\n{T0 + 1},Blue\n", "a.csv"),
        save(f"time,Grade\n{T0 + 2},BLUE\n{T0 + 3},Red\n", "b.csv"),
    ]
    grade = read_tags(files, ReadOptions()).columns["Grade"]
    assert [grade.states[int(place)] for place in grade.values] == ["Gold", "Blue", "Blue", "Red"]


def test_a_column_of_words_is_no_lab_result(save):
    path = save(f"time,Solids,Approved,Grade\n{T0},45.2,Yes,Gold\n")
    assert read_assays([path], ReadOptions()).column == "Solids"


def test_report_times_are_honoured_with_no_option(read):
    tag = read("sampled_at,reported_at,Lin", f"{T0 + 2 * HOUR},1.5", ",2.5").series["Lin"]
    assert (tag.times - T0).tolist() == [0, HOUR]
    assert (tag.reported_at - T0).tolist() == [2 * HOUR, 5 * HOUR]


@pytest.mark.parametrize(
    "table",
    [
        ("time,F1,Lin,Lin reported_at", f"1.5,2.5,{T0 + HOUR}", "1.6,,"),
        ("time,tag,value,reported_at", f"Lin,2.5,{T0 + HOUR}", "F1,1.5,"),
    ],
)
def test_a_report_time_is_only_for_the_tags_that_it_is_about(read, table):
    series = read(*table).series
    assert (series["Lin"].reported_at.tolist(), series["F1"].reported_at) == ([T0 + HOUR], None)


def test_the_time_of_the_export_is_no_report(read):
    assert read("time,Export time,T1", f"{T0 + 9 * HOUR},1.5").series["T1"].reported_at is None

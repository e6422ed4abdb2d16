"""Headers of several rows, and titles that look like headers."""

import pytest

from softsensor.adapters.files import AmbiguousFile, ReadOptions, read_assays, read_tags

A, B = "2024-01-15T08:00:00Z", "2024-01-15T08:01:00Z"
ROWS = f"{A},1.5,2.5,3.5,4.5\n{B},1.6,2.6,3.6,4.6\n"
GROUPED = ["Feed Solids", "Feed pH", "Product Solids", "Product pH"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Time,Feed,,Product,\n,Solids,pH,Solids,pH", GROUPED),
        (",Feed,,Product,\nTime,Solids,pH,Solids,pH", GROUPED),
        ("Time,Feed,Feed,Product,Product\n,Solids,pH,Solids,pH", GROUPED),
        ("Time,Feed,,Product,\n,Solids,pH,Solids,pH\n,%,-,%,-", GROUPED),
        ("Time,Feed,,U.TI301.PV,U.FLOW.PV\n,Solids,pH,Vapour,0", [*GROUPED[:2], "U.TI301.PV", "U.FLOW.PV"]),
        ("Time,Feed,,Plant,\n,,,TI301,FI302\n,Solids,pH,Vapour,0", [*GROUPED[:2], "TI301", "FI302"]),
        ("Time Zone,Local\nTime Base,Clock\n,a,b,c,d", list("abcd")),
        ("Time Correction,None\nCh,01,02,03,04\nTag,a,b,c,d\nUnit,V,V,V,V\nKind,Now,Now,Now,Now\nData", list("abcd")),
        ("Tag,a,a,b,b\nUnit,V,V,V,V\nTime,Min,Max,Min,Max", ["a Min", "a Max", "b Min", "b Max"]),
    ],
)
def test_each_column_gets_its_own_name(tags, header, names):
    found = tags(f"{header}\n{ROWS}")
    assert {name: rows[0][1] for name, rows in found.items()} == dict(zip(names, (1.5, 2.5, 3.5, 4.5), strict=True))


def test_the_name_of_a_group_is_never_taken_for_its_first_column(save):
    path = save(f"Time,Feed,,Product,\n,Solids,0,Solids,pH\n{ROWS}")
    with pytest.raises(AmbiguousFile) as asked:
        read_assays([path], ReadOptions(), "Product")
    assert [value for _, value in asked.value.choices[:2]] == ["Product Solids", "Product pH"]


def test_a_whole_unit_of_two_thousand_tags_and_its_lab_values(save):
    codes = [f"UNIT.TI{number:04}.PV" for number in range(2000)]
    lines = [["No", "Time", "Product", "", *codes], ["", "", "Sulphur", "RON", *["Temperature"] * 1999, "0"]]
    lines += [[str(row), f"2024-01-15 08:{row:02}", "3.2", "89.5", *[f"{row}.5"] * 2000] for row in range(40)]
    found = read_tags([save("".join(",".join(line) + "\n" for line in lines))], ReadOptions())
    assert list(found.series) == ["Product Sulphur", "Product RON", *codes]
    assert found.series[codes[-1]].values.tolist() == [row + 0.5 for row in range(40)]


@pytest.mark.parametrize("order", ["Id,TagName,DataSource", "Id,Name,DataSource", "SensorId,TagName,DataSource"])
def test_a_tag_is_named_by_its_name_and_not_by_its_source_or_id(tags, order):
    rows = "".join(f"x{name},{name},PLC_A,{at},1\n" for name in ("Flow", "Level") for at in (A, B))
    assert list(tags(f"{order},Time,Value\n{rows}")) == ["Flow", "Level"]


def test_a_block_may_be_titled_with_a_tag_that_starts_with_a_digit(tags):
    blocks = "".join(f"{name}\nTime,Value\n{A},1\n{B},2\n\n" for name in ("10TI101", "10FI200"))
    assert tags(blocks) == {name: [(A, 1), (B, 2)] for name in ("10TI101", "10FI200")}


def test_a_recorder_with_one_channel(tags):
    assert tags(f"Time Correction,None\nCh,01\nTag,jacket\nUnit,°C\n{A},1.5\n") == {"jacket": [(A, 1.5)]}

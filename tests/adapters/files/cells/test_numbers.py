import pytest

from softsensor.errors import UserError


@pytest.fixture
def values(tags):
    def read(*cells, beside="1", **options):
        rows = "".join(f"{1705305600 + row};{cell};{beside}\n" for row, cell in enumerate(cells))
        return [value for _, value in tags("time;T1;F1\n" + rows, **options)["T1"]]

    return read


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("12,5", 12.5), ("0,125", 0.125), ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5), ("1,234,567", 1234567), ("1,234E+03", 1234), ("−2.5", -2.5), ("(2.5)", -2.5),
        ("2.5-", -2.5), ("１２．５", 12.5), ("45.2%", 45.2), ("12 m³/h", 12), ("TRUE", 1), ("1.234", 1.234),
    ],
)  # fmt: skip
def test_spellings(values, cell, value):
    assert values(cell) == [value]


@pytest.mark.parametrize(
    "cell",
    [
        "Bad",
        "I/O Timeout",
        "-",
        "null",
        "#N/A",
        "NaN",
        "inf",
        "<0.1",
        "> 5",
        "1_0",
        "1-2",
        "ca. 5",
        "3.4E+38",
        "1.2.3",
        "0.1 max",
    ],
)
def test_what_is_not_a_number_is_no_value(values, cell):
    assert values("1.5", "2", cell) == [1.5, 2, None]


@pytest.mark.parametrize(
    ("cells", "beside", "options", "first"),
    [
        (["1,234", "1,5"], "1", {}, 1.234),
        (["1,234", "1,234.5"], "1", {}, 1234),
        (["1,234"], "1", {}, 1.234),
        (["1,234"], "0,5", {}, 1.234),
        (["1,234", "987"], "0.5", {}, 1234),
        (["1.234", "987"], "0,5", {}, 1234),
        (["1.234", "1.5"], "0,5", {}, 1.234),
        (["1,234"], "1", {"decimal_comma": True}, 1.234),
        (["1,234"], "1", {"decimal_comma": False}, 1234),
    ],
)
def test_the_neighbours_settle_a_mark(values, cells, beside, options, first):
    assert values(*cells, beside=beside, **options)[0] == first


@pytest.mark.parametrize("cells", [["1,234", "1.5"], ["1.5"] * 300 + ["1,234"]])
def test_an_open_mark_is_never_guessed(values, cells):
    with pytest.raises(UserError, match=r"1\.234 or 1234. Which is the decimal mark"):
        values(*cells)


def test_a_tag_may_show_its_mark_far_down_the_file(values):
    assert values(*["0"] * 1000, "1,234", "1,5")[-2:] == [1.234, 1.5]


def test_a_dashboards_short_numbers_are_spelt_out(values):
    assert values("950", "1.2 K", "3 Mil") == [950, 1200, 3e6]


def test_a_word_after_every_number_is_their_unit(values):
    assert values("950 lux", "1.5 lux") == [950, 1.5]


def test_a_quoted_mark_between_commas_is_not_guessed(tags):
    with pytest.raises(UserError, match="decimal mark"):
        tags('time,T1\n2024-01-15,"1,234"\n')


def test_a_cell_in_another_unit_is_no_value(values):
    assert values("1 bar", "2 bar", "30 psi", "500 mbar") == [1, 2, None, 0.5]

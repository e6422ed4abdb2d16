import random

import pytest

from softsensor.adapters.files import ReadOptions, read_tags
from softsensor.adapters.files.cells import times
from softsensor.adapters.files.formats import text


def test_an_assumed_encoding_is_named_and_a_certain_one_is_not(save):
    table = "time,蒸気温度(℃)\n2024-01-15,1\n"
    assert "taken to be CP932" in str(read_tags([save(table, encoding="cp932")], ReadOptions()).summary)
    assert "encoding" not in str(read_tags([save(table)], ReadOptions()).summary)


def test_a_name_far_down_a_long_file_sets_the_encoding(tags, save):
    rows = "".join(f"{'T1' if row < 5000 else 'Расход пара'};{1705305600 + row};1,5\n" for row in range(7000))
    assert list(tags(save("tag;time;value\n" + rows, encoding="cp1251"))) == ["T1", "Расход пара"]


@pytest.mark.parametrize("seed", range(5))
def test_the_reading_does_not_depend_on_where_the_blocks_end(tags, monkeypatch, seed):
    choose = random.Random(seed).choice
    monkeypatch.setattr(text, "_FIRST_BLOCK", 100)
    monkeypatch.setattr(text, "_BLOCK", 10)
    monkeypatch.setattr(times, "_BATCH", 70)
    values = [choose([1.5, -2.25, 1000.0, None]) for _ in range(300)]
    ends = [";"] * 20 + ["", ';"two\nlines; here"', ";a;b", ";\n"]
    cells = ["Bad" if value is None else str(value).replace(".", ",") for value in values]
    rows = "".join(f"{1705305600 + row};{cell}{choose(ends)}\n" for row, cell in enumerate(cells))
    assert [value for _, value in tags("time;T1;comment\n" + rows)["T1"]] == values


@pytest.mark.parametrize("rows", [148, 149, 150, 197, 198, 199, 200, 201])
def test_a_table_keeps_its_title_wherever_the_one_before_it_ends(tags, rows):
    table = "Unit 2\nTime,Value\n" + "".join(f"{1705305600 + row},{row}\n" for row in range(rows))
    found = tags("".join(f"Tag: {name}\n{table}" for name in ("T1", "F1", "L1")))
    assert {name: len(values) for name, values in found.items()} == {"T1": rows, "F1": rows, "L1": rows}

"""Finds where a table starts among titles and notes, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass
from unicodedata import normalize

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import is_number
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.text_file import Row
from softsensor.adapters.files.timestamps import is_date, is_numeric_date, is_time

_TAG_CODE = re.compile(r"[\dA-Z_.:-]*[A-Z][_-]?\d{3}[\w.:-]*")  # TI101 names a tag better than its description does


@dataclass(frozen=True)
class Header:
    start: int  # the first row of data
    written: Row  # the header row as it stands in the file; empty if there is none
    names: list[str]  # "" for a column with no name
    units: list[str]
    title_tag: str  # from a line such as `Tag: TI101` above the table


def _cell(row: Row, column: int) -> str:
    return " ".join(row[column].split()) if column < len(row) else ""


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def names_time(name: str, chosen: str) -> bool:
    return name in words.TIME or name in words.MENTIONS_TIME or bool(chosen and fold(name) == fold(chosen))


def is_header(row: Row, chosen_time: str) -> bool:
    cells = filled(row)
    return (
        len(cells) > 1
        and not cells[0].startswith("#datatype")
        and any(names_time(cell, chosen_time) for cell in cells)
        and not any(is_time(cell) or is_numeric_date(cell) for cell in cells)
        and (cells[0] in words.TIME or not all(map(is_number, cells[1:])))
    )


def _dated_rows(rows: list[Row], chosen_time: str) -> tuple[int, list[int]]:
    """The column that holds the dates, and the rows that have one."""
    named = {at for row in rows[:60] for at, cell in enumerate(row) if names_time(cell, chosen_time)}
    found: dict[int, list[int]] = {}
    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            if is_date(cell) or (at in named and is_numeric_date(cell)):
                found.setdefault(at, []).append(number)
    if not found:
        numbers = [number for number, row in enumerate(rows) if row and is_numeric_date(row[0])]
        times = [float(rows[number][0].replace(",", ".")) for number in numbers]
        return 0, numbers if len(set(times)) > 1 and sorted(times) in (times, times[::-1]) else []
    # A column that starts under the name of a time outranks a longer one, which may belong to the next table.
    column = max(found, key=lambda at: (at in named, len(found[at]) > 1, -found[at][0]))
    return column, found[column]


def _unit(cell: str) -> str:
    return cell.strip("[]() ")


def _is_unit(cell: str) -> bool:
    return bool(words.UNIT_OF_MEASURE.fullmatch(normalize("NFKC", _unit(cell))))


def _is_unit_row(row: Row, time: int) -> bool:
    cells = [cell for at, cell in enumerate(row) if at != time and cell.strip("- ")]
    marked = sum(_is_unit(cell) or _unit(cell) != cell.strip() for cell in cells)
    return _cell(row, 0) in words.UNIT or 2 * marked >= len(cells) > 0


def _spread(row: Row, width: int) -> list[str]:
    """A merged cell holds its text only in its first column."""
    cells = [""]
    for at in range(width):
        cells.append(_cell(row, at) or cells[-1])
    return cells[1:]


def _names(row: Row, above: Row, below: Row, time: int, width: int) -> list[str]:
    names = [_cell(row, at) for at in range(width)]
    if not _cell(below, time) and any(_cell(below, at) and not names[at] for at in range(width)):
        return [
            f"{group} {_cell(below, at)}".strip() if _cell(below, at) else names[at]
            for at, group in enumerate(_spread(row, width))
        ]
    counts, groups = Counter(names), _spread(above, width)
    for at, name in enumerate(names):
        if not name:
            names[at] = _cell(above, at)
        elif counts[name] > 1 and name not in words.TIME and name not in words.QUALITY and name not in words.STATUS:
            group = _cell(below, at) or groups[at]
            names[at] = group if group and name in words.VALUE else f"{group} {name}".strip()
    return names


def _title_tag(rows: list[Row]) -> str:
    pairs = [filled(re.split("[:：=\0]", "\0".join(filled(row)), maxsplit=1)) for row in rows]
    stated = [
        pair[1].strip("\0 ") for pair in pairs if len(pair) == 2 and (pair[0] in words.TAG or pair[0] in words.NAME)
    ]
    alone = [row[0] for row in map(filled, rows[-1:]) if len(row) == 1 and words.LIKE_A_TAG.fullmatch(row[0])]
    return (stated or alone or [""])[-1].split("\0")[0]


def find_header(rows: list[Row], chosen_time: str) -> Header | None:
    """`rows` are the first of a file or sheet. None if they hold no dates."""
    time, dated = _dated_rows(rows, chosen_time)
    if not dated:
        return None
    titled = [
        number
        for number, row in enumerate(rows[: dated[-1]])
        if names_time(_cell(row, time), chosen_time) and is_header(row, chosen_time)
    ]
    # A line such as `Exported, 2024-01-31` has a date too, but it stands above the header or has no number.
    with_numbers = [number for number in dated if any(map(is_number, rows[number]))]
    if titled and sum(number < titled[0] for number in with_numbers) < 3:
        start = next(number for number in dated if number > titled[0])
    else:
        start = (with_numbers or dated)[0]
        while start - 1 in dated and len(rows[start - 1]) >= len(rows[start]):
            start -= 1
    data = [rows[number] for number in dated if number >= start][:20]
    used = {at for row in data[:1] for at, cell in enumerate(row) if cell.strip()}
    above = [row for row in rows[:start] if filled(row) and not re.match(r"sep=|#(group|datatype|default)$", row[0])]

    def merit(number: int) -> tuple[int, ...]:
        row = above[number]
        named = {_cell(row, at) for at in used - {time}} - {""}
        is_titled = names_time(_cell(row, time), chosen_time) and is_header(row, chosen_time)
        tag_codes = len(named) == len(used) - 1 > 1 and all(map(_TAG_CODE.fullmatch, named))
        plain_title = is_titled and _cell(row, time) in words.TIME
        return (
            tag_codes,
            plain_title,
            is_titled,
            not _is_unit_row(row, time),
            len(named),
            number * (1 if is_titled else -1),
        )

    def may_be_header(row: Row) -> bool:
        pairs_up = len(filled(row)) * 2 >= len(used) > 2 and len(filled(row)) > 1
        covers = 2 * sum(bool(_cell(row, at)) for at in used - {time}) > len(used) - 1
        return is_header(row, chosen_time) or ((covers or pairs_up) and not any(map(is_time, row)))

    possible = [number for number, row in enumerate(above) if may_be_header(row)][-8:]
    if not possible:
        width = max(map(len, data))
        return Header(start, [], [""] * width, [""] * width, _title_tag(above))
    best = max(possible, key=merit)
    row, lower = above[best], above[best + 1 :]
    unit_row = next((row for row in lower if _is_unit_row(row, time)), [])
    below = next((row for row in lower if row is not unit_row and not any(map(is_number, row))), [])
    names = _names(row, above[best - 1] if best and len(filled(above[best - 1])) > 1 else [], below, time, len(row))
    in_names = [re.split(r"[(\[（]|, ", name)[-1].rstrip(")]） ") for name in names]
    units = [
        _unit(_cell(unit_row, at)).strip("-") or (unit if unit != names[at] and _is_unit(unit) else "")
        for at, unit in enumerate(in_names)
    ]
    return Header(start, row, names, units, _title_tag(above[:best]))

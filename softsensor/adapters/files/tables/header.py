"""Finds where a table starts among titles and notes, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass
from unicodedata import normalize

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.numbers import is_number
from softsensor.adapters.files.cells.shapes import is_date, is_numeric_date, is_time
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.formats.grid import filled
from softsensor.adapters.files.formats.text import Row

# TI101 or UNIT.FLOW.PV names a tag better than its description does.
_TAG_CODE = re.compile(r"[\dA-Z_.:-]*[A-Z][_-]?\d{3}[\w.:-]*|[A-Z][\dA-Z_-]*(\.[\dA-Z_-]{2,})+")
_ANNOTATION = re.compile(r"sep=|#(group|datatype|default)$")


@dataclass(frozen=True)
class Header:
    start: int  # the first row of data
    written: Row  # the header row as it stands in the file; empty if there is none
    names: list[str]  # "" for a column with no name
    units: list[str]
    title_tag: str  # from a line such as `Tag: TI101` above the table


def _cell(row: Row, column: int) -> str:
    return " ".join(row[column][: limits.CELL_CHARACTERS].split()) if column < len(row) else ""


def names_time(name: str, chosen: str) -> bool:
    return name in words.TIME or name in words.MENTIONS_TIME or bool(chosen and fold(name) == fold(chosen))


def is_header(row: Row, chosen_time: str) -> bool:
    cells = filled(row)
    return (
        len(cells) > 1
        and not cells[0].startswith("#datatype")
        and not any(is_time(cell) or is_numeric_date(cell) for cell in cells)
        and any(names_time(cell, chosen_time) for cell in cells)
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
        numbers = [number for number, row in enumerate(rows) if is_numeric_date(row[0])]
        times = [float(rows[number][0].replace(",", ".")) for number in numbers]
        is_in_order = len(set(times)) > 1 and sorted(times) in (times, times[::-1])
        return 0, numbers if is_in_order else []
    # A column that starts under the name of a time outranks a longer one, which may belong to the next table.
    column = max(found, key=lambda at: (at in named, len(found[at]) > 1, -found[at][0]))
    return column, found[column]


def _first_data_row(rows: list[Row], time: int, dated: list[int], chosen_time: str) -> int | None:
    """A line such as `Exported, 2024-01-31` has a date too, but it stands above the header or has no number."""
    with_numbers = [number for number in dated if any(map(is_number, rows[number]))]
    if not with_numbers:
        untimed = sum(any(map(is_number, row)) and not any(map(is_time, row)) for row in rows[dated[-1] :])
        if untimed > len(dated):
            return None  # Only the title has a date.
    for number, row in enumerate(rows[: dated[-1]]):
        if names_time(_cell(row, time), chosen_time) and is_header(row, chosen_time):
            below = [dated_row for dated_row in with_numbers if dated_row > number]
            if len(with_numbers) - len(below) < 3:
                return next(dated_row for dated_row in dated if dated_row > number)
            break
    start = (with_numbers or dated)[0]
    while start - 1 in dated and len(rows[start - 1]) >= len(rows[start]):
        start -= 1
    return start


def _unit(cell: str) -> str:
    return cell.strip("[]() ")


def _is_unit(cell: str) -> bool:
    return bool(words.UNIT_OF_MEASURE.fullmatch(normalize("NFKC", _unit(cell))))


def _is_unit_row(row: Row, time: int) -> bool:
    # pH is as often a property as a unit, so it counts for neither.
    cells = [cell for at, cell in enumerate(row) if at != time and cell.strip("- ") not in ("", "pH")]
    marked = sum(_is_unit(cell) or _unit(cell) != cell.strip() for cell in cells)
    return any(key in words.UNIT for key in filled(row)[:1]) or 2 * marked >= len(cells) > 0


def _unit_in_name(name: str) -> str:
    """`Tank C` has none, so after a mere space it takes a slash, a percent or a degree sign."""
    end = re.split(r"[(\[（,，]| (?=\S*[/%°]\S*$)", name)[-1].strip(")]） ")
    return end if end != name and _is_unit(end) else ""


def _header_row(rows: list[Row], time: int, used: set[int], chosen_time: str) -> int | None:
    """Which of the rows above the data names its columns. `used` are the data's columns, but for the time."""

    def covers(row: Row) -> bool:
        return 2 * sum(bool(_cell(row, at)) for at in used) > len(used)

    def may_be_header(row: Row) -> bool:
        pairs_up = len(filled(row)) * 2 > len(used) > 1 and len(filled(row)) > 1
        return is_header(row, chosen_time) or ((covers(row) or pairs_up) and not any(map(is_time, row)))

    def merit(number: int) -> tuple[int, ...]:
        row = rows[number]
        named = {_cell(row, at) for at in used} - {""}
        # `Time Zone, Local` is a title. A header spans the table, or has a second row that does.
        is_continued = any(covers(lower) and not _cell(lower, time) for lower in rows[number + 1 :][:2])
        spans = covers(row) or (is_continued and len(row) > max(used))
        is_titled = spans and names_time(_cell(row, time), chosen_time) and is_header(row, chosen_time)
        return (
            len(named) == len(used) > 1 and all(map(_TAG_CODE.fullmatch, named)),
            is_titled and _cell(row, time) in words.TIME,
            is_titled,
            covers(row) and _cell(row, time) in words.TAG_ROW,
            not _is_unit_row(row, time),
            len(named),
            number if is_titled else -number,
        )

    return max([number for number, row in enumerate(rows) if may_be_header(row)][-12:], key=merit, default=None)


def _spread(row: Row, width: int) -> list[str]:
    """A merged cell holds its text only in its first column."""
    cells = [""]
    for at in range(width):
        cells.append(_cell(row, at) or cells[-1])
    return cells[1:]


def _grouped_names(groups: Row, lower: list[Row], width: int) -> list[str]:
    """For a header whose first row has groups, such as Feed and Product, over rows that name each column."""
    names = []
    for at, group in enumerate(_spread(groups, width)):
        parts = [part for row in lower if (part := _cell(row, at))]
        codes = [part for part in (*parts, _cell(groups, at)) if _TAG_CODE.fullmatch(part)]
        is_merged = not _cell(groups, at + 1) and any(_cell(row, at + 1) for row in lower)
        if codes and (codes[0] in parts or not is_merged):
            names.append(codes[0])
        elif parts:
            names.append(" ".join(dict.fromkeys([group, *parts])).strip())
        else:
            names.append(_cell(groups, at))
    return names


def _names(row: Row, upper: list[Row], lower: list[Row], time: int) -> list[str]:
    """`upper` and `lower` are the other rows of text around the header row, less any row of units."""
    names = [_cell(row, at) for at in range(len(row))]
    further = [other for other in lower if not _cell(other, time)][:2]
    if any(_cell(other, at) and not names[at] for other in further for at in range(len(row))):
        return _grouped_names(row, further, len(row))
    above = next((other for other in upper if filled(other)[0] in words.TAG_ROW), upper[-1] if upper else [])
    below = lower[0] if lower else []
    counts, groups = Counter(names), _spread(above, len(row))
    for at, name in enumerate(names):
        if not name:
            names[at] = _cell(above, at)
        elif counts[name] > 1 and not any(name in kind for kind in (words.TIME, words.QUALITY, words.STATUS)):
            group = _cell(below, at) or groups[at]
            if group and name in words.VALUE:
                names[at] = group
            elif group:
                names[at] = f"{name} {group}" if _cell(below, at) else f"{group} {name}"
    return names


def _title_tag(rows: list[Row]) -> str:
    """From `Tag: TI101` in one cell or two, or from a bare TI101 just above the header."""
    for row in reversed(rows):
        key, *rest = filled(re.split("[:：=]", filled(row)[0], maxsplit=1) + filled(row)[1:]) or [""]
        if rest and (key in words.TAG or key in words.NAME):
            return rest[0][: limits.CELL_CHARACTERS]
    last = filled(rows[-1]) if rows else []
    return last[0] if len(last) == 1 and words.LIKE_A_TAG.fullmatch(last[0]) else ""


def find_header(rows: list[Row], chosen_time: str) -> Header | None:
    """`rows` are the first of a file or sheet. None if they hold no dated rows."""
    time, dated = _dated_rows(rows, chosen_time)
    start = _first_data_row(rows, time, dated, chosen_time) if dated else None
    if start is None:
        return None
    used = {at for at, cell in enumerate(rows[start]) if cell.strip()} - {time}
    above = [row for row in rows[:start] if filled(row) and not _ANNOTATION.match(row[0])]
    best = _header_row(above, time, used, chosen_time)
    if best is None:
        width = max(len(rows[number]) for number in [number for number in dated if number >= start][:20])
        return Header(start, [], [""] * width, [""] * width, _title_tag(above))
    unit_row = next((row for row in above[best + 1 :] if _is_unit_row(row, time)), [])
    unit_row = unit_row or next((row for row in above[:best] if filled(row)[0] in words.UNIT and used), [])
    texts = {number: row for number, row in enumerate(above) if row is not unit_row}
    upper = [row for number, row in texts.items() if number < best and len(filled(row)) > 1]
    lower = [row for number, row in texts.items() if number > best and 2 * sum(map(is_number, row)) < len(filled(row))]
    names = _names(above[best], upper, lower, time)
    units = [_unit(_cell(unit_row, at)).strip("-") or _unit_in_name(name) for at, name in enumerate(names)]
    return Header(start, above[best], names, units, _title_tag(above[:best]))

"""Turns a wide, long or paired table into one trace for each tag."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import Column
from softsensor.adapters.files.columns import candidates, listing
from softsensor.adapters.files.labels import Rows, find_labels, labelled_rows, unnamed_tag
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.quality import bad_cells
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.table import Table
from softsensor.adapters.files.timelines import Timeline, timelines, value_lines
from softsensor.numerics.types import Bools


@dataclass
class Trace:
    """The cells of one tag in one table."""

    name: str  # "" if the table does not say
    is_labelled: bool  # named by cells, not by the header alone
    unit: str
    table: Table
    column: Column
    rows: Rows
    bad: Bools | None  # by a quality column, for all the table's rows
    line: Timeline
    lines: list[Timeline]


def _named(columns: dict[int, Column], kind: words.Words, chosen: str = "") -> list[int]:
    """An option is shared by all the files of a command, so it binds only in those that have its column."""
    matches = candidates(chosen, [column.name for column in columns.values()]) if chosen else []
    return [at for at, column in columns.items() if (column.name in matches if matches else column.name in kind)]


def _holds_values(column: Column) -> bool:
    numbers, counts = int((~np.isnan(column.values)).sum()), column.word_counts()
    if len(counts) > 1000:
        return numbers > sum(counts.values())
    text = [
        n for word, n in counts.items() if word not in words.NO_VALUE and word not in words.BAD and word[0] not in "<>"
    ]
    return numbers >= sum(text) or len(text) <= 5 if numbers else bool(counts) and not text


def _is_bookkeeping(column: Column) -> bool:
    """`NO` and `Index` may be measurements, which their numbers then show."""
    name, values = column.name, column.values
    if name in words.TIME or name in words.SAMPLE_ID:
        return True
    if not name or name == "NO" or name in words.SAMPLE:
        return len(values) > 1 and bool((np.diff(values) == 1).all())
    return (name in words.BOOKKEEPING or name in words.HOUR) and not (values % 1 > 0).any()


def _column_names(table: Table, lines: dict[int, Timeline]) -> dict[int, str]:
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    paired = {line.place for line in lines.values()}
    for at, line in lines.items():
        name = re.sub(r"[ ._]ValueY$", "", table.header.names[at])
        # Long exports pasted side by side each have a tag column of their own.
        beside = [table.columns[left] for left in (at - 1, at - 2) if left in table.columns and left not in lines]
        if beside and len(paired) > 1 and name in words.VALUE and len(tags := beside[0].word_counts()) == 1:
            name = next(iter(tags))
        if not name and not line.is_called(words.TIME, words.MENTIONS_TIME) and line.place == at - 1:
            name = line.names[0]
        if not name and len(lines) > 1:
            name = f"column {at + 1}" if table.header.written else f"{table.path.stem} column {at + 1}"
        seen[name] += 1
        names[at] = name if seen[name] == 1 else f"{name} #{seen[name]}"
    return names


def _trace_name(column: str, label: list[str], by_tag: bool, is_only_column: bool) -> str:
    """Such as `T1`, `T1 (Max)` or `Density (Tank 2)`."""
    if label and is_only_column and (by_tag or not column or column in words.VALUE):
        first, *rest = label
    else:
        first, *rest = [label[0], column, *label[1:]] if by_tag else [column, *label]
    return f"{first} ({', '.join(filter(None, rest))})" if any(rest) else first


def _tag_merit(column: Column) -> tuple[bool, bool, bool]:
    """InfluxDB's field is the tag, unless it is merely `value`. A name is better than a number."""
    last = column.words[-1]
    return last not in words.VALUE, column.name == "_field", not last.isdigit()


def _roles(columns: dict[int, Column], options: ReadOptions) -> tuple[list[int], list[Column], Column | None]:
    """The places of the values, the text columns, and the one of these that is headed as the tag."""
    numeric = {at: column for at, column in columns.items() if _holds_values(column)}
    texts = {at: column for at, column in columns.items() if at not in numeric}
    tags = [texts[at] for at in _named(texts, words.TAG, options.tag_column)]
    values = [at for at, column in numeric.items() if not _is_bookkeeping(column)]
    stated = _named(columns, words.VALUE, options.value_column)
    stated = [at for at in stated if not np.isnan(columns[at].values).all()] or [at for at in stated if at in numeric]
    if stated and (tags or _named(texts, words.NAME) or columns[stated[0]].name not in words.VALUE):
        values = stated
    tags = [*(column for column in texts.values() if column.name == "_measurement" and stated), *tags]
    # Of equals the last is the finest, as `Component` comes after `Analysis`.
    tag = max(reversed(tags), key=_tag_merit, default=None)
    return values, [column for at, column in texts.items() if at not in values], tag


def traces(table: Table, order: str, options: ReadOptions, summary: Summary) -> list[Trace]:
    lines = timelines(table, order, summary)
    flags, bad = bad_cells(table.columns, summary)
    is_influx = not {"_measurement", "_field"}.isdisjoint(table.header.names)
    columns = {
        at: column
        for at, column in table.columns.items()
        if at not in flags and column.codes.any() and not (is_influx and column.name in ("table", ""))
    }
    values, texts, tag = _roles(columns, options)
    if not lines or not values:
        return []
    line_of = value_lines(lines, values, options)
    names, line, single = _column_names(table, line_of), line_of[values[0]], len(values) == 1
    is_long = single and (not names[values[0]] or names[values[0]] in words.VALUE)
    if len({line.place for line in line_of.values()}) > 1:
        texts, tag = [], None
    if not single and not any(name in words.VALUE or name in words.STATISTIC for name in names.values()):
        tag = None  # the headers are the tags, and a `Sensor` column says only whose they are
    if single and not tag:
        before = [column for at, column in columns.items() if column in texts and (column.name or at < values[0])]
        tag = unnamed_tag(before, line, is_long)
    labels = find_labels(texts, tag, line, all_count=is_influx)
    kinds_of_place = (words.PLACE, words.PRODUCT, words.IDENTIFIER)
    if single and labels and not any(labels[0].name in kind for kind in kinds_of_place):
        tag = labels[0]
    units = [columns[at] for at in _named(columns, words.UNIT) if single]
    for column in units[:1]:
        columns[values[0]].take_units(column)
    used = [*labels, *units, *(columns[at] for at in values)]
    if left_out := [column.name for column in columns.values() if column.name and column not in used]:
        summary.note(f"columns that are not read as values: {listing(left_out)}")
    found = []
    for label, rows in labelled_rows(labels, table.rows):
        if tag and label[0].startswith("$RT_"):
            summary.skip("a WinCC start or stop mark", len(tag.codes[rows]))
            continue
        for at in values:
            name = _trace_name(names[at], label, tag is not None, single)
            name = (is_long and not label and table.header.title_tag) or name
            unit = table.header.units[at]
            found.append(Trace(name, bool(label), unit, table, columns[at], rows, bad.get(at), line_of[at], lines))
    return found

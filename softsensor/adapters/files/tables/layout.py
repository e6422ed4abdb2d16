"""Turns a wide, long or paired table into one trace for each tag."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.numbers import Column
from softsensor.adapters.files.cells.units import with_units
from softsensor.adapters.files.columns import candidates, listing
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.tables.labels import Rows, find_labels, headed_tag, labelled_rows, unnamed_tag
from softsensor.adapters.files.tables.quality import bad_cells
from softsensor.adapters.files.tables.table import Table
from softsensor.adapters.files.tables.timelines import Timeline, refuse_lost_times, timelines, value_lines
from softsensor.numerics.types import Bools


@dataclass(eq=False)
class Trace:
    """The cells of one tag in one table."""

    name: str  # "" if the table does not say
    is_labelled: bool  # named by cells, not by the header alone
    is_words: bool  # a column of words beside the numbers, such as a pump's state or a grade
    unit: str
    table: Table
    column: Column
    rows: Rows
    bad: Bools | None  # by a quality column, for all the table's rows
    line: Timeline
    lines: list[Timeline]


def _holds_numbers(column: Column) -> bool:
    """A few kinds of word among numbers are a historian's faults, however often they come."""
    numbers, counts = int(np.count_nonzero(~np.isnan(column.values))), column.word_counts
    if len(counts) > 1000:
        return numbers > sum(counts.values())
    texts = [count for word, count in counts.items() if not words.is_no_value(word)]
    if numbers:
        return numbers >= sum(texts) or len(texts) <= 5
    return bool(counts) and not texts


def _is_bookkeeping(column: Column) -> bool:
    """`NO` and `Index` may be measurements, which their numbers then show."""
    name, values = column.name, column.values
    if name in words.TIME or name in words.SAMPLE_ID or name in words.BATCH:
        return True
    if not name or name == "NO" or name in words.SAMPLE:
        return len(values) > 1 and values[0] % 1 == 0 and bool((np.diff(values) == 1).all())
    return (name in words.BOOKKEEPING or name in words.HOUR) and not (values % 1 > 0).any()


def _holds_states(column: Column) -> bool:
    kinds = (words.UNIT, words.NAME, words.TAG, words.SOURCE, words.PLACE, words.IDENTIFIER, words.SAMPLE)
    is_about_the_row = not column.name or any(column.name in kind for kind in kinds) or _is_bookkeeping(column)
    return not is_about_the_row and len(column.word_counts) <= limits.STATES and bool(np.isnan(column.values).all())


def _value_places(columns: dict[int, Column], numeric: list[int], has_tags: bool, options: ReadOptions) -> list[int]:
    """The option is shared by all the files of a command, so it binds only in those that have its column."""
    names = [column.name for column in columns.values()]
    chosen = candidates(options.value_column, names) if options.value_column else []
    stated = [at for at, column in columns.items() if column.name in (chosen or words.VALUE)]
    with_numbers = [at for at in stated if not np.isnan(columns[at].values).all()]
    measured = [at for at in numeric if not _is_bookkeeping(columns[at])]
    if has_tags or chosen:
        return with_numbers or [at for at in stated if at in numeric] or measured or stated[:1]
    return measured


def _column_names(table: Table, lines: dict[int, Timeline]) -> dict[int, str]:
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    is_paired = len(set(lines.values())) > 1
    for at, line in lines.items():
        name = re.sub(r"[ ._]ValueY$", "", table.header.names[at])
        # Long exports pasted side by side each have a tag column of their own.
        beside = [table.columns[left] for left in (at - 1, at - 2) if left in table.columns and left not in lines]
        if is_paired and beside and name in words.VALUE and len(beside[0].word_counts) == 1:
            (name,) = beside[0].word_counts
        if not name and not line.is_called(words.TIME, words.MENTIONS_TIME) and line.place == at - 1:
            name = line.names[0]
        if not name and len(lines) > 1:
            name = f"column {at + 1}" if table.header.written else f"{table.path.stem} column {at + 1}"
        seen[name] += 1
        names[at] = name if seen[name] == 1 else f"{name} #{seen[name]}"
    return names


def _is_plain_value(name: str) -> bool:
    return not name or name in words.VALUE


def _trace_name(column: str, label: list[str], by_tag: bool, is_only_column: bool) -> str:
    """Such as `T1`, `T1 (Max)` or `Density (Tank 2)`."""
    if label and is_only_column and (by_tag or _is_plain_value(column)):
        first, *rest = label
    elif by_tag:
        first, *rest = label[0], column, *label[1:]
    else:
        first, *rest = column, *label
    return f"{first} ({', '.join(filter(None, rest))})" if any(rest) else first


def _labels(
    table: Table, texts: dict[int, Column], tag: Column | None, names: dict[int, str], line: Timeline
) -> tuple[list[Column], bool]:
    """The columns that say whose each row is, and whether the first of them names the tag."""
    if len(names) > 1:
        if not any(name in words.VALUE or name in words.STATISTIC for name in names.values()):
            tag = None  # The headers are the tags, and a `Sensor` column says only whose they are.
        return find_labels(list(texts.values()), tag, line, _is_influx(table)), tag is not None
    ((place, name),) = names.items()
    before = [column for at, column in texts.items() if column.name or at < place]
    tag = tag or unnamed_tag(before, line, _is_plain_value(name))
    labels = find_labels(list(texts.values()), tag, line, _is_influx(table))
    is_place = any(one.name in kind for one in labels[:1] for kind in (words.PLACE, words.PRODUCT, words.IDENTIFIER))
    return labels, bool(tag or (labels and not is_place))


def _is_influx(table: Table) -> bool:
    return "_measurement" in table.header.names or "_field" in table.header.names


def traces(table: Table, order: str, options: ReadOptions, summary: Summary) -> list[Trace]:
    lines = timelines(table, order, summary)
    flags, bad = bad_cells(table.columns, summary)
    ignored = ("result", "table", "") if _is_influx(table) else ()
    columns = {at: one for at, one in table.columns.items() if at not in flags and one.name not in ignored}
    columns = {at: column for at, column in columns.items() if column.codes.any()}
    numeric = [at for at, column in columns.items() if _holds_numbers(column)]
    texts = {at: column for at, column in columns.items() if at not in numeric}
    is_long = any(column.name in words.VALUE for column in columns.values())
    tag = headed_tag(list(texts.values()), options.tag_column, is_long)
    has_tags = tag is not None or any(column.name in words.NAME for column in texts.values())
    values = _value_places(columns, numeric, has_tags, options)
    texts = {at: column for at, column in texts.items() if at not in values}
    states = [at for at, column in texts.items() if _holds_states(column)]
    if not lines or not (values or states):
        return []
    line_of = value_lines(lines, sorted(values + states), options)
    for line in set(line_of.values()):
        refuse_lost_times(table, line)
    names = _column_names(table, {at: line_of[at] for at in values})
    labels: list[Column] = []
    by_tag = False
    if values and len(set(line_of.values())) == 1:
        labels, by_tag = _labels(table, texts, tag, names, line_of[values[0]])
    states = [at for at in states if columns[at] not in labels and not by_tag and not _is_influx(table)]
    used = {*labels, *(columns[at] for at in values + states)}
    units = next((column for column in columns.values() if column.name in words.UNIT), None)
    if units and len(values) == 1:
        columns[values[0]] = with_units(columns[values[0]], units)
        used |= {units, columns[values[0]]}
    if left_out := [column.name for column in columns.values() if column.name and column not in used]:
        summary.note(f"columns that are not read as values: {listing(left_out)}")
    found = []
    for label, rows in labelled_rows(labels, table.rows):
        if by_tag and label[0].startswith("$RT_"):
            summary.skip("a WinCC start or stop mark", len(labels[0].codes[rows]))
            continue
        for at in values + states:
            name = _trace_name(names.get(at, columns[at].name), label, by_tag, [at] == values)
            if [at] == values and not label and _is_plain_value(name):
                name = table.header.title_tag or name
            unit, column = table.header.units[at], columns[at]
            found.append(
                Trace(name, bool(label), at in states, unit, table, column, rows, bad.get(at), line_of[at], lines)
            )
        limits.refuse_past(limits.TAGS, len(found), "tags")
    return found

"""Finds the text columns that say whose each row is: its tag, analysis or sampling point."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.numbers import BLANK, Column
from softsensor.adapters.files.columns import candidates, fold
from softsensor.adapters.files.tables.timelines import Timeline
from softsensor.numerics.types import Ints

Rows = Ints | slice


def _fill_down(column: Column) -> None:
    """A label that is written once, or in a merged cell, holds for the rows below it."""
    codes = column.codes
    if not codes.all():
        codes[:] = codes[np.maximum.accumulate(np.where(codes != BLANK, np.arange(len(codes)), 0))]


def _keys(columns: list[Column], rows: int) -> Ints:
    """One small number for rows that agree in these columns, but for letter case or a closing full stop."""
    keys = np.zeros(rows, np.intp)
    for column in columns:
        folded = np.unique([word.casefold().rstrip(".") for word in column.words], return_inverse=True)[1]
        keys = keys * len(folded) + folded[column.codes]
        if column is not columns[0]:
            keys = pd.factorize(keys, sort=True)[0]
    return keys


def _clashes(columns: list[Column], line: Timeline) -> float:
    """The share of rows whose time and labels another row has too."""
    step = len(line.wall) // 200_000 + 1
    rows = np.flatnonzero(np.isin(line.wall, line.wall[:: step * 7] if step > 1 else line.wall))
    pairs = line.wall[rows] + 1j * _keys(columns, len(line.wall))[rows]
    return 1 - len(np.unique(pairs)) / len(rows) if len(rows) else 0.0


def _repeats(column: Column) -> bool:
    return 2 * len(column.word_counts) <= len(column.codes)


def _takes_turns(column: Column, line: Timeline) -> bool:
    """Products that are made side by side alternate. Campaigns of one unit do not."""
    return bool((np.diff(column.codes[np.argsort(line.wall, kind="stable")]) != 0).mean() > 0.25)


def headed_tag(texts: list[Column], chosen: str, is_long: bool) -> Column | None:
    """The column that is headed as the tag. The option binds only in the files that have its column."""

    def merit(column: Column) -> tuple[bool, ...]:
        # InfluxDB's field is the tag, unless it is merely `value`. A name is better than an id or a source.
        last = column.words[-1]
        is_id = last.isdigit() or fold(column.name).endswith(("id", "index"))
        says_tag = "tag" in fold(column.name)
        return last not in words.VALUE, column.name == "_field", column.name not in words.SOURCE, not is_id, says_tag

    matches = candidates(chosen, [column.name for column in texts]) if chosen else []
    tags = [column for column in texts if column.name in (matches or words.TAG)]
    if any(column.name in words.SOURCE for column in texts) and not tags:
        tags = [column for column in texts if column.name in words.SOURCE or column.name in words.NAME]
    tags = [column for column in texts if column.name == "_measurement" and is_long] + tags
    # Of equals the last is the finest, as `Component` comes after `Analysis`.
    return max(reversed(tags), key=merit, default=None)


def unnamed_tag(texts: list[Column], line: Timeline, is_long: bool) -> Column | None:
    """The tag column of a table with one column of values, where no header says which it is."""
    for column in texts:
        names = column.word_counts
        if column.name in words.NAME and (is_long or len(names) > 1):
            if len(names) == 1 or _repeats(column) or _clashes([], line):
                return column
        elif is_long and not column.name:
            return column
        elif is_long and len(names) > 1 and _repeats(column) and all(map(words.LIKE_A_TAG.fullmatch, names)):
            kinds = (words.BOOKKEEPING, words.UNIT, words.SAMPLE_ID, words.PLACE, words.PRODUCT, words.GRADE)
            if not any(column.name in kind for kind in kinds):
                return column
    return None


def find_labels(texts: list[Column], tag: Column | None, line: Timeline, all_count: bool) -> list[Column]:
    """The tag column, then those that tell series of one name apart."""
    for column in texts:
        if column is tag or column.name in words.PLACE:
            _fill_down(column)
    labels = [tag] if tag else []
    rows = len(line.wall)
    for column in sorted(texts, key=lambda column: column.name not in words.PLACE):
        name = column.name
        is_about_the_row = any(name in kind for kind in (words.UNIT, words.SAMPLE_ID, words.STATUS))
        if column is tag or is_about_the_row or len(column.word_counts) < 2:
            continue
        if (
            all_count
            or name in words.PLACE
            or name in words.TAG
            or (name in words.IDENTIFIER and name.lower() != "id" and _repeats(column))
            or (name in words.SAMPLE and _repeats(column) and not column.words[-1].isdigit())
            or (name in words.PRODUCT and _takes_turns(column, line))
        ):
            splits = len(pd.unique(_keys([*labels, column], rows))) > len(pd.unique(_keys(labels, rows)))
        else:
            clashes = _clashes(labels, line) if _repeats(column) else 0
            splits = clashes > 0.3 and _clashes([*labels, column], line) < 0.7 * clashes
        if splits:
            labels.append(column)
    return labels


def labelled_rows(labels: list[Column], rows: int) -> Iterator[tuple[list[str], Rows]]:
    if not labels:
        yield [], slice(None)
        return
    keys = _keys(labels, rows)
    counts = np.bincount(keys)
    limits.refuse_past(limits.TAGS, int(np.count_nonzero(counts)), "tags")
    spelt = [column.words for column in labels]
    order = np.argsort(keys.astype(np.min_scalar_type(len(counts))), kind="stable")  # Small numbers sort quickly.
    for group in np.split(order, np.cumsum(counts[counts > 0])[:-1]):
        yield [texts[column.codes[group[0]]] for texts, column in zip(spelt, labels, strict=True)], group

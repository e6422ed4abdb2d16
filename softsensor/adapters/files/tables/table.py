"""Cuts a grid into tables, each under its own header, and reads their columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.arrays import Cells
from softsensor.adapters.files.cells.numbers import Column, is_number, read_numbers, read_words, table_marks
from softsensor.adapters.files.cells.shapes import is_date, is_numeric_date, is_time
from softsensor.adapters.files.cells.times import Stamps, read_stamps
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.formats.grid import Grid, as_rows, filled, grids
from softsensor.adapters.files.formats.text import Row
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.tables.header import Header, find_header, is_header
from softsensor.adapters.files.tables.roles import holds_labels, time_places
from softsensor.errors import UserError
from softsensor.numerics.types import Bools, Ints

_DOTTED_CLOCK = re.compile(r"\d\d?\.\d\d\.\d\d")


@dataclass(eq=False)
class Table:
    """The rows under one header. Columns are keyed by their place in the row."""

    path: Path
    sheet: str
    header: Header
    rows: int
    times: dict[int, Stamps] = field(default_factory=dict)
    columns: dict[int, Column] = field(default_factory=dict)


def _may_hold_time(cells: Cells) -> Bools:
    """A quick sieve. What it passes is read as a time, and the rest may be a title, a header or a total."""
    found = []
    for chunk in pc.fill_null(cells, "").chunks:
        passes = pc.and_(pc.greater_equal(chunk, "0"), pc.less(chunk, ":"))  # It starts with a digit.
        if passes.false_count:
            passes = pc.match_substring_regex(chunk, r"^\W*\pN|\pN[:时時]\pN|\d{4}|\d\W+\d\d\s*$")
        found.append(passes.to_numpy(zero_copy_only=False))
    return np.concatenate(found)


def _why_no_table(head: list[Row], chosen_time: str) -> str:
    remedy = "export one row for each time, with its date in one column, such as 2024-01-31 08:00"
    if date := next((cell for row in head for cell in row if is_date(cell)), ""):
        return f"the rows have no dates, and a date in the title ({date!r}) is not enough; {remedy}"
    for row, below in pairwise(head):
        pairs = [(name, cell) for name, cell in zip(row, below, strict=False) if name in words.TIME and cell]
        if pairs and is_header(row, chosen_time):
            name, cell = pairs[0]
            return f"no column of dates was found: {name!r} has {cell[:60]!r}, which is not a whole date; {remedy}"
    return f"no column of dates was found; {remedy}"


class TableReader:
    """Reads the files of one import, which share a summary and a limit on size."""

    def __init__(self, options: ReadOptions, summary: Summary, growing: bool = False) -> None:
        self._options, self._summary, self._growing = options, summary, growing
        self._cells = 0
        self._undated: list[list[Row]] = []  # the first rows of each part of the file that has no table
        self._untimed: dict[tuple[int, ...], tuple[Ints, list[Row]]] = {}

    def read(self, path: Path) -> list[Table]:
        """Empty for a file with a header and no rows."""
        self._undated = []
        opened = grids(path, self._options, self._summary, self._growing)
        tables = [table for grid in opened for table in self._tables(path, grid)]
        chosen = self._options.time_column
        if tables or self._growing or any(is_header(head[-1], chosen) for head in self._undated):
            return tables
        if not self._undated:
            raise UserError("the file is empty; export it again")
        raise UserError(_why_no_table(max(self._undated, key=len), chosen))

    def _tables(self, path: Path, grid: Grid) -> Iterator[Table]:
        self._cells += len(grid) * len(grid.columns)
        limits.refuse_past(limits.CELLS, self._cells, "cells")
        self._untimed = {}
        chosen, start = self._options.time_column, 0
        while start < len(grid):
            count = max(20, min(200, 30_000 // len(grid.columns)))
            head = grid.rows(start, count)
            if not (header := find_header(head, chosen)):
                head = grid.rows(start, 10 * count)
                header = find_header(head, chosen)
            if header is None:
                if 0 < start < len(grid) / 2 and any(map(is_number, head[-1])):
                    raise UserError(_why_no_table(grid.rows(0, count), chosen))  # The table above was a title.
                if head := list(filter(filled, head)):
                    self._undated.append(head)
                    left = len(grid) - start - int(is_header(head[-1], chosen))
                    self._summary.skip("in a sheet or table with no dates", left, grid.sheet)
                return
            start += header.start
            samples = self._samples(grid.rows(start, count), header)
            times = time_places(header.names, samples, self._options)
            keep = self._rows_of_table(grid, start, header, times)
            cells = [column.slice(start, len(keep)) for column in grid.columns]
            start += len(keep)
            if start == len(grid):
                grid.columns.clear()  # Each column's text can then be freed as soon as it is read.
            if keep.any():
                table = Table(path, grid.sheet, header, int(keep.sum()))
                self._fill(table, grid, cells, keep, times, samples)
                yield table

    def _samples(self, rows: list[Row], header: Header) -> list[list[str]]:
        own = [rows[0], *takewhile(lambda row: not self._starts_table(row, header), rows[1:])]
        own = [row for row in own if not is_header(row, self._options.time_column)]
        return [filled([row[at] for row in own if at < len(row)]) for at in range(len(header.names))]

    def _starts_table(self, row: Row, header: Header) -> bool:
        """A header that is merely repeated starts no new table, unless the title above it says what the values are."""
        if any(map(is_time, row[:3])) or not is_header(row, self._options.time_column):
            return False
        return bool(header.title_tag) or list(map(fold, filled(row))) != list(map(fold, filled(header.written)))

    def _untimed_rows(self, grid: Grid, times: list[int]) -> tuple[Ints, list[Row]]:
        """The numbers and cells of the rows with no time. They are kept, as a file may hold thousands of tables."""
        if tuple(times) not in self._untimed:
            is_untimed = ~np.any([_may_hold_time(grid.columns[at]) for at in times], axis=0)
            mask = pa.array(is_untimed)
            rows = as_rows([column.filter(mask) for column in grid.columns])
            self._untimed[tuple(times)] = np.flatnonzero(is_untimed), rows
        return self._untimed[tuple(times)]

    def _rows_of_table(self, grid: Grid, start: int, header: Header, times: list[int]) -> Bools:
        """For each row from `start` to the next table's title, whether it is a row of data."""
        numbers, rows = self._untimed_rows(grid, times)
        below = range(int(numbers.searchsorted(start, side="right")), len(numbers))
        end = next((int(numbers[at]) for at in below if self._starts_table(rows[at], header)), len(grid))
        while start + 1 < end < len(grid):
            (last,) = grid.rows(end - 1, 1)
            if any(is_time(last[at]) or is_numeric_date(last[at]) for at in times if at < len(last)):
                break
            end -= 1
        keep = np.ones(end - start, bool)
        unstamped = 0
        for at in takewhile(lambda at: numbers[at] < end, below):
            row = rows[at]
            keep[numbers[at] - start] = False
            if is_header(row, self._options.time_column) or row[0].startswith("#"):
                self._summary.skip("a repeated header or a comment")
            elif filled(row):
                self._summary.skip("no readable time", example=" ".join(filled(row)))
                unstamped += all(map(is_number, filled(row)))
        if unstamped > max(2, keep.sum()):
            raise UserError(f"{unstamped:,} rows of numbers have no time; give each row its date and time")
        return keep

    def _fill(
        self, table: Table, grid: Grid, cells: list[Cells], keep: Bools, times: list[int], samples: list[list[str]]
    ) -> None:
        names = table.header.names
        others = (cell for at, sample in enumerate(samples) if at not in times for cell in sample)
        marks = table_marks(others, grid.decimal_comma, grid.separator)
        mask = None if keep.all() else pa.array(keep)
        for at in range(len(cells)):
            own = cells.pop(0)
            own = pc.fill_null(own if mask is None else own.filter(mask), "")
            if at >= len(names):
                _refuse_extra_numbers(own)
            elif at in times:
                is_beside_date = names[at] in words.HOUR and any(names[other] not in words.HOUR for other in times)
                if is_beside_date and all(map(_DOTTED_CLOCK.fullmatch, samples[at])):
                    own = pc.replace_substring(own, ".", ":")  # Alone, 18.30.00 would pass for a date.
                table.times[at] = read_stamps(own)
            elif holds_labels(names[at], samples[at], names, self._options):
                table.columns[at] = read_words(names[at], own)
            else:
                table.columns[at] = read_numbers(names[at], own, marks)
                if names[at] in words.GRADE and not all(map(words.is_no_value, table.columns[at].word_counts)):
                    table.columns[at] = read_words(names[at], own)  # Beside A12, the grade 350 is a word too.
            if table.rows > 100_000:
                pa.default_memory_pool().release_unused()


def _refuse_extra_numbers(cells: Cells) -> None:
    numbers = cells.filter(pc.match_substring_regex(cells, r"^\s*[-+]?\d[\d.,]*\s*$"))
    if len(numbers):
        raise UserError(
            f"a row has more cells than the header, such as {numbers[0].as_py()[:40]!r}; if its numbers hold "
            "commas, export with semicolons between the cells, or else name every column"
        )

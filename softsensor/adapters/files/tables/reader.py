"""Cuts a grid into tables, each under its own header."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.arrays import Cells
from softsensor.adapters.files.cells.numbers import is_number
from softsensor.adapters.files.cells.shapes import is_date, is_numeric_date, is_time
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.formats.grid import Grid, as_rows, filled, grids
from softsensor.adapters.files.formats.text import Row
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.tables.header import Header, find_header, is_header
from softsensor.adapters.files.tables.table import Table, TableCells
from softsensor.errors import UserError
from softsensor.numerics.types import Bools

_TITLE_ROWS = 50  # the most that stand between one table and the header of the next


def _may_hold_time(cells: Cells) -> Bools:
    """A quick sieve. What it passes is read as a time, and the rest may be a title, a header or a total."""
    found = []
    for chunk in (pc.fill_null(cells, "") if cells.null_count else cells).chunks:
        passes = pc.and_(pc.greater_equal(chunk, "0"), pc.less(chunk, ":"))  # It starts with a digit.
        if passes.false_count:
            passes = pc.match_substring_regex(chunk, r"^\W*\pN|\pN[:时時]\pN|\d{4}|\d\W+\d\d\s*$")
        found.append(passes.to_numpy(zero_copy_only=False))
    return np.concatenate(found)


def _has_time(row: Row, places: list[int]) -> bool:
    return any(is_time(row[at]) or is_numeric_date(row[at]) for at in places if at < len(row))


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
        self._unstamped = 0  # the present table's rows of numbers with no time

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
        chosen = self._options.time_column
        first_rows: list[Row] = []
        dated_rows = 0
        while grid.load(1):
            count = max(20, min(200, 30_000 // len(grid.columns)))
            head = grid.rows(0, count)
            first_rows = first_rows or head
            header = find_header(head, chosen) or find_header(grid.rows(0, 10 * count), chosen)
            if header is None:
                if 0 < 2 * dated_rows < len(grid) and any(map(is_number, head[-1])):
                    raise UserError(_why_no_table(first_rows, chosen))  # What passed for a table was a title.
                self._skip_the_rest(grid, list(filter(filled, head)))
                return
            grid.take(header.start)
            cells = self._table_cells(grid, header, self._samples(grid.rows(0, count), header))
            dated_rows += cells.rows
            if cells.rows:
                table = Table(path, grid.sheet, header, cells.rows)
                cells.read_into(table)
                yield table

    def _skip_the_rest(self, grid: Grid, head: list[Row]) -> None:
        rows = 0
        while loaded := grid.load(1):
            rows += loaded
            grid.take(loaded)
        if head:
            self._undated.append(head)
            rows -= int(is_header(head[-1], self._options.time_column))
            self._summary.skip("in a sheet or table with no dates", rows, grid.sheet)

    def _samples(self, rows: list[Row], header: Header) -> list[list[str]]:
        own = takewhile(lambda row: not self._starts_table(row, header), rows)
        data = [row for row in own if not is_header(row, self._options.time_column)]
        return [filled([row[at] for row in data if at < len(row)]) for at in range(len(header.names))]

    def _starts_table(self, row: Row, header: Header) -> bool:
        """A header that is merely repeated starts no new table, unless the title above it says what the values are."""
        if any(map(is_time, row[:3])) or not is_header(row, self._options.time_column):
            return False
        return bool(header.title_tag) or list(map(fold, filled(row))) != list(map(fold, filled(header.written)))

    def _table_cells(self, grid: Grid, header: Header, samples: list[list[str]]) -> TableCells:
        """Takes rows up to the next table's title. The steps start small, as a file may hold thousands of tables."""
        cells = TableCells(grid, header, samples, self._options)
        self._unstamped = 0
        step = 4 * _TITLE_ROWS
        has_ended = False
        while not has_ended and grid.load(4 * _TITLE_ROWS + 1):
            keep, has_ended = self._next_rows(grid, min(step, len(grid)), header, cells)
            self._cells += len(keep) * len(grid.columns)
            limits.refuse_past(limits.CELLS, self._cells, "cells")
            cells.add(grid.take(len(keep)), keep)
            step *= 8
        if self._unstamped > max(2, cells.rows):
            raise UserError(f"{self._unstamped:,} rows of numbers have no time; give each row its date and time")
        return cells

    def _next_rows(self, grid: Grid, count: int, header: Header, cells: TableCells) -> tuple[Bools, bool]:
        """For up to `count` rows, whether each is a row of data; and whether another table follows them."""
        keep = np.any([_may_hold_time(grid.columns[at].slice(0, count)) for at in cells.times], axis=0)
        untimed = {}
        if not keep.all():
            rows = as_rows([column.slice(0, count).filter(pa.array(~keep)) for column in grid.columns])
            untimed = dict(zip(np.flatnonzero(~keep).tolist(), rows, strict=True))
        next_header = next((number for number, row in untimed.items() if self._starts_table(row, header)), None)
        end = count if next_header is None else next_header
        if next_header is not None or count >= 4 * _TITLE_ROWS:
            # Rows with no time may be the title of the table below, so they are left in the grid.
            lowest = max(end - _TITLE_ROWS, 0 if cells.rows else 1)
            while end > lowest and not _has_time(grid.rows(end - 1, 1)[0], cells.times):
                end -= 1
        for row in (row for number, row in untimed.items() if number < end and filled(row)):
            if is_header(row, self._options.time_column) or row[0].startswith("#"):
                self._summary.skip("a repeated header or a comment")
            else:
                self._summary.skip("no readable time", example=" ".join(filled(row)))
                self._unstamped += all(map(is_number, filled(row)))
        return keep[:end], next_header is not None

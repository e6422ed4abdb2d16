"""Reads a file into tables of typed columns, a chunk of rows at a time."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import Column, Marks, is_number
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.header import Header, filled, find_header, is_header, names_time
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.sources import naming, sources
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.text_file import Row, Source
from softsensor.adapters.files.timestamps import (
    NO_CLOCK,
    NO_DATE,
    STAMP,
    Stamps,
    is_numeric_date,
    is_time,
    read_stamps,
)
from softsensor.errors import UserError

_HEAD_ROWS = 200
_CHUNK_CELLS = 60_000
_DOTTED_CLOCK = re.compile(r"\d\d?\.\d\d\.\d\d")


@dataclass
class Table:
    """The rows under one header. Columns are keyed by their place in the row."""

    path: Path
    sheet: str
    header: Header
    times: dict[int, bytearray] = field(default_factory=dict)
    columns: dict[int, Column] = field(default_factory=dict)
    dotted_clocks: set[int] = field(default_factory=set)  # 18.30.00, which alone would pass for a date
    rows: int = 0

    def stamps(self, column: int) -> Stamps:
        return np.frombuffer(self.times[column], STAMP)


def _holds_times(name: str, cells: list[str], options: ReadOptions) -> bool:
    cells = [cell for cell in cells if cell not in words.NO_VALUE]
    if name and fold(name) in (fold(options.time_column), fold(options.reported_column)):
        return True
    named = name in words.TIME or (name in words.MENTIONS_TIME and (name in words.DRAWN or name in words.REPORTED))
    if named:
        day_shares = all(cell.startswith(("0.", "0,")) or cell == "0" for cell in cells)
        return day_shares or any(is_time(cell) or is_numeric_date(cell) for cell in cells)
    return name not in words.SAMPLE_ID and 2 * sum(map(is_time, cells)) > len(cells)


def _holds_labels(name: str, cells: list[str], names: list[str], options: ReadOptions) -> bool:
    """Labels stay as they are written, even if they are digits. A measurement may be called `Sensor` too."""
    if name in words.SAMPLE_ID or (options.tag_column and fold(name) == fold(options.tag_column)):
        return True
    if "_value" in names:  # InfluxDB's other columns are all labels
        return name != "_value"
    digits = all(map(str.isdigit, cells))
    if digits and (name in words.SAMPLE or (name in words.IDENTIFIER and len(set(cells)) < len(cells))):
        return True
    if any(name in kind for kind in (words.TAG, words.NAME, words.PLACE, words.UNIT)):
        is_long = any(other in words.VALUE for other in names)
        return (is_long and digits) or not all(is_number(cell) or cell in words.NO_VALUE for cell in cells)
    return False


def _empty_table(path: Path, source: Source, header: Header, sample: list[Row], options: ReadOptions) -> Table:
    limits.refuse_past(limits.COLUMNS, len(filled(header.names)), "columns")
    table, names = Table(path, source.sheet, header), header.names
    cells = [filled([row[at] for row in sample if at < len(row)]) for at in range(len(names))]
    times = [at for at, name in enumerate(names) if _holds_times(name, cells[at][:30], options)]
    if not any(cells[at] for at in times):
        numeric = [at for at in range(len(names)) if any(map(is_numeric_date, cells[at][:30]))]
        times = [at for at in numeric if names_time(names[at], "")][:1] or numeric[:1] or [0]
    table.times = {at: bytearray() for at in times}
    if any(names[at] not in words.HOUR for at in times):
        clocks = [at for at in times if names[at] in words.HOUR]
        table.dotted_clocks = {at for at in clocks if cells[at] and all(map(_DOTTED_CLOCK.fullmatch, cells[at]))}
    others = [at for at in range(len(names)) if at not in times]
    marks = Marks(cell for at in others for cell in cells[at])
    marks.comma_likely = source.separator == ";"
    for at in others:
        is_label = _holds_labels(names[at], cells[at], names, options)
        table.columns[at] = Column(names[at], is_label, marks, options.decimal_comma)
    return table


class TableReader:
    """Reads the files of one import, which share a summary and a limit on size."""

    def __init__(self, options: ReadOptions, summary: Summary, growing: bool = False) -> None:
        self._options, self._summary, self._growing = options, summary, growing
        self._cells = 0
        self._waiting: deque[Row] = deque()
        self._had_header = False

    def read(self, path: Path) -> list[Table]:
        """Empty for a file with a header and no rows."""
        self._had_header = False
        held_back: list[str] = []
        with naming(path):
            opened = sources(path, self._options, held_back if self._growing else None)
            tables = [table for source in opened for table in self._tables(path, source)]
            self._summary.skip("the last line may not be finished", len(filled(held_back)))
            if not tables and not self._had_header and not self._growing:
                raise UserError(
                    "no column of dates was found; export one row for each time, with a date such as 2024-01-31 08:00"
                    if path.stat().st_size
                    else "the file is empty; export it again"
                )
        return tables

    def _take(self, rows: Iterator[Row], count: int) -> list[Row]:
        taken = [self._waiting.popleft() for _ in range(min(count, len(self._waiting)))]
        taken.extend(islice(rows, count - len(taken)))
        return taken

    def _tables(self, path: Path, source: Source) -> Iterator[Table]:
        self._waiting.clear()
        rows, chosen = filter(any, source.rows), self._options.time_column
        while head := self._take(rows, 1):
            count = max(20, min(_HEAD_ROWS, _CHUNK_CELLS // len(head[0])))
            head += self._take(rows, count)
            if not (header := find_header(head, chosen)):
                head += self._take(rows, 10 * count)
                header = find_header(head, chosen)
            if header is None:
                self._had_header |= is_header(head[-1], chosen)
                left = len(head) + sum(1 for _ in rows) - is_header(head[-1], chosen)
                self._summary.skip("in a sheet or table with no dates", left, source.sheet)
                return
            data = head[header.start :]
            sample = data[: next((at for at, row in enumerate(data) if self._starts_table(row, header)), None)]
            table = _empty_table(path, source, header, sample, self._options)
            self._waiting.extendleft(reversed(data))
            size = _HEAD_ROWS
            while (chunk := self._take(rows, size)) and self._extend(table, chunk):
                size = min(2 * size, _CHUNK_CELLS // len(header.names) + _HEAD_ROWS)
            if table.rows:
                yield table

    def _starts_table(self, row: Row, header: Header) -> bool:
        """A header that is merely repeated starts no new table, unless the title above it says what the values are."""
        repeats = filled(list(map(fold, row))) == filled(list(map(fold, header.written))) and not header.title_tag
        return not any(map(is_time, row[:3])) and not repeats and is_header(row, self._options.time_column)

    def _extend(self, table: Table, rows: list[Row]) -> bool:
        """False once another table has begun."""
        width = len(table.header.names)
        self._cells += len(rows) * width
        limits.refuse_past(limits.CELLS, self._cells, "cells")
        ragged = set(map(len, rows)) != {width}
        flat = list(chain.from_iterable(((row + [""] * width)[:width] for row in rows) if ragged else rows))
        for at in table.dotted_clocks:
            flat[at::width] = [cell.replace(".", ":") for cell in flat[at::width]]
        stamps = {at: read_stamps(flat[at::width]) for at in table.times}
        timed = np.any([(one["date"] != NO_DATE) | (one["clock"] != NO_CLOCK) for one in stamps.values()], axis=0)
        end = len(rows)
        untimed = np.flatnonzero(~timed).tolist()
        for number in untimed:
            if (table.rows or timed[:number].any()) and self._starts_table(rows[number], table.header):
                end = max(np.flatnonzero(timed[:number]).tolist(), default=-1) + 1
                self._waiting.extendleft(reversed(rows[end:]))
                self._cells -= (len(rows) - end) * width
                timed[end:] = False
                break
        for row in (rows[number] for number in untimed if number < end and filled(rows[number])):
            if is_header(row, self._options.time_column) or row[0].startswith("#"):
                self._summary.skip("a repeated header or a comment")
            else:
                self._summary.skip("no readable time", example=" ".join(filled(row)))
        keep = timed.tolist()
        for row in compress(rows, keep) if ragged else ():
            if any(map(is_number, row[width:])):
                raise UserError(
                    f"the row {' '.join(filled(row))[:80]!r} has more cells than the header; if its numbers hold "
                    "commas, export with semicolons between the cells, or else name every column"
                )
        for at, one in stamps.items():
            table.times[at] += one[timed].tobytes()
        for at, column in table.columns.items() if timed.any() else ():
            column.extend(flat[at::width] if timed.all() else list(compress(flat[at::width], keep)))
        table.rows += int(timed.sum())
        return end == len(rows)

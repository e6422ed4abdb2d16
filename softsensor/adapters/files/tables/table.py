"""A table's columns, read as times, words or numbers."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.arrays import Cells
from softsensor.adapters.files.cells.numbers import Column, NumberReader, read_words, table_marks
from softsensor.adapters.files.cells.times import Stamps, read_stamps
from softsensor.adapters.files.formats.grid import Grid
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.tables.header import Header
from softsensor.adapters.files.tables.roles import holds_labels, time_places
from softsensor.errors import UserError
from softsensor.numerics.types import Bools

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


class TableCells:
    """Gathers a table's cells block by block. Numbers are read at once, as their text would fill the memory."""

    def __init__(self, grid: Grid, header: Header, samples: list[list[str]], options: ReadOptions) -> None:
        self._names = names = header.names
        self._samples = samples
        self.times = time_places(names, samples, options)
        self.rows = 0
        others = [at for at in range(len(names)) if at not in self.times]
        self._marks = table_marks((cell for at in others for cell in samples[at]), grid.decimal_comma, grid.separator)
        self._labels = [at for at in others if holds_labels(names[at], samples[at], names, options)]
        numeric = [at for at in others if at not in self._labels and names[at] not in words.GRADE]
        self._numbers = {at: NumberReader(self._marks) for at in numeric}
        self._chunks: dict[int, list[Cells]] = {at: [] for at in range(len(names)) if at not in self._numbers}

    def add(self, columns: list[Cells], keep: Bools) -> None:
        self.rows += int(keep.sum())
        mask = None if keep.all() else pa.array(keep)
        for at, cells in enumerate(columns if keep.any() else []):
            cells = cells if mask is None else cells.filter(mask)
            cells = pc.fill_null(cells, "") if cells.null_count else cells
            if at in self._numbers:
                self._numbers[at].add(cells)
            elif at in self._chunks:
                self._chunks[at] += cells.chunks
            else:
                _refuse_extra_numbers(cells)

    def read_into(self, table: Table) -> None:
        for at, name in enumerate(self._names):
            if at in self._numbers:
                table.columns[at] = self._numbers.pop(at).column(name)
            elif at in self.times:
                table.times[at] = self._stamps(at)
            elif at in self._labels:
                table.columns[at] = read_words(name, self._text(at))
            else:
                table.columns[at] = self._grades(name, self._text(at))
        pa.default_memory_pool().release_unused()  # Arrow would keep the memory that the text took.

    def _text(self, at: int) -> Cells:
        return pa.chunked_array(self._chunks.pop(at))

    def _stamps(self, at: int) -> Stamps:
        cells = self._text(at)
        is_hour = [self._names[place] in words.HOUR for place in self.times]
        is_beside_date = self._names[at] in words.HOUR and not all(is_hour)
        if is_beside_date and all(map(_DOTTED_CLOCK.fullmatch, self._samples[at])):
            cells = pc.replace_substring(cells, ".", ":")  # Alone, 18.30.00 would pass for a date.
        return read_stamps(cells)

    def _grades(self, name: str, cells: Cells) -> Column:
        """Numbers if they all are. Beside A12, the grade 350 is a word too."""
        column = NumberReader(self._marks).add(cells).column(name)
        return column if all(map(words.is_no_value, column.word_counts)) else read_words(name, cells)


def _refuse_extra_numbers(cells: Cells) -> None:
    numbers = cells.filter(pc.match_substring_regex(cells, r"^\s*[-+]?\d[\d.,]*\s*$"))
    if len(numbers):
        raise UserError(
            f"a row has more cells than the header, such as {numbers[0].as_py()[:40]!r}; if its numbers hold "
            "commas, export with semicolons between the cells, or else name every column"
        )

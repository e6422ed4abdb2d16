"""Opens a file of any kind as grids of text: one for a text file, and one for each sheet of a workbook."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from softsensor.adapters.files import limits
from softsensor.adapters.files.cells.arrays import Cells
from softsensor.adapters.files.child import Child
from softsensor.adapters.files.formats import binary, text
from softsensor.adapters.files.formats.text import Row
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.errors import UserError

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1"
_NOT_TABLES = {b"%pdf": "a PDF document", b"\x1f\x8b\x08": "a gzip archive", b"<?xm": "XML"}
_NOT_TABLES |= dict.fromkeys((b"<!do", b"<htm", b"<tab"), "a web page")
_UNPACKER = Child()


class Grid:
    """Rows of text that are taken from the front. Only those near the front are in memory."""

    def __init__(self, pieces: Iterator[list[Cells]], separator: str, decimal_comma: bool | None, sheet: str = ""):
        self._pieces = pieces
        self.separator = separator
        self.decimal_comma = decimal_comma  # None if the cells must show it
        self.sheet = sheet
        self.columns: list[Cells] = []  # null past the end of a short row

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def load(self, rows: int) -> int:
        """Brings at least this many rows into memory, if there are so many. Returns how many there are."""
        while len(self) < rows and (piece := next(self._pieces, None)):
            width = max(len(piece), len(self.columns))
            limits.refuse_past(limits.CELLS, width * (len(self) + len(piece[0])), "cells")
            if len(self):
                pairs = zip(_padded(self.columns, width), _padded(piece, width), strict=True)
                self.columns = [pa.chunked_array(upper.chunks + lower.chunks) for upper, lower in pairs]
            else:
                self.columns = _padded(piece, width)
        return len(self)

    def rows(self, start: int, count: int) -> list[Row]:
        self.load(start + count)
        return as_rows([column.slice(start, count) for column in self.columns])

    def take(self, count: int) -> list[Cells]:
        taken = [column.slice(0, count) for column in self.columns]
        self.columns = [column.slice(count) for column in self.columns]
        return taken


def _padded(columns: list[Cells], width: int) -> list[Cells]:
    return columns + [pa.chunked_array([pa.nulls(len(columns[0]), pa.string())])] * (width - len(columns))


def as_rows(columns: list[Cells]) -> list[Row]:
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    return [[cell for cell in row if cell is not None] for row in rows]


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def grids(path: Path, options: ReadOptions, summary: Summary, growing: bool = False) -> Iterator[Grid]:
    """The kind of file is told by its content, since plant systems name plain text `.xls`."""
    if path.exists() and not path.is_file():
        raise UserError("not a file; name the files themselves")
    size = path.stat().st_size
    limits.refuse_past(limits.FILE_BYTES, size, "bytes")
    with path.open("rb") as file:
        start = file.read(4)
    for mark, kind in _NOT_TABLES.items():
        if start.lower().startswith(mark):
            raise UserError(f"this is {kind}, and not a table; save its table as CSV or xlsx")
    if start == _PARQUET:
        unpack = partial(binary.parquet_as_csv, path.absolute())
        decimal_comma: bool | None = False
    elif start in _WORKBOOK:
        unpack = partial(binary.workbook_as_csv, path.absolute(), options.sheet)
        decimal_comma = options.decimal_comma
    else:
        with path.open(encoding=options.encoding or text.encoding_of(path, summary), errors="replace") as lines:
            yield Grid(*text.split(text.blocks(lines, summary, growing), size), options.decimal_comma)
        return
    for sheet, content in _UNPACKER.call(unpack, *limits.for_unpacking(size)).items():
        lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
        yield Grid(*text.split(text.blocks(lines, summary), len(content), ","), decimal_comma, sheet)

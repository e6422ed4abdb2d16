"""Opens a file of any kind as grids of text: one for a text file, and one for each sheet of a workbook."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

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
_UNPACKER = Child()


@dataclass
class Grid:
    columns: list[Cells]  # null past the end of a short row
    separator: str
    decimal_comma: bool | None  # None if the cells must show it
    sheet: str = ""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, start: int, count: int) -> list[Row]:
        return as_rows([column.slice(start, count) for column in self.columns])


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
    if start == _PARQUET:
        unpack = partial(binary.parquet_as_csv, path.absolute())
        decimal_comma: bool | None = False
    elif start in _WORKBOOK:
        unpack = partial(binary.workbook_as_csv, path.absolute(), options.sheet)
        decimal_comma = options.decimal_comma
    else:
        with path.open(encoding=options.encoding or text.encoding_of(path, summary), errors="replace") as lines:
            yield Grid(*text.split(text.blocks(lines, summary, growing)), options.decimal_comma)
        return
    for sheet, content in _UNPACKER.call(unpack, *limits.for_unpacking(size)).items():
        lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
        yield Grid(*text.split(text.blocks(lines, summary), ","), decimal_comma, sheet)

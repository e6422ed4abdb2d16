"""Decodes text with chardet, and splits it into columns with Arrow."""

import csv
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TextIO

import chardet
import pyarrow as pa
from pyarrow import csv as arrow_csv

from softsensor.adapters.files import limits
from softsensor.adapters.files.cells.arrays import Cells
from softsensor.adapters.files.cells.shapes import is_date, is_numeric_date
from softsensor.adapters.files.summary import Summary
from softsensor.errors import UserError

Row = list[str]

_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 gb18030 cp932 cp949"
_LONG_ASCII = re.compile(rb"(?<=[\t-~]{4})[\t-~]+(?=[\t-~]{4})")
_SEPARATORS = "\t;|, "  # In order of preference, which settles a tie.
# Titles are ragged and go the slow way, so the first block is small.
_FIRST_BLOCK = 1 << 16
_BLOCK = 1 << 21


def encoding_of(path: Path, summary: Summary) -> str:
    """Judged on the first names that are not plain ASCII, less the digits around them, which would drown them."""
    with path.open("rb") as file:
        start = file.read(_FIRST_BLOCK) + file.readline(_FIRST_BLOCK)
        rest = iter(lambda: file.read(_FIRST_BLOCK) + file.readline(_FIRST_BLOCK), b"")
        sample = next((block for block in chain([start], rest) if not block.isascii()), start)
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"
    found = chardet.detect(_LONG_ASCII.sub(b"", sample), include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"
    if not found.lower().startswith(("utf", "ascii")):
        summary.note(f"{path.name}: the encoding is taken to be {found}; if names look wrong, set another")
    return found


def blocks(file: TextIO, summary: Summary, growing: bool = False) -> Iterator[str]:
    """Whole rows. In a file that may be `growing`, a last line with no line end is left out."""
    size = _FIRST_BLOCK
    while block := file.read(size):
        rest = file.readline(limits.LINE_CHARACTERS + 1)
        limits.refuse_past(limits.LINE_CHARACTERS, len(rest), "characters in a line")
        block += rest
        if '"' in block and block.count('"') % 2:  # A quoted cell runs on into the next lines.
            for line in islice(file, 100):
                block += line
                if line.count('"') % 2:
                    break
        for stray in filter(block.__contains__, "\0\ufeff\x1a"):
            block = block.replace(stray, "")
        if growing and not block.endswith("\n"):
            whole, line_end, unfinished = block.rpartition("\n")
            if unfinished.strip():
                summary.skip("the last line may not be finished")
            yield whole + line_end
            return
        yield block
        size = min(max(_BLOCK, 500 * block.find("\n")), 8 * _BLOCK)  # Arrow is slow on short columns.


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[Row]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(block: str) -> str:
    """The one that most often sets a date apart from other cells."""
    if stated := re.match(r'"?sep=(.)"?[,;\t ]*\n', block, re.I):
        return stated[1]
    lines = block.splitlines(keepends=True)
    sample = "".join(lines[:150] + lines[150:][-150:])

    def merit(separator: str) -> tuple[bool, int, int]:
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(row[:50] for row in _rows(sample, separator) if len(row) > 1)
        dated = sum(any(is_date(cell) or is_numeric_date(cell) for cell in row) for row in rows)
        # A space also stands between a date and its time, so it wins only if nothing else sets a date apart.
        return (False, dated, 0) if separator == " " else (dated > 0, dated, len(rows))

    return max(_SEPARATORS, key=merit)


def _regular_columns(block: str, separator: str) -> list[Cells]:
    """Empty unless the rows are all of one length, with one row to a line and plain quoting."""
    has_quotes = '"' in block
    if separator == " " or (has_quotes and f'{separator} "' in block):
        return []
    data = block.encode()
    with suppress(ValueError, csv.Error):
        first_row = next(_rows(block[: block.find("\n") + 1], separator), [])
        names = [str(at) for at in range(len(first_row[: limits.COLUMNS]) or 1)]
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(delimiter=separator, quote_char='"' if has_quotes else False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        if not has_quotes or table.num_rows == block.count("\n"):
            return list(table.columns)
    return []


def _ragged_columns(block: str, separator: str) -> list[Cells]:
    try:
        rows = list(filter(any, _rows(block, separator, strict=True)))
    except csv.Error as error:
        raise UserError(
            f"a quotation mark is out of place, or this is not a table ({error}); mend it, or save it again as CSV"
        ) from None
    width = max(map(len, rows), default=0)
    limits.refuse_past(limits.COLUMNS, width, "columns")
    limits.refuse_past(limits.CELLS, width * len(rows), "cells")
    return [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)]


def _read_ahead(pieces: Iterator[list[Cells]]) -> Iterator[list[Cells]]:
    """Splits the next block on another core while the caller reads the numbers of this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(lambda: next(pieces, None))
        while piece := coming.result():
            coming = thread.submit(lambda: next(pieces, None))
            yield piece


def split(text: Iterator[str], size: int, separator: str = "") -> tuple[Iterator[list[Cells]], str]:
    """The columns of each block, and the separator. `size` is the whole text's, in bytes."""
    first = next(text, "")
    separator = separator or _separator(first)
    low_estimate = first.count(separator) * size / (2 * len(first.encode()) + 1)
    limits.refuse_past(limits.CELLS, low_estimate, "cells")
    pieces = (_regular_columns(block, separator) or _ragged_columns(block, separator) for block in chain([first], text))
    return _read_ahead(filter(None, pieces)), separator

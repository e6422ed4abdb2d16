"""The rows of a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from charset_normalizer import from_bytes

from softsensor.adapters.files import limits
from softsensor.adapters.files.timestamps import is_date, is_numeric_date
from softsensor.errors import UserError

Row = list[str]

_BLOCK = 1 << 16
# Each list is in order of preference, which settles a tie.
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ENCODINGS = ["utf_8", "cp1251", "gb18030", "cp1252"]
_SEPARATORS = "\t;|, "


def _encoding(path: Path) -> str:
    """Judged on the lines that are not plain ASCII, as a mass of digits hides them."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block[:100]), b"")
    if b"\0" in sample[:400]:
        known, sample = _WIDE_ENCODINGS, sample[: min(len(sample), 4000) // 4 * 4]
    else:
        known, sample = _ENCODINGS, b"\n".join([line for line in sample.splitlines() if not line.isascii()][:50])
    matches = from_bytes(sample, cp_isolation=known, threshold=1, preemptive_behaviour=False)
    chaos = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    return "utf_8" if "utf_8" in chaos else min(known, key=lambda name: chaos.get(name, 2))


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Row]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(lines: list[str]) -> str:
    """The one that most often sets a date apart from other cells."""
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0], re.I)):
        return stated[1]

    def merit(separator: str) -> tuple[bool, int, int]:
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(row[:50] for row in _split(lines, separator) if len(row) > 1)
        dated = sum(any(is_date(cell) or is_numeric_date(cell) for cell in row) for row in rows)
        return dated > 0 and separator != " ", dated, len(rows) * (separator != " ")

    return max(_SEPARATORS, key=merit)


def _blocks_of_lines(file: io.TextIOBase, held_back: list[str] | None) -> Iterator[list[str]]:
    for block in iter(partial(file.read, _BLOCK), ""):
        rest = file.readline(limits.LINE_CHARACTERS + 1)
        limits.refuse_past(limits.LINE_CHARACTERS, len(rest), "characters in a line")
        lines = io.StringIO((block + rest).replace("\0", "").replace("\ufeff", "").replace("\x1a", "")).readlines()
        if held_back is not None and lines and not lines[-1].endswith("\n"):
            held_back.append(lines.pop())
        yield lines


def text_rows(path: Path, encoding: str, held_back: list[str] | None) -> Iterator[Row]:
    """A last line with no line end goes to `held_back`, if that is given, in place of the rows."""
    limits.refuse_past(limits.TEXT_BYTES, path.stat().st_size, "bytes")
    with path.open(encoding=encoding or _encoding(path), errors="replace") as file:
        blocks = _blocks_of_lines(file, held_back)
        head = next(blocks, [])
        separator = _separator(head[:300])
        per_byte = sum(line.count(separator) + 1 for line in head) / min(max(path.stat().st_size, 1), 2 * _BLOCK)
        limits.refuse_past(limits.CELLS, per_byte * path.stat().st_size, "cells")  # a low estimate
        try:
            yield from _split(chain(head, chain.from_iterable(blocks)), separator, strict=True)
        except csv.Error as error:
            raise UserError(
                f"a quotation mark is out of place, or this is not a table ({error}); mend it, or save it again as CSV"
            ) from None

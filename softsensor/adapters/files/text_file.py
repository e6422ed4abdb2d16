"""The rows of a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from charset_normalizer import from_bytes

from softsensor.adapters.files import limits
from softsensor.adapters.files.timestamps import is_date, is_numeric_date

Row = list[str]

_BLOCK = 1 << 16
# Each list is in order of preference, which settles a tie.
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ENCODINGS = ["utf_8", "cp1251", "gb18030", "cp1252"]
_SEPARATORS = "\t;|, "


@dataclass(frozen=True)
class Source:
    rows: Iterator[Row]
    sheet: str = ""
    separator: str = ""


def _is_wide(block: bytes) -> bool:
    """UTF-16 has a zero byte in each digit. A stray one, or the run that a power cut leaves, is something else."""
    return 10 * block.strip(b"\0")[:4000].count(0) > len(block[:4000])


def _encoding(path: Path) -> str:
    """Judged on the lines that are not plain ASCII, as a mass of digits hides them."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii() or _is_wide(block)), b"")
    if _is_wide(sample):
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


def _blocks_of_lines(path: Path, encoding: str, held_back: list[str] | None) -> Iterator[list[str]]:
    with path.open(encoding=encoding, errors="replace") as file:
        for block in iter(partial(file.read, _BLOCK), ""):
            rest = file.readline(limits.LINE_CHARACTERS + 1)
            limits.refuse_past(limits.LINE_CHARACTERS, len(rest), "characters in a line")
            lines = io.StringIO((block + rest).replace("\0", "").replace("\ufeff", "").replace("\x1a", "")).readlines()
            if held_back is not None and lines and not lines[-1].endswith("\n"):
                held_back.append(lines.pop())
                yield lines
                return  # whatever comes now is the rest of that line
            yield lines


def text_source(path: Path, encoding: str, held_back: list[str] | None) -> Source:
    """A last line with no line end goes to `held_back`, if that is given, in place of the rows."""
    size = path.stat().st_size
    limits.refuse_past(limits.TEXT_BYTES, size, "bytes")
    blocks = _blocks_of_lines(path, encoding or _encoding(path), held_back)
    head = next(blocks, [])
    separator = _separator(head[:150] + head[150:][-150:])
    low_estimate = sum(line.count(separator) + 1 for line in head) * size / (2 * _BLOCK + 2 * len("".join(head[-1:])))
    limits.refuse_past(limits.CELLS, low_estimate, "cells")
    return Source(_split(chain(head, chain.from_iterable(blocks)), separator, strict=True), separator=separator)

"""Writes CSV that a spreadsheet cannot mistake for formulas."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from numbers import Real
from typing import TextIO

# A spreadsheet set to semicolons or tabs starts a new cell after them, whatever the file meant.
_FORMULA = re.compile(r"(^|[;\t])(?=\s*[-=+@＝＋－＠])")


@lru_cache(maxsize=1024)
def _text(text: str) -> str:
    safe = _FORMULA.sub(r"\1'", text)
    return '"' + safe.replace('"', '""') + '"' if re.search('[",\r\n]', safe) else safe


def _cell(value: object) -> str:
    if isinstance(value, float):
        return str(value) if math.isfinite(value) else ""
    return "" if value is None else str(value) if isinstance(value, Real) else _text(str(value))


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    write_rows(file, chain([header], rows))


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Pass numbers as numbers: text that starts like a formula gets a leading apostrophe. None and NaN are empty."""
    file.writelines(",".join(map(_cell, row)) + "\n" for row in rows)

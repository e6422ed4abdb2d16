"""Writes CSV that a spreadsheet cannot mistake for formulas."""

import csv
import math
from collections.abc import Iterable, Sequence
from typing import TextIO

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(("\t", "\r")) or value.lstrip().startswith(FORMULA_STARTS) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Pass numbers as numbers: text that starts like a formula gets a leading apostrophe. None and NaN are empty."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)

"""What the rows of the lab's query mean."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from softsensor.core.records import LabResult
from softsensor.core.typed_times import parse_time
from softsensor.errors import UserError

Row = dict[str, object]

_REQUIRED = ("drawn_at", "value")
_OPTIONAL = ("reported_at", "sample_id")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
# With three digits after it, a comma may separate thousands.
_DECIMAL_COMMA = re.compile(r"[+-]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")
_DATE_AND_CLOCK = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


def check_columns(names: Sequence[str]) -> None:
    """Other columns are refused, since a misspelt `sample_id` would quietly change which results are one sample."""
    if len(set(names)) < len(names) or not set(_REQUIRED) <= set(names) <= {*_REQUIRED, *_OPTIONAL}:
        raise UserError(
            f"the LIMS query gives the columns {', '.join(names)}; use AS to name them {' and '.join(_REQUIRED)},"
            f" with {' and '.join(_OPTIONAL)} if they are known"
        )


def is_pending(row: Row) -> bool:
    """The sample is registered, and has no result yet."""
    return _text(row["value"]) == ""


def draw_time(row: Row, zone: tzinfo) -> float:
    return _time(row, "drawn_at", zone)


def to_result(row: Row, zone: tzinfo) -> LabResult:
    reported_at = _time(row, "reported_at", zone) if _text(row.get("reported_at")) else None
    return LabResult(draw_time(row, zone), _number(row["value"]), reported_at, _text(row.get("sample_id")))


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _time(row: Row, column: str, zone: tzinfo) -> float:
    cell = row[column]
    text = cell.isoformat() if isinstance(cell, datetime) else _text(cell)
    if not _DATE_AND_CLOCK.match(text):
        raise UserError(f"{column} {text[:40]!r} is not a date with a time of day; make the query give a timestamp")
    return parse_time(text, zone, now=0)


def _number(cell: object) -> float:
    text = _text(cell)
    if isinstance(cell, str) and _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise UserError(f"the value {text[:40]!r} is not a plain number; convert it in the query, or leave it out")
    return float(text)

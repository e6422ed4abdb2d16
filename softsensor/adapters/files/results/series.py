"""Reads one series of evenly spaced values, which needs no dates."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.ambiguity import choice_of_names
from softsensor.adapters.files.cells.dates import date_order, settle
from softsensor.adapters.files.cells.numbers import NumberReader, is_number, table_marks
from softsensor.adapters.files.cells.shapes import is_time
from softsensor.adapters.files.cells.times import read_stamps
from softsensor.adapters.files.cells.zones import newest_first
from softsensor.adapters.files.columns import candidates
from softsensor.adapters.files.formats.grid import Grid, filled, grids
from softsensor.adapters.files.formats.text import Row
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.errors import UserError
from softsensor.numerics.types import Floats


def _is_one_number(row: Row) -> bool:
    return len(row) == 1 or (len(row) == 2 and row[0].lstrip("-").isdigit() and row[1].isdigit())


def _header_and_data(path: Path, options: ReadOptions) -> tuple[Row, list[Row], Grid]:
    for grid in grids(path, options, Summary()):
        limits.refuse_past(limits.SERIES_ROWS, grid.load(limits.SERIES_ROWS + 1), "rows in a series")
        rows = list(filter(filled, grid.rows(0, len(grid))))
        if grid.separator == "," and rows and len(rows[0]) == 1 and all(map(_is_one_number, rows[1:])):
            rows = [[",".join(row)] for row in rows]  # It is one column, with decimal commas.
        if numeric := [number for number, row in enumerate(rows) if any(map(is_number, row))]:
            data = [row for row in rows[numeric[0] : numeric[-1] + 1] if row[0].strip() not in words.TOTAL]
            width = max(map(len, data), default=0)
            above = (row for row in rows[: numeric[0]] if 2 * len(filled(row)) >= width)
            header = max(above, key=lambda row: len(set(filled(row))), default=[])
            return (header + [""] * width)[:width], [row + [""] * (width - len(row)) for row in data], grid
    raise UserError("no numbers were found; put one value in each row")


def _is_counter(values: Floats) -> bool:
    """Years, row numbers and Unix times go in equal whole steps."""
    steps = np.unique(np.diff(values))
    return len(steps) == 1 and steps[0] != 0 and not (values % 1).any()


def _times(cells: list[str], options: ReadOptions) -> Floats:
    """Rows that rise by month also rise when the month is taken for the day, so the order needs no asking."""
    stamps = read_stamps(pa.chunked_array([cells]))
    settle(stamps, date_order([stamps], replace(options, day_first=options.day_first is not False)))
    return stamps.day + np.nan_to_num(stamps.clock)


def one_series(path: Path, options: ReadOptions, column: str) -> tuple[Floats, list[str], str]:
    """The values, oldest first, with their times as written, and the series' name."""
    header, rows, grid = _header_and_data(path, options)
    names = [name.strip() or f"column {at + 1}" for at, name in enumerate(header)]
    cells = {name: [row[at].strip() for row in rows] for at, name in enumerate(names)}
    marks = table_marks((cell for row in rows[:200] for cell in row), grid.decimal_comma, "")
    values = {name: NumberReader(marks).add(pa.chunked_array([own])).column(name).values for name, own in cells.items()}
    numeric = [name for name in cells if np.isnan(values[name]).mean() <= 0.5]
    counter = next((name for name in numeric if len(numeric) > 1 and _is_counter(values[name])), None)
    numeric = [name for name in numeric if name != counter and name not in words.TIME] or numeric
    chosen = candidates(column, cells) if column else numeric
    if len(chosen) != 1:
        cause = f"no column is named {column!r}" if column else "it is not clear which column holds the series"
        raise choice_of_names(f"{cause}. Which is it?", "value_column", numeric or names)
    texts = [name for name in cells if name not in (*numeric, *chosen) and 2 * len(set(cells[name])) > len(rows)]
    dated = next((name for name in texts if is_time(cells[name][0])), None)
    label = dated or counter or next(iter(texts), None)
    step = 1
    if label and newest_first(_times(cells[label], options) if dated else values[label]):
        step = -1
    name = chosen[0] if any(header) else path.stem
    return values[chosen[0]][::step].copy(), cells[label][::step] if label else [], name

"""Reads one series of evenly spaced values, which needs no dates."""

from itertools import islice
from pathlib import Path

import numpy as np

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import Column, Marks, is_number
from softsensor.adapters.files.columns import candidates, listing
from softsensor.adapters.files.dates import date_order, wall_ms
from softsensor.adapters.files.header import filled
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.sources import naming, sources
from softsensor.adapters.files.text_file import Row
from softsensor.adapters.files.timestamps import is_time, read_stamps
from softsensor.adapters.files.zones import newest_first
from softsensor.errors import UserError
from softsensor.numerics.types import Floats


def _is_one_number(row: Row) -> bool:
    return len(row) == 1 or (len(row) == 2 and row[0].lstrip("-").isdigit() and row[1].isdigit())


def _header_and_data(path: Path, options: ReadOptions) -> tuple[Row, list[Row]]:
    for source in sources(path, options):
        rows = list(islice(filter(filled, source.rows), limits.SERIES_ROWS + 1))
        limits.refuse_past(limits.SERIES_ROWS, len(rows), "rows in a series")
        if source.separator == "," and rows and len(rows[0]) == 1 and all(map(_is_one_number, rows[1:])):
            rows = [[",".join(row)] for row in rows]  # one column with decimal commas
        numeric = [number for number, row in enumerate(rows) if any(map(is_number, row))]
        if numeric:
            data = [row for row in rows[numeric[0] : numeric[-1] + 1] if row[0].strip() not in words.TOTAL]
            width = max(map(len, data), default=0)
            above = (row for row in rows[: numeric[0]] if 2 * len(filled(row)) >= width)
            header = max(above, key=lambda row: len(set(filled(row))), default=[])
            return (header + [""] * width)[:width], [row + [""] * (width - len(row)) for row in data]
    raise UserError("no numbers were found; put one value in each row")


def _counts(values: Floats) -> bool:
    """Years, row numbers and Unix times go in equal whole steps."""
    steps = np.unique(np.diff(values))
    return len(steps) == 1 and steps[0] != 0 and not (values % 1).any()


def one_series(path: Path, options: ReadOptions, column: str) -> tuple[Floats, list[str], str]:
    with naming(path):
        header, rows = _header_and_data(path, options)
        names = [name.strip() or f"column {at + 1}" for at, name in enumerate(header)]
        cells = {name: [row[at].strip() for row in rows] for at, name in enumerate(names)}
        marks = Marks(cell for row in rows[:200] for cell in row)
        values = {}
        for name, own in cells.items():
            parsed = Column(name, False, marks, options.decimal_comma)
            parsed.extend(own)
            values[name] = parsed.values
        numeric = [name for name in cells if np.isnan(values[name]).mean() <= 0.5]
        counter = next((name for name in numeric if len(numeric) > 1 and _counts(values[name])), None)
        numeric = [name for name in numeric if name != counter and name not in words.TIME] or numeric
        chosen = candidates(column, cells) if column else numeric
        if len(chosen) != 1:
            cause = f"no column is named {column!r}" if column else "it is not clear which column is the series"
            raise UserError(f"{cause}; name one of {listing(numeric or names)} with --value-column")
        texts = [name for name in cells if name not in (*numeric, *chosen) and 2 * len(set(cells[name])) > len(rows)]
        label = next((name for name in texts if is_time(cells[name][0])), counter or next(iter(texts), None))
        step = 1
        if label and is_time(cells[label][0]):
            stamps = read_stamps(cells[label])
            # Rows that rise by month also rise when the month is taken for the day, so the order needs no asking.
            order = date_order([stamps], options, guess=True)
            step = -1 if newest_first(wall_ms(stamps, order)) else 1
        elif label:
            step = -1 if newest_first(values[label]) else 1
        name = chosen[0] if any(header) else path.stem
        return values[chosen[0]][::step].copy(), cells[label][::step] if label else [], name

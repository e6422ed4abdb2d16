"""Reads a column of times as dates, times of day and offsets. Arrow and pandas parse the parts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from softsensor.adapters.files.cells.arrays import Cells, distinct, translated
from softsensor.adapters.files.cells.shapes import (
    NUMBER_SHAPE,
    PACKED,
    SPREADSHEET_DAYS,
    TO_SHAPE,
    UNIX,
    Shape,
    find_shape,
)
from softsensor.numerics.types import Bools, Floats, Ints

DAY_MS = 86_400_000
_BATCH = 500_000  # rows at a time, which bounds the memory that the steps take


def plausible(days: Floats) -> Floats:
    """NaN outside 1970 to 2200. Databases write the year 9999 for no date, and Excel 1899 before a bare time of day."""
    return np.where((days >= 0) & (days < 84_000 * DAY_MS), days, np.nan)


@dataclass
class Stamps:
    """A column of times, in milliseconds on the clock that the file was written by. NaN for a part that is absent."""

    day: Floats  # midnight since 1970; NaN too for an open date, until the order of its day and month is settled
    clock: Floats
    offset: NDArray[np.float32]  # east of UTC
    open_date: NDArray[np.int32]  # a place in `open_dates`
    open_dates: list[str] = field(default_factory=lambda: [""])  # such as 01/02/24 or 01.02.2024
    unreadable: Ints = field(default_factory=lambda: np.empty(0, np.intp))  # the rows with digits but no time
    example: str = ""  # of those

    @classmethod
    def blank(cls, rows: int) -> "Stamps":
        return cls(np.full(rows, np.nan), np.full(rows, np.nan), np.full(rows, np.nan, "f4"), np.zeros(rows, "i4"))

    def put(self, rows: Ints | slice, moments: Floats) -> None:
        day = np.floor(moments / DAY_MS) * DAY_MS
        self.clock[rows] = moments - day
        self.day[rows] = plausible(day)


def stated_offset(text: str) -> float:
    """In milliseconds, of a header such as `Time (UTC+8)`. NaN if it states none."""
    match = re.search(r"(?<![a-z])(?:utc|gmt)(?: ?([-+])(\d\d?):?(\d\d)?)?(?![a-z])", text.lower())
    if not match:
        return np.nan
    minutes = int(match[2] or 0) * 60 + int(match[3] or 0)
    return (-minutes if match[1] == "-" else minutes) * 60_000


def parse_ms(texts: list[str], *formats: str) -> Floats:
    """Milliseconds since 1970, by the first format that fits each text. NaN where none does."""
    found = np.full(len(texts), np.nan)
    for one in reversed(formats):
        moments = pd.to_datetime(texts, format=one, errors="coerce").as_unit("ms").to_numpy()
        found = np.where(np.isnat(moments), found, moments.astype(float))
    return found


def _read_numbers(stamps: Stamps, rows: Ints, cells: Cells, is_coarse: bool) -> None:
    """A day count with few decimals `is_coarse`: it cannot hold more than whole seconds."""
    numbers = pc.replace_substring(pc.utf8_trim_whitespace(cells), ",", ".").cast(pa.float64()).to_numpy()
    moments = np.full(len(rows), np.nan)
    tick = 1000 if is_coarse else 1
    days = (numbers <= 1) | ((numbers >= SPREADSHEET_DAYS[0]) & (numbers < SPREADSHEET_DAYS[1]))
    moments[days] = np.round(numbers[days] * DAY_MS / tick) * tick - SPREADSHEET_DAYS[0] * DAY_MS
    for per_second, (low, high) in UNIX.items():
        unix = (numbers >= low) & (numbers < high)
        moments[unix] = np.round(numbers[unix] / per_second * 1000)
        stamps.offset[rows[unix]] = 0
    for packing, (low, high) in PACKED.items():
        packed = (numbers >= low) & (numbers < high)
        moments[packed] = parse_ms([f"{number:.0f}" for number in numbers[packed].tolist()], packing)
    stamps.put(rows, moments)


def _parts(cells: Cells, span: tuple[int, int]) -> tuple[list[str], Ints]:
    """One part of the cells: its distinct texts, and each cell's place among them."""
    start, end = (len(cells[0].as_py()[:at].encode()) for at in span)
    return distinct(pc.binary_slice(cells.cast(pa.binary()), start, end))


def _read_dates(stamps: Stamps, rows: Ints, cells: Cells, shape: Shape) -> None:
    texts, places = _parts(cells, shape.spans["date"])
    if "open" in shape.spans:
        stamps.open_date[rows] = len(stamps.open_dates) + places
        stamps.open_dates += [text.replace(" ", "").replace("-", "/") for text in texts]
        return

    def part(text: str, name: str) -> str:
        start, end = (at - shape.spans["date"][0] for at in shape.spans[name])
        return text[start:end]

    dates = [f"{part(text, 'year')}/{shape.month or part(text, 'month')}/{part(text, 'day')}" for text in texts]
    days = parse_ms(dates, "%y/%m/%d", "%Y/%m/%d")[places]
    stamps.day[rows] = plausible(days)
    stamps.clock[rows[np.isnan(days)]] = np.nan


def _read_clocks(stamps: Stamps, rows: Ints, cells: Cells, shape: Shape) -> None:
    texts, places = _parts(cells, shape.spans["clock"])
    is_midnight = np.array([re.fullmatch(r"24[^1-9]*", text) is not None for text in texts])
    clocks = np.where(is_midnight, DAY_MS, parse_ms(texts, shape.clock_format) % DAY_MS)
    if shape.half_day is not None:
        clocks = np.where(clocks >= 13 * 3_600_000, clocks, clocks % (DAY_MS / 2) + shape.half_day * 3_600_000)
    stamps.clock[rows] = clocks[places]
    if "fraction" in shape.spans:
        texts, places = _parts(cells, shape.spans["fraction"])
        stamps.clock[rows] += np.array([int(text.ljust(3, "0")) for text in texts])[places]
    stamps.offset[rows] = shape.zone_hours * 3_600_000
    if "offset" in shape.spans:
        texts, places = _parts(cells, shape.spans["offset"])
        stamps.offset[rows] = np.array([stated_offset(f"utc{text}") for text in texts])[places]


def _read_iso(stamps: Stamps, rows: slice, cells: Cells) -> bool:
    """The quick way, for cells that are all ISO 8601, in local time or in UTC."""
    zone = "UTC" if cells[0].as_py().endswith("Z") else None
    with suppress(pa.ArrowInvalid):
        cells.slice(0, 100).cast(pa.timestamp("ns", zone))  # A cast that fails is slow, so try a few first.
        nanoseconds = cells.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()
        stamps.put(rows, nanoseconds // 1_000_000)
        stamps.offset[rows] = 0 if zone else np.nan
        return True
    return False


def _by_spelling(cells: Cells) -> Iterator[tuple[str, Ints, Cells]]:
    """Each spelling, with its rows and their cells."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    spellings, kinds = distinct(translated(cells, TO_SHAPE))
    if len(spellings) > 1:
        cells = cells.combine_chunks()  # Otherwise each `take` would do so again.
    order = np.argsort(kinds.astype(np.min_scalar_type(len(spellings))), kind="stable")
    for spelling, rows in zip(spellings, np.split(order, np.cumsum(np.bincount(kinds))[:-1]), strict=True):
        if "0" in spelling:
            yield spelling, rows, cells if len(spellings) == 1 else pa.chunked_array([cells.take(rows)])


def _read_spelling(stamps: Stamps, rows: Ints, cells: Cells, spelling: str) -> Bools:
    """For cells of one spelling. Returns which of them are unreadable."""
    if number := NUMBER_SHAPE.fullmatch(spelling.lower()):
        is_coarse = len(number["decimals"] or "") < 9
        if not (number["exponent"] and is_coarse):  # A spreadsheet shows 1.7E+12, and saves it so.
            _read_numbers(stamps, rows, cells, is_coarse)
    elif shape := find_shape(spelling):
        if "clock" in shape.spans:
            _read_clocks(stamps, rows, cells, shape)
        if "date" in shape.spans:
            _read_dates(stamps, rows, cells, shape)
        if "clock" not in shape.spans:
            is_undated: Bools = np.isnan(stamps.day[rows]) & (stamps.open_date[rows] == 0)
            return is_undated
    return np.isnan(stamps.clock[rows])


def read_stamps(cells: Cells) -> Stamps:
    """None of the cells is null."""
    stamps = Stamps.blank(len(cells))
    is_unreadable = np.zeros(len(cells), bool)
    for start in range(0, len(cells), _BATCH):
        batch = cells.slice(start, _BATCH)
        if not _read_iso(stamps, slice(start, start + _BATCH), batch):
            for spelling, rows, alike in _by_spelling(batch):
                is_unreadable[start + rows] = _read_spelling(stamps, start + rows, alike, spelling)
    stamps.unreadable = np.flatnonzero(is_unreadable)
    if len(stamps.unreadable):
        stamps.example = cells[int(stamps.unreadable[0])].as_py()[:60]
    return stamps

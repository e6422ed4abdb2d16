"""Splits times, however they are spelt, into date, clock and offset.

A file has millions of times but few shapes, such as `00/00/0000 0:00`. Each shape is matched once, and the digits of
all its cells are then picked out by position.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from softsensor.adapters.files.cells import factorise
from softsensor.numerics.types import Floats, Ints

Stamps = NDArray[np.void]
# date: yyyymmdd, or -aabbyyyy where the order of aa and bb is still open. clock: ms. offset: minutes east.
STAMP = np.dtype([("date", "i4"), ("clock", "i4"), ("offset", "i2"), ("dotted", "?"), ("unreadable", "?")])
NO_DATE, NO_CLOCK, NO_OFFSET = 0, -1, 9999
DAY_MS = 86_400_000

_MONTHS = (
    "jan|янв|ene|gen", "feb|фев|fév|fev", "mar|мар|mär|mrz", "apr|апр|abr|avr", "may|ма[йя]|mai|mag|mei",
    "jun|июн|juin|giu", "jul|июл|juil|lug", "aug|авг|ago|aoû", "sep|сен|set", "oct|окт|okt|out|ott",
    "nov|ноя", "dec|дек|dez|dic|déc",
)  # fmt: skip
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2,
    "eet": 2, "eest": 3, "msk": 3, "мск": 3, "jst": 9, "est": -5, "edt": -4,
    "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_NAME = rf"(?P<name>(?:{'|'.join(_MONTHS)})[^\W\d_]*)\.?"
_PLANT_ZONES = ("cst", "ist")  # each names several zones, so the plant's own must say which
_DATES = [
    re.compile(rf"(?<![0:]){pattern}")
    for pattern in (
        r"(?P<year>0000)[-/._] ?(?P<month>00?)[-/._] ?(?P<day>00?)(?!0)",
        r"(?P<year>0000|00) ?年 ?(?P<month>00?) ?月 ?(?P<day>00?) ?日?",
        r"(?P<a>00?)(?P<mark>[-/.]) ?(?P<b>00?)(?P=mark) ?(?P<year>0000|00)(?!0)",
        rf"(?P<year>0000)[-/ ]{_NAME}[-/ ](?P<day>00?)(?![0:])",
        rf"(?P<day>00?)[-/. ]*{_NAME}[-/, ]*(?P<year>0000|00(?![0:]))",
        r"(?P<day>00?)-(?P<month>00?)月 ?-(?P<year>0000|00)",
        rf"{_NAME}[-/ ](?P<day>00?)(?:st|nd|rd|th)?[-/, ]+(?P<year>0000|00(?![0:]))",
        r"^(?P<year>0000)(?P<month>00)(?P<day>00)(?=[t _-]0)",
    )
]
_SECONDS = r"(?P<second>00?)秒?(?:[.,:](?P<fraction>0{1,3})0*)?"
_CLOCK = re.compile(rf"(?P<hour>00?)(?:[:时点]|(?<=00)-|-(?=00$))(?P<minute>00?)(?:[:分-](?:{_SECONDS})?)?")
_CLOCK_AFTER_DATE = re.compile(
    rf"(?P<hour>00?)(?:[:.h时点-]?(?P<minute>00|(?<=:)0)"
    rf"(?:[:.分]?{_SECONDS}|-(?P<dashed>00)(?![:0])|分)?|[时点]|(?= ?[ap]m))"
)
_PERIOD_START = re.compile(r" *00?:00 ?[-–~] ?(?=00?:00 *$)")  # what covers 08:00-10:00 is known at its end
_OFFSET = re.compile(r"(?:utc|gmt)? ?(?P<sign>[-+])(?P<hours>00?)(?::?(?P<minutes>00))?(?: ?\(.*\)| [a-z]{3,4})?")
_HALF_DAY = re.compile(r"(?<![a-z])(?P<am>a\.? ?m\b\.?|上午)|(?<![a-z])p\.? ?m\b\.?|下午")
_FILLER = re.compile(r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|г|t)\b|(?:星期|周).|[\s,._:'@;-]")
_NUMBER = re.compile(r"\s*0+(?:[.,](?P<decimals>0*))?(?P<exponent>e\+?00?)?\s*")
_TO_SHAPE = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True)
class _Shape:
    spans: dict[str, tuple[int, int]]  # where each field's digits are
    month: int  # if it is named
    half_day: int | None  # 0 for AM, 12 for PM
    zone: int  # minutes, if it is named
    sign: int  # of a numeric offset
    dotted: bool


@lru_cache(maxsize=4096)
def _shape(text: str) -> _Shape | None:
    """`text` is in lower case, with 0 for each digit."""
    spans: dict[str, tuple[int, int]] = {}

    def take(match: re.Match[str] | None) -> re.Match[str] | None:
        nonlocal text
        if match:
            spans.update({name: match.span(name) for name, found in match.groupdict().items() if found})
            text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
        return match

    if len(text) > 80:
        return None
    date = take(next(filter(None, (pattern.search(text) for pattern in _DATES)), None))
    take(None if date else _PERIOD_START.match(text))
    clock = take((_CLOCK_AFTER_DATE if date else _CLOCK).search(text))
    half_day = take(_HALF_DAY.search(text))
    offset = take(_OFFSET.search(text, clock.end())) if clock and (date or "second" in spans) else None
    rest = _FILLER.sub("", text)
    if not (date or clock) or rest not in ("", *_ZONE_HOURS, *_PLANT_ZONES):
        return None
    name = (date and date.groupdict().get("name")) or ""
    return _Shape(
        spans,
        month=next((number for number, names in enumerate(_MONTHS, 1) if re.match(names, name)), 0),
        half_day=None if not half_day else 0 if half_day["am"] else 12,
        zone=_ZONE_HOURS[rest] * 60 if rest in _ZONE_HOURS else NO_OFFSET,
        sign=0 if not offset else 1 if offset["sign"] == "+" else -1,
        dotted=bool(date and date.groupdict().get("mark") == "."),
    )


def _shape_of(cell: str) -> _Shape | None:
    return _shape(normalize("NFKC", cell).lower().translate(_TO_SHAPE))


def is_date(cell: str) -> bool:
    return bool((shape := _shape_of(cell)) and "year" in shape.spans)


def is_time(cell: str) -> bool:
    """A date, a time of day, or both."""
    return _shape_of(cell) is not None


def is_numeric_date(cell: str) -> bool:
    """A number that could be a spreadsheet's day count, a Unix time, or 20240131."""
    shape = _NUMBER.fullmatch(cell.lower().translate(_TO_SHAPE))
    if not shape or (number := float(cell.replace(",", "."))) < 20_000:
        return False
    return bool(_from_numbers(np.array([number]), coarse=True)["date"][0] != NO_DATE)


def stated_offset(name: str) -> int:
    """Of a header such as `Time (UTC+8)`."""
    match = re.search(r"(?<![a-z])(?:utc|gmt)(?: ?([-+])(\d\d?):?(\d\d)?)?(?![a-z])", name.lower())
    return int(f"{match[1] or '+'}1") * (int(match[2] or 0) * 60 + int(match[3] or 0)) if match else NO_OFFSET


def _blank(count: int) -> Stamps:
    return np.full(count, np.array((NO_DATE, NO_CLOCK, NO_OFFSET, False, False), STAMP))


def _from_digits(shape: _Shape, digits: NDArray[np.uint32], starts: Ints) -> Stamps:
    def field(name: str) -> Ints:
        number = np.zeros(len(starts), np.intp)
        for position in range(*shape.spans.get(name, (0, 0))):
            number = number * 10 + digits[starts + position] - ord("0")
        return number

    def length(name: str) -> int:
        return len(range(*shape.spans.get(name, (0, 0))))

    stamps, year = _blank(len(starts)), field("year")
    if "a" in shape.spans:
        stamps["date"], stamps["dotted"] = -(field("a") * 1_000_000 + field("b") * 10_000 + year), shape.dotted
    elif "year" in shape.spans:
        year = year if length("year") == 4 else full_year(year)
        # Access and Excel put their day zero before a bare time of day.
        stamps["date"] = np.where(year > 1904, year * 10_000 + (shape.month or field("month")) * 100 + field("day"), 0)
    if "hour" in shape.spans:
        hour, minute, second = field("hour"), field("minute"), field("second") + field("dashed")
        if shape.half_day is not None:
            hour = np.where(hour > 12, hour, hour % 12 + shape.half_day)
        stamps["clock"] = ((hour * 60 + minute) * 60 + second) * 1000 + field("fraction") * 10 ** (
            3 - length("fraction")
        )
        stamps["unreadable"] = (stamps["clock"] > DAY_MS) | (minute > 59) | (second > 60) | (field("hours") > 14)
    stamps["offset"] = shape.sign * (field("hours") * 60 + field("minutes")) if shape.sign else shape.zone
    return stamps


def full_year(year: Ints) -> Ints:
    return np.where(year > 99, year, np.where(year < 70, year + 2000, year + 1900))


def _from_numbers(numbers: Floats, coarse: bool) -> Stamps:
    """`coarse` day counts have too few decimals to hold more than whole seconds."""
    stamps, ms = _blank(len(numbers)), np.full(len(numbers), np.nan)
    tick = 1000 if coarse else 1
    day_ms = np.round(np.minimum(numbers, 1e6) * DAY_MS / tick) * tick
    serial = (numbers >= 25_569) & (numbers < 73_051)  # 1970 to 2100
    ms[serial] = day_ms[serial] - 25_569 * DAY_MS
    for per_second in (1, 1e3, 1e6, 1e9):
        unix = (numbers >= 6e8 * per_second) & (numbers < 2e9 * per_second)
        ms[unix], stamps["offset"][unix] = np.round(numbers[unix] / per_second * 1000), 0
    known = ~np.isnan(ms)
    days, stamps["clock"][known] = np.divmod(ms[known].astype(np.int64), DAY_MS)
    distinct, index = np.unique(days, return_inverse=True)
    stamps["date"][known] = np.array([int(str(day).replace("-", "")) for day in distinct.astype("M8[D]")], int)[index]
    for scale in (1, 100, 10**4, 10**6):
        packed = (numbers >= 2000_01_01 * scale) & (numbers < 2100_00_00 * scale)
        date, clock = np.divmod(numbers[packed].astype(np.int64) * (10**6 // scale), 10**6)
        stamps["date"][packed] = date
        stamps["clock"][packed] = (clock // 10**4 * 3600 + clock // 100 % 100 * 60 + clock % 100) * 1000
    stamps["clock"][numbers <= 1] = day_ms[numbers <= 1]
    stamps["unreadable"] = (stamps["date"] == NO_DATE) & (numbers > 1)
    return stamps


def read_stamps(cells: Sequence[str]) -> Stamps:
    text = "\0".join(cells)
    text = (text if text.isascii() else normalize("NFKC", text).replace("−", "-")).lower()
    shapes, kinds = factorise(text.translate(_TO_SHAPE).split("\0"))
    digits = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    lengths = np.array([len(shape) + 1 for shape in shapes])[kinds]
    starts, stamps = np.cumsum(lengths) - lengths, _blank(len(cells))
    groups = np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])
    for spelling, rows in zip(shapes, groups, strict=True):
        if number := _NUMBER.fullmatch(spelling):
            numbers = np.array([normalize("NFKC", cells[row]).replace(",", ".") for row in rows.tolist()], float)
            stamps[rows] = _from_numbers(numbers, coarse=len(number["decimals"] or "") < 9)
            # A spreadsheet shows a long number as 1.7E+12, and saves it so.
            stamps["unreadable"][rows] |= bool(number["exponent"]) and len(number["decimals"] or "") < 9
        elif shape := _shape(spelling):
            stamps[rows] = _from_digits(shape, digits, starts[rows])
        else:
            stamps["unreadable"][rows] = bool(spelling.strip())
    return stamps

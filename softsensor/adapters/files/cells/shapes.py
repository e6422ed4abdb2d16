"""Recognises how a time is spelt.

A file has millions of times but few shapes, such as `00/00/0000 0:00`. Each shape is matched once, to find its parts.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import nan
from unicodedata import normalize

SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
UNIX = {per_second: (6e8 * per_second, 2e9 * per_second) for per_second in (1, 1e3, 1e6, 1e9)}  # 1989 to 2033
PACKED = {f"%Y%m%d{'%H%M%S'[: 2 * parts]}": (2.0e7 * 100**parts, 2.1e7 * 100**parts) for parts in range(4)}

_MONTHS = (
    "jan|янв|ene|gen", "feb|фев|fév|fev", "mar|мар|mär|mrz", "apr|апр|abr|avr", "may|ма[йя]|mai|mag|mei",
    "jun|июн|juin|giu", "jul|июл|juil|lug", "aug|авг|ago|aoû", "sep|сен|set", "oct|окт|okt|out|ott",
    "nov|ноя", "dec|дек|dez|dic|déc",
)  # fmt: skip
# CST and IST each name several zones, so the plant's own must say which.
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2,
    "eet": 2, "eest": 3, "msk": 3, "мск": 3, "jst": 9, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6,
    "pst": -8, "pdt": -7, "cst": nan, "ist": nan, "": nan,
}  # fmt: skip
_NAME = rf"(?P<name>(?:{'|'.join(_MONTHS)})[^\W\d_]*)\.?"
_DATES = [
    re.compile(rf"(?<![0:]){pattern}")
    for pattern in (
        r"(?P<year>0000)[-/._] ?(?P<month>00?)[-/._] ?(?P<day>00?)(?!0)",
        r"(?P<year>0000|00) ?[年년] ?(?P<month>00?) ?[月월] ?(?P<day>00?) ?[日일]?",
        r"(?P<open>00?(?P<mark>[-/.]) ?00?(?P=mark) ?(?:0000|00))(?!0)",
        rf"(?P<year>0000)[-/ ]{_NAME}[-/ ](?P<day>00?)(?![0:])",
        rf"(?P<day>00?)[-/. ]*{_NAME}[-/, ]*(?P<year>0000|00(?![0:]))",
        r"(?P<day>00?)-(?P<month>00?)月 ?-(?P<year>0000|00)",
        rf"{_NAME}[-/ ](?P<day>00?)(?:st|nd|rd|th)?[-/, ]+(?P<year>0000|00(?![0:]))",
        r"^(?P<year>0000)(?P<month>00)(?P<day>00)(?=[t _-]0)",
    )
]
_SECONDS = r"(?P<S>00?)秒?(?:[.,:](?P<fraction>0{1,3})0*)?"
_CLOCK = re.compile(rf"(?P<H>00?)(?:(?:[:时時点]|(?<=00)-|-(?=00$))(?P<M>00?)(?:[:分-](?:{_SECONDS})?)?|(?= ?[ap]m$))")
_CLOCK_AFTER_DATE = re.compile(
    rf"(?P<H>00?)(?:[:.h时時点-]?(?P<M>00|(?<=:)0)(?:(?:[:.分]?|(?<=-00)-){_SECONDS}|分)?|[时時点]|(?= ?[ap]m))"
)
_PERIOD_START = re.compile(r" *00?:00 ?[-–~] ?(?=00?:00 *$)")  # What covers 08:00-10:00 is known at its end.
_OFFSET = re.compile(r"(?:utc|gmt)? ?(?P<offset>[-+]00?(?::?00)?)(?: ?\(.*\)| [a-z]{3,4})?")
_HALF_DAY = re.compile(
    r"(?<![a-z])(?:(?P<am>a\.? ?m\b|dop\b|vorm\b|π\.?μ|上午|午前|오전)|p\.? ?m\b|odp\b|nachm\b|μ\.?μ|下午|午後|오후)"
)
_FILLER = re.compile(r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|uhr|г|t)\b|(?:星期|周).|[\s,._:'@;-]")
NUMBER_SHAPE = re.compile(r"\s*0+(?:[.,](?P<decimals>0*))?(?P<exponent>e\+?00?)?\s*")
TO_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)


@dataclass(frozen=True)
class Shape:
    spans: dict[str, tuple[int, int]]  # where each part is
    month: int  # if it is named
    half_day: int | None  # 0 for AM, 12 for PM
    zone_hours: float  # if the zone is named
    clock_format: str  # for strptime


@lru_cache(maxsize=4096)
def find_shape(spelling: str) -> Shape | None:
    """`spelling` has 0 for each digit."""
    text = spelling.lower()
    spans: dict[str, tuple[int, int]] = {}

    def take(match: re.Match[str] | None) -> re.Match[str] | None:
        nonlocal text
        if match:
            spans.update({name: match.span(name) for name, found in match.groupdict().items() if found})
            text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
        return match

    if len(text) > 80 or "0" not in text:
        return None
    date = take(next(filter(None, (pattern.search(text) for pattern in _DATES)), None))
    if not date:
        take(_PERIOD_START.match(text))
    clock = take((_CLOCK_AFTER_DATE if date else _CLOCK).search(text))
    half_day = take(_HALF_DAY.search(text))
    if clock and (date or "S" in spans):
        take(_OFFSET.search(text, clock.end()))
    zone = _FILLER.sub("", text)
    if not (date or clock) or zone not in _ZONE_HOURS:
        return None
    clock_format = ""
    if parts := [part for part in "HMS" if part in spans]:
        spans["clock"] = spans["H"][0], spans[parts[-1]][1]
        marks = [spelling[spans[one][1] : spans[other][0]] for one, other in pairwise(parts)]
        clock_format = "".join(f"%{part}{mark}" for part, mark in zip(parts, [*marks, ""], strict=True))
    name = ""
    if date:
        spans["date"] = date.span()
        name = date.groupdict().get("name") or ""
    month = next((number for number, names in enumerate(_MONTHS, 1) if re.match(names, name)), 0)
    hours = None if not half_day else 0 if half_day["am"] else 12
    return Shape(spans, month, hours, _ZONE_HOURS[zone], clock_format)


def _spelling(cell: str) -> str:
    return normalize("NFKC", cell).encode().translate(TO_SHAPE).decode()


def is_time(cell: str) -> bool:
    """A date, a time of day, or both."""
    return find_shape(_spelling(cell)) is not None


def is_date(cell: str) -> bool:
    shape = find_shape(_spelling(cell))
    return shape is not None and "date" in shape.spans


def is_numeric_date(cell: str) -> bool:
    """A number that could be a spreadsheet's day count, a Unix time, or 20240131."""
    if not cell.isascii() or not NUMBER_SHAPE.fullmatch(_spelling(cell).lower()):
        return False
    number = float(cell.replace(",", "."))
    return any(low <= number < high for low, high in (SPREADSHEET_DAYS, *UNIX.values(), *PACKED.values()))

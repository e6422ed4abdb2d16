"""Turns a column's cells into numbers, and keeps the words that are not. Arrow reads the plain ones."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softsensor.adapters.files import limits
from softsensor.adapters.files.ambiguity import AmbiguousFile
from softsensor.adapters.files.cells.arrays import Cells, distinct, ends_with_digit, translated
from softsensor.adapters.files.vocabulary import UNIT_OF_MEASURE
from softsensor.numerics.types import Bools, Floats, Ints

BLANK, NUMBER = 0, 1
_LARGEST = 1e30  # Historians write the largest float where they have no value.
_NUMBER = re.compile(
    r"(?P<sign>[-+(]?) ?[$€£¥]?(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<close>[-)]?) ?(?P<unit>.*)"
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ",": re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ".": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_OTHER_MARK = {",": ".", ".": ","}


@dataclass(eq=False)
class Column:
    name: str
    values: Floats  # NaN where there is no number
    codes: Ints  # BLANK, NUMBER, or the place in `words` of the cell's text or of its number's unit
    words: list[str]

    @cached_property
    def word_counts(self) -> dict[str, int]:
        """Of the cells that hold text and no number."""
        counts = np.bincount(self.codes[np.isnan(self.values)], minlength=len(self.words)).tolist()
        return {word: count for word, count in zip(self.words, counts, strict=True) if word and count}


def _match(cell: str) -> re.Match[str] | None:
    """Any word after the number passes here. Its tag's other cells show whether it is a unit."""
    if not cell.isascii():
        cell = normalize("NFKC", cell).replace("−", "-").replace("–", "-").replace("’", "'")
    match = _NUMBER.fullmatch(cell.strip().lstrip("'=").strip('"')[: limits.CELL_CHARACTERS])
    if not match or (match["sign"] == "(") != (match["close"] == ")"):
        return None
    unit = match["unit"]
    is_word = match.string.endswith(f" {unit}") and re.fullmatch(r"[^\W\d][\w/%°]{0,11}", unit)
    return match if not unit or is_word or UNIT_OF_MEASURE.fullmatch(unit) else None


def is_number(cell: str) -> bool:
    match = _match(cell)
    return bool(match and (not match["unit"] or UNIT_OF_MEASURE.fullmatch(match["unit"])))


@dataclass
class Marks:
    """Which of comma and point some cells have shown to be a decimal mark, and which a thousands mark."""

    stated: bool | None = None  # the user's choice: whether the comma is the decimal mark
    comma_likely: bool = False  # Semicolons stand between cells where the comma is the decimal mark.
    decimal: set[str] = field(default_factory=set)
    thousands: set[str] = field(default_factory=set)
    has_hundreds: bool = False  # such as 987, which has no need of a mark

    def learn(self, matches: Iterable[re.Match[str] | None]) -> "Marks":
        for match in filter(None, matches):
            digits = match["digits"]
            self.has_hundreds |= len(digits) == 3 and digits.isdigit()
            if not match["exponent"]:
                if _EITHER.fullmatch(digits):
                    continue
                self.thousands |= {mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)}
            self.decimal |= {mark for mark in ",." if digits.count(mark) == 1} - self.thousands
        return self


def table_marks(cells: Iterable[str], decimal_comma: bool | None, separator: str) -> Marks:
    return Marks(decimal_comma, separator == ";").learn(map(_match, set(cells)))


def _is_thousands(mark: str, own: Marks, table: Marks) -> bool | None:
    """For 1,234 or 1.234, which only the column's and the table's other cells can settle. None if they do not."""
    other = _OTHER_MARK[mark]
    if table.stated is not None:
        return (mark == ",") != table.stated
    if mark in own.decimal | own.thousands:
        return mark in own.thousands
    if mark in table.thousands or (table.decimal == {other} and own.has_hundreds and other not in own.decimal):
        return True
    if table.decimal == {mark} or (mark == "." and (mark in table.decimal or other not in table.decimal)):
        return False
    if mark == "," and table.comma_likely and other not in table.decimal | own.decimal:
        return False
    return None


def _value(match: re.Match[str], name: str, own: Marks, table: Marks) -> float:
    digits = match["digits"].replace(" ", "").replace("'", "")
    for mark, pattern in _GROUPED.items():
        if not match["exponent"] and pattern.fullmatch(match["digits"]):
            is_thousands = _is_thousands(mark, own, table) if _EITHER.fullmatch(digits) else True
            if is_thousands is None:
                readings = f"{digits.replace(mark, '.')} or {digits.replace(mark, '')}"
                question = f"{digits!r} in column {name!r} could be {readings}. Which is the decimal mark?"
                raise AmbiguousFile(question, "decimal_comma", [("A comma", True), ("A point", False)])
            digits = digits.replace(mark, "") if is_thousands else digits
    with suppress(ValueError):
        value = float(digits.replace(",", ".") + (match["exponent"] or ""))
        return -value if match["sign"] == "-" or match["close"] else value
    return np.nan


def _plain_numbers(cells: Cells, has_comma: bool) -> tuple[Bools, Floats]:
    """Which cells are bare numbers with the expected decimal mark, and their values. None if the marks are mixed."""
    if has_comma:
        cells = translated(cells, bytes.maketrans(b",.", b".,"))
    may_be_plain = ends_with_digit(cells)
    with suppress(pa.ArrowInvalid):
        if may_be_plain.all():
            return may_be_plain, cells.cast(pa.float64()).to_numpy()
        if may_be_plain.mean() > 0.5:  # Otherwise the rest may be numbers too, with spaces after them.
            return may_be_plain, cells.filter(pa.array(may_be_plain)).cast(pa.float64()).to_numpy()
    is_plain = pc.match_substring_regex(cells, r"^ *-?\d+(\.\d*)?([eE][-+]?\d+)? *$")
    if pc.any(pc.match_substring_regex(cells.filter(pc.invert(is_plain)), r"^\W*\d[\d.]*,\d")).as_py():
        return np.zeros(len(cells), bool), np.empty(0)
    return is_plain.to_numpy(), pc.ascii_trim_whitespace(cells.filter(is_plain)).cast(pa.float64()).to_numpy()


def _code(word: str, codes: dict[str, int]) -> int:
    return codes.setdefault(" ".join(normalize("NFC", word[: limits.CELL_CHARACTERS]).split()), len(codes))


def read_words(name: str, cells: Cells) -> Column:
    texts, places = distinct(cells)
    known = {"": BLANK, "\0": NUMBER}
    codes = np.array([_code(text, known) for text in texts], np.min_scalar_type(len(texts) + 2))
    return Column(name, np.broadcast_to(np.nan, len(cells)), codes[places], ["", "", *list(known)[2:]])


class NumberReader:
    """Reads the plain numbers of each block as it comes. The other cells wait, as a later one may settle a mark."""

    def __init__(self, table: Marks) -> None:
        self._table = table
        self._own = Marks()
        self._values = bytearray()  # It grows in place, where a list of arrays would be copied at the end.
        self._is_plain = bytearray()
        self._odd_chunks: list[Cells] = []

    def add(self, cells: Cells) -> "NumberReader":
        """None of the cells is null."""
        has_comma = self._table.decimal == {","} if self._table.stated is None else self._table.stated
        is_plain, plain = _plain_numbers(cells, has_comma)
        if not self._values:
            self._own.learn(map(_match, cells.slice(0, 30).to_pylist()))
        values = plain
        if len(plain) < len(cells):
            values = np.empty(len(cells))
            values[is_plain] = plain
            self._odd_chunks += cells.filter(pa.array(~is_plain)).chunks
        self._values += values.data
        self._is_plain += is_plain.data
        return self

    def column(self, name: str) -> Column:
        texts, places = distinct(pa.chunked_array(self._odd_chunks, pa.string()))
        matches = [_match(text) for text in texts]
        self._own.learn(matches)
        known = {"": BLANK, "\0": NUMBER}
        lost = _code("NaN", known)
        odd_values, odd_codes = [], []
        for text, match in zip(texts, matches, strict=True):
            flag = {"true": 1.0, "false": 0.0}.get(text.strip().lower(), np.nan)
            odd_values.append(_value(match, name, self._own, self._table) if match else flag)
            if np.isnan(odd_values[-1]):
                odd_codes.append(_code(text, known))
            else:
                odd_codes.append(_code(match["unit"], known) if match and match["unit"] else NUMBER)
        values = np.frombuffer(self._values)
        codes = np.full(len(values), NUMBER, np.min_scalar_type(len(known)))
        odd_rows = np.flatnonzero(~np.frombuffer(self._is_plain, bool))
        values[odd_rows] = np.array(odd_values)[places]
        codes[odd_rows] = np.array(odd_codes)[places]
        absurd = np.flatnonzero((values > _LARGEST) | (values < -_LARGEST))
        values[absurd] = np.nan
        codes[absurd] = lost
        return Column(name, values, codes, ["", "", *list(known)[2:]])

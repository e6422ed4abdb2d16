"""Turns a column's cells into numbers, and keeps the words that are not."""

import math
import re
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from softsensor.adapters.files.ambiguity import AmbiguousFile
from softsensor.adapters.files.vocabulary import UNIT_OF_MEASURE
from softsensor.numerics.types import Floats, Ints

BLANK, NUMBER, OTHER = 0, 1, 2
_MOST_WORDS = 1_000_000
_LARGEST = 1e30  # historians write the largest float where they have no value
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


def factorise(cells: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct cells, and each cell's place among them."""
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))


def _tidy(cell: str) -> str:
    cell = cell if cell.isascii() else normalize("NFKC", cell).replace("−", "-").replace("–", "-").replace("’", "'")
    return cell.strip().lstrip("'=").strip('"')


def _match(cell: str) -> re.Match[str] | None:
    """Any word after the number passes here. Its tag's other cells show whether it is a unit."""
    match = _NUMBER.fullmatch(_tidy(cell))
    if not match or (match["sign"] == "(") != (match["close"] == ")"):
        return None
    unit = match["unit"]
    is_word = match.string.endswith(f" {unit}") and re.fullmatch(r"[^\W\d][\w/%°]{0,11}", unit)
    return match if not unit or is_word or UNIT_OF_MEASURE.fullmatch(unit) else None


def is_number(cell: str) -> bool:
    match = _match(cell)
    return bool(match and (not match["unit"] or UNIT_OF_MEASURE.fullmatch(match["unit"])))


class Marks:
    """Which of comma and point some cells have shown to be a decimal mark, and which a thousands mark."""

    def __init__(self, cells: Iterable[str] = ()) -> None:
        self.decimal: set[str] = set()
        self.thousands: set[str] = set()
        self.comma_likely = False  # semicolons stand between cells where the comma is the decimal mark
        self.has_hundreds = False  # such as 987, which has no need of a mark
        self.learn(cells)

    def learn(self, cells: Iterable[str]) -> None:
        for match in filter(None, map(_match, cells)):
            digits = match["digits"]
            self.has_hundreds |= len(digits) == 3 and digits.isdigit()
            if match["exponent"] or not _EITHER.fullmatch(digits):
                grouping = {mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)}
                self.thousands |= set() if match["exponent"] else grouping
                self.decimal |= {mark for mark in ",." if digits.count(mark) == 1} - self.thousands


class Column:
    """Each row has a value and a code. The code is BLANK, NUMBER, or the place in `words` of its text or unit."""

    def __init__(self, name: str, is_text: bool, table_marks: Marks, decimal_comma: bool | None) -> None:
        self.name = name
        self._is_text, self._table_marks, self._decimal_comma = is_text, table_marks, decimal_comma
        self._marks = Marks()
        self._values, self._codes = array("d"), array("I")
        self._places = {"": BLANK, "\0": NUMBER, "…": OTHER}

    @property
    def values(self) -> Floats:
        return np.frombuffer(self._values)

    @property
    def codes(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._codes, np.uint32)

    @property
    def words(self) -> list[str]:
        return ["", "", *list(self._places)[OTHER:]]

    def word_counts(self) -> dict[str, int]:
        """Of the cells that hold text and no number."""
        counts = np.bincount(self.codes[np.isnan(self.values)], minlength=len(self._places)).tolist()
        return {word: count for word, count in zip(self.words, counts, strict=True) if word and count}

    def extend(self, cells: Sequence[str]) -> None:
        plain = None if self._is_text else self._plain(cells)
        if plain is not None:
            values, codes = plain, np.full(len(cells), NUMBER, np.uint32)
        else:
            # Labels and states repeat, so each is read once. For measurements the look-up costs more than it saves.
            repeats = 2 * len(set(cells[:100])) < len(cells[:100])
            distinct, index = factorise(cells) if repeats else (list(cells), np.arange(len(cells)))
            values, codes = self._mixed(distinct)
            values, codes = values[index], codes[index]
        lost = (np.abs(values) > _LARGEST) | (np.isnan(values) & (codes == NUMBER))
        if lost.any():
            values[lost], codes[lost] = np.nan, self._place("NaN")
        self._values.frombytes(values.tobytes())
        self._codes.frombytes(codes.tobytes())

    def take_units(self, units: "Column") -> None:
        """As if each number had been written with the unit that its row gives in another column."""
        places = [self._place(normalize("NFKC", word)) if word.strip("-") else NUMBER for word in units.words]
        bare = self.codes == NUMBER
        self.codes[bare] = np.array(places, np.uint32)[units.codes[bare]]

    def _plain(self, cells: Sequence[str]) -> Floats | None:
        """The quick way, for cells that are all bare numbers with the decimal mark that is already known."""
        text = "\0".join(cells)
        marks = self._marks.decimal or self._table_marks.decimal
        comma = "," in marks if self._decimal_comma is None else self._decimal_comma
        if "_" in text or ("." if comma else ",") in text or (comma and "." in marks):
            return None
        with suppress(ValueError):
            return np.array(text.replace(",", ".").split("\0") if comma else cells, float)
        return None

    def _mixed(self, cells: list[str]) -> tuple[Floats, NDArray[np.uint32]]:
        values, codes = np.full(len(cells), np.nan), np.full(len(cells), NUMBER, np.uint32)
        if self._is_text:
            codes[:] = [self._place(" ".join(normalize("NFC", cell).split())) for cell in cells]
            return values, codes
        # Beside a few blanks and words, most cells can still go the quick way, less a unit that they share.
        first = next(filter(None, map(_match, cells[:20])), None)
        suffix = first.string[first.end("close") :] if first and first["unit"] else ""
        stems = [cell.removesuffix(suffix) if cell.endswith(suffix) else "" for cell in cells] if suffix else cells
        bare = np.array([stem[-1:].isdigit() and stem[0] in "-0123456789" for stem in stems])
        plain = self._plain(list(compress(stems, bare.tolist())))
        if plain is None:
            bare[:] = False
        else:
            values[bare], codes[bare] = plain, self._place(suffix.strip()) if suffix else NUMBER
        self._marks.learn([*compress(cells, (~bare).tolist()), *cells[:20]])
        self._table_marks.decimal = self._table_marks.decimal or set(self._marks.decimal)
        for place in np.flatnonzero(~bare).tolist():
            values[place], codes[place] = self._read(cells[place])
        return values, codes

    def _place(self, word: str) -> int:
        if len(self._places) < _MOST_WORDS:
            return self._places.setdefault(word, len(self._places))
        return self._places.get(word, OTHER)

    def _read(self, cell: str) -> tuple[float, int]:
        if match := _match(cell):
            digits = match["digits"].replace(" ", "").replace("'", "")
            for mark, pattern in _GROUPED.items():
                if not match["exponent"] and pattern.fullmatch(match["digits"]) and self._groups(mark, digits):
                    digits = digits.replace(mark, "")
            with suppress(ValueError):
                value = float(digits.replace(",", ".") + (match["exponent"] or ""))
                sign = -1 if match["sign"] == "-" or match["close"] else 1
                return sign * value, self._place(match["unit"]) if match["unit"] else NUMBER
        word = " ".join(cell.split())
        if word.lower() in ("true", "false"):
            return float(word.lower() == "true"), NUMBER
        return math.nan, self._place(word)

    def _groups(self, mark: str, digits: str) -> bool:
        """Whether `mark` stands between thousands. Only the neighbours can tell for 1,234 and 1.234."""
        if not _EITHER.fullmatch(digits):
            return True
        if self._decimal_comma is not None:
            return (mark == ",") != self._decimal_comma
        own, table, other = self._marks, self._table_marks, _OTHER_MARK[mark]
        if mark in own.decimal | own.thousands:
            return mark in own.thousands
        if mark in table.thousands or (table.decimal == {other} and own.has_hundreds and other not in own.decimal):
            return True
        if table.decimal == {mark} or (mark == "." and (mark in table.decimal or other not in table.decimal)):
            return False
        if mark == "," and table.comma_likely and other not in table.decimal | own.decimal:
            return False
        raise AmbiguousFile(
            f"{digits!r} in column {self.name!r} could be {digits.replace(mark, '.')} or {digits.replace(mark, '')}. "
            "Which is the decimal mark?",
            "decimal_comma",
            [("A comma", True), ("A point", False)],
        )

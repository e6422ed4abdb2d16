"""Brings numbers that were written with units to one unit."""

import re
from collections import Counter
from unicodedata import normalize

import numpy as np

from softsensor.adapters.files.cells.numbers import NUMBER, Column
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.vocabulary import BASE_UNIT, UNIT_OF_MEASURE
from softsensor.numerics.types import Floats, Ints

_PREFIXES = {
    "": 1.0, "G": 1e9, "M": 1e6, "k": 1e3, "K": 1e3, "h": 1e2, "d": 0.1, "c": 0.01, "m": 1e-3, "μ": 1e-6, "u": 1e-6,
    "mc": 1e-6, "n": 1e-9, "М": 1e6, "к": 1e3, "м": 1e-3, "мк": 1e-6,
}  # fmt: skip
_PREFIXED = re.compile(rf"({'|'.join(_PREFIXES)})({BASE_UNIT})")
_ANY_CASE = re.compile(r"(|k|d|m|μ|u|mc|n)(g|l|mol|eq)")  # A lab's MG/L is not megagrams.
_LITRES = {"m3": 1e3, "dm3": 1.0, "cm3": 1e-3, "м3": 1e3, "дм3": 1.0, "л": 1.0}
_SHORT_SCALE = {"": 1.0, "K": 1e3, "Mil": 1e6, "Bil": 1e9}  # Grafana's
_SPELLING = re.compile(r"deg(rees?)?|[°º .]|(wt|w/w|mass|масс)(?=.*%)|(?<=%) ?(wt|w/w|mass|масс)|(?<=^h)r$")


def _size_and_base(part: str) -> tuple[float, str]:
    if fold(part) in _LITRES:
        return _LITRES[fold(part)], "l"
    if match := _ANY_CASE.fullmatch(fold(part)) or _PREFIXED.fullmatch(part):
        return _PREFIXES[match[1]], fold(match[2])
    return 1.0, _SPELLING.sub("", fold(part))


def scale(unit: str, to: str) -> float:
    """The factor from one unit to another: 1 from `degC` to `℃`. NaN unless they differ only by prefixes."""
    if _SPELLING.sub("", fold(unit)) == _SPELLING.sub("", fold(to)) and "%" in unit:
        return 1.0
    own, other = ([_size_and_base(part.strip()) for part in normalize("NFKC", one).split("/")] for one in (unit, to))
    if [base for _, base in own] != [base for _, base in other]:
        return 1.0 if fold(unit) == fold(to) else np.nan
    ratios = [size / other_size for (size, _), (other_size, _) in zip(own, other, strict=True)]
    return round(float(ratios[0] / np.prod(ratios[1:])), 18)


def with_units(column: Column, units: Column) -> Column:
    """As if each number had been written with the unit that its row gives in another column."""
    names = [normalize("NFKC", word) for word in units.words]
    words = column.words + [name for name in dict.fromkeys(names) if name not in column.words]
    places = {word: place for place, word in enumerate(words)}
    codes = np.array([places[name] if name.strip("-") else NUMBER for name in names])[units.codes]
    return Column(column.name, column.values, np.where(column.codes == NUMBER, codes, column.codes), words)


def in_one_unit(values: Floats, codes: Ints, words: list[str], headed: str) -> tuple[Floats, str]:
    """In the header's unit if any cell has it, or else the commonest. NaN for a remark, or a unit of another kind."""
    is_number = ~np.isnan(values)
    if not (is_number & (codes != NUMBER)).any():
        return values, headed
    counts = Counter({words[code]: count for code, count in enumerate(np.bincount(codes[is_number])) if count})
    if len(counts) > 1 and counts.keys() <= _SHORT_SCALE.keys():
        factors = _SHORT_SCALE
        unit = headed
    else:
        written = [word for word, _ in counts.most_common() if word]
        # A word that follows most of the numbers is their unit, even if it is not a known one.
        known = [word for word in written if UNIT_OF_MEASURE.fullmatch(word) or counts[word] >= max(counts.values())]
        unit = headed if normalize("NFKC", headed) in written or not known else known[0]
        factors = {"": 1.0} | {word: scale(word, unit) for word in written}
    by_row = np.array([factors.get(word, np.nan) for word in words])[codes]
    return np.where(by_row == 1, values, np.round(values * by_row, 12)), unit

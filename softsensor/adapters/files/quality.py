"""Finds the columns that vouch for values, and reads their codes."""

import numpy as np

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import BLANK, Column
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.summary import Summary
from softsensor.numerics.types import Bools, Floats

_DA_GOOD = (128, 192)  # OPC DA and WinCC; the low bits add detail
_UA_UNCERTAIN = 0x4000_0000


def _codes(column: Column) -> Floats:
    """Numeric codes, with hexadecimal ones such as 0xC0."""
    hexadecimal = [_hexadecimal(word) for word in column.words]
    return np.where(np.isnan(column.values), np.array(hexadecimal)[column.codes], column.values)


def _hexadecimal(word: str) -> float:
    try:
        return int(word[:18], 16) if word.lower().startswith("0x") else np.nan
    except ValueError:
        return np.nan


def _bad_codes(column: Column, surely_quality: bool, summary: Summary) -> Bools | None:
    codes = _codes(column)
    stated = ~np.isnan(codes)
    distinct, counts = np.unique(codes[stated], return_counts=True)
    if len(distinct) > 30 or (distinct % 1).any():
        return None
    if column.name in words.TRUE_IF_GOOD and not np.isin(distinct, _DA_GOOD).any():
        return stated & (codes != 1)
    if column.name in words.TRUE_IF_BAD:
        return stated & (codes != 0)
    if np.isin(distinct, _DA_GOOD).any():
        return stated & ((codes % 256 < 128) | (codes >= _UA_UNCERTAIN))
    if (np.abs(distinct) >= _UA_UNCERTAIN).any():
        return (codes >= _UA_UNCERTAIN) | (codes < 0)
    if not surely_quality:
        return None
    if len(distinct) < 2:
        return np.zeros(len(codes), bool)
    # Systems disagree on whether 0 is good, but a plant's values are mostly good.
    usual = 100 if 100 in distinct else distinct[counts.argmax()]
    summary.note(f"{usual:g} in column {column.name!r} is taken to mean good, and its other codes bad")
    return np.asarray(stated & (codes != usual))


def _bad_rows(column: Column, surely_quality: bool, summary: Summary) -> Bools | None:
    """None if the column is a measurement after all, such as a product's quality or a pump's status."""
    by_code = _bad_codes(column, surely_quality, summary)
    stated = [word for word in column.word_counts() if np.isnan(_hexadecimal(word))]
    if not stated or (by_code is None and not np.isnan(column.values).all()):
        return by_code
    # Beside a historian's `Good`, every other word is a fault. A lab's `Fail` only means off specification.
    historian = any(fold(word).startswith("good") for word in stated)
    bad = {word for word in stated if word in words.BAD or (historian and word not in words.GOOD)}
    by_word = np.array([word in bad for word in column.words])[column.codes] & (column.codes != BLANK)
    return by_word if by_code is None else by_word | by_code


def bad_cells(columns: dict[int, Column], summary: Summary) -> tuple[set[int], dict[int, Bools]]:
    """The places of the quality columns, and for each column that they vouch for, its bad rows."""
    places = {fold(column.name): at for at, column in columns.items()}
    is_long = any(column.name in words.VALUE for column in columns.values())
    flags = (words.QUALITY, words.TRUE_IF_GOOD, words.TRUE_IF_BAD, words.STATUS)
    found: set[int] = set()
    bad: dict[int, Bools] = {}
    for at, column in columns.items():
        stem = words.QUALITY_SUFFIX.fullmatch(column.name)
        owners = [places[name] for name in (fold(stem[1]), fold(f"{stem[1]} value")) if name in places] if stem else []
        if owners:
            sure = "stat" not in column.name.lower()[len(stem[1]) if stem else 0 :]
        elif any(column.name in flag for flag in flags) and len(columns) > 1:
            namesakes = [other for other in columns if columns[other].name == column.name]
            since = max((other for other in namesakes if other < at), default=-1)
            owners = [other for other in columns if other != at and (len(namesakes) == 1 or since < other < at)]
            sure = is_long and column.name.lower() != "q"
        else:
            continue
        rows = _bad_rows(column, sure, summary)
        if rows is not None:
            found.add(at)
            bad |= {owner: bad[owner] | rows if owner in bad else rows for owner in owners}
    return found, bad

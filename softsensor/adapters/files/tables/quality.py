"""Finds the columns that vouch for values, and reads their codes."""

import re

import numpy as np
import pandas as pd

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.numbers import Column
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.summary import Summary
from softsensor.numerics.types import Bools, Floats

_DA_GOOD = (128, 192)  # OPC DA and WinCC; the low bits add detail
_UA_UNCERTAIN = 0x4000_0000
_INITIAL_VALUE = 133  # Wonderware's mark on a good first row
_HEXADECIMAL = re.compile(r"0x[\da-f]{1,8}|\d[a-f]|[a-f]\d", re.I)


def _codes(column: Column) -> Floats:
    """Numeric codes. Beside hexadecimal ones with no prefix, such as 4C, a plain 80 is hexadecimal too."""
    spelt = np.array([int(word, 16) if _HEXADECIMAL.fullmatch(word) else np.nan for word in column.words])
    plain = column.values
    if any(_HEXADECIMAL.fullmatch(word) and "x" not in word.lower() for word in column.words):
        plain = plain // 10 * 16 + plain % 10
    return np.where(np.isnan(spelt)[column.codes], plain, spelt[column.codes])


def _bad_codes(column: Column, surely_quality: bool, summary: Summary) -> Bools | None:
    codes = _codes(column)
    stated = ~np.isnan(codes)
    tally = pd.Series(codes).value_counts().sort_index()
    distinct, counts = tally.index.to_numpy(), tally.to_numpy()
    if len(distinct) > 30 or (distinct % 1).any():
        return None
    is_flag = (np.abs(distinct) <= 2).all()
    good: Bools
    if is_flag and (column.name in words.TRUE_IF_GOOD or column.name in words.TRUE_IF_BAD):
        good = np.isin(codes, (1, -1) if column.name in words.TRUE_IF_GOOD else 0)
    elif np.isin(distinct, _DA_GOOD).any() and (surely_quality or (distinct % 4 == 0).mean() > 0.6):
        good = np.isin(codes, distinct[(distinct % 256 >= 128) & (distinct < _UA_UNCERTAIN)])
    elif (np.abs(distinct) >= _UA_UNCERTAIN).any():
        good = (codes >= 0) & (codes < _UA_UNCERTAIN)
    elif not surely_quality:
        return None
    elif len(distinct) < 2:
        good = stated
    else:
        # Systems disagree on whether 0 is good, but a plant's values are mostly good.
        usual = 100 if 100 in distinct else distinct[counts.argmax()]
        summary.note(f"{usual:g} in column {column.name!r} is taken to mean good, and its other codes bad")
        good = np.isin(codes, (usual, _INITIAL_VALUE))
    return stated & ~good


def _are_states(name: str, stated: list[str]) -> bool:
    """A column headed `Status` may say Running or Cleaning, which is no verdict on the values beside it."""
    if any(word in words.ON or word in words.OFF for word in stated):
        return name not in words.TRUE_IF_GOOD and name not in words.TRUE_IF_BAD
    return not any(word in words.GOOD or word in words.BAD for word in stated)


def _bad_rows(column: Column, surely_quality: bool, summary: Summary) -> Bools | None:
    """None if the column is a measurement after all, such as a product's quality or a pump's status."""
    by_code = _bad_codes(column, surely_quality, summary)
    stated = [word for word in column.word_counts if not _HEXADECIMAL.fullmatch(word)]
    if not stated or (by_code is None and not np.isnan(column.values).all()):
        return by_code
    # Beside a historian's `Good`, every other word is a fault. A lab's `Fail` only means off specification.
    historian = any(fold(word).startswith("good") for word in stated)
    if not historian and not surely_quality and _are_states(column.name, stated):
        return None
    bad = {word for word in stated if word in words.BAD or (historian and word not in words.GOOD)}
    by_word: Bools = np.array([word in bad for word in column.words])[column.codes]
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

"""Numbers for words, since readings are numbers. A word's number depends on that word alone, so nothing is kept."""

import math
import re
import zlib

import numpy as np

from softsensor.core.signals.readings import TagSeries

# Words have numbers above those that a plant is likely to give its grades.
_FIRST_WORD = 10**10
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")


def number_of(word: str) -> float:
    """Case and spacing do not count. A word that spells a number is that number, and an empty one is NaN.

    The numbers are stored, so this never changes.
    """
    plain = " ".join(word.casefold().split())
    if not plain:
        return math.nan
    if _NUMBER.fullmatch(plain):
        return float(plain)
    return float(_FIRST_WORD + zlib.crc32(plain.encode(errors="replace")))


def with_stable_numbers(tag: TagSeries) -> TagSeries:
    """A file numbers its words in the order in which it has them, and the next file may have another."""
    if not tag.states:
        return tag
    numbers = np.array([*map(number_of, tag.states), np.nan])
    places = np.nan_to_num(tag.values, nan=-1).astype(int)
    return TagSeries(tag.times, numbers[places], reported_at=tag.reported_at)

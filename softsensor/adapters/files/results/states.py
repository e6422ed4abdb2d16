"""Reads a tag of words: On and Off as 1 and 0, and any others, such as grades, as places in a list."""

import numpy as np

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.tables.layout import Trace
from softsensor.numerics.types import Floats


def read_states(trace: Trace, numbers: Floats) -> tuple[Floats, tuple[str, ...]]:
    """The values, and the states that they are places in. Words among measurements stay bad values, `Off` too."""
    is_number = ~np.isnan(numbers)
    if (is_number & (numbers != 0) & (numbers != 1)).any():
        return numbers, ()
    codes, spelt = trace.column.codes[trace.rows], trace.column.words
    is_word = np.isnan(trace.column.values[trace.rows])
    if trace.bad is not None:
        is_word &= ~trace.bad[trace.rows]
    stated = {code: spelt[code] for code in np.unique(codes[is_word]).tolist() if not words.is_no_value(spelt[code])}
    by_code = np.full(len(spelt), np.nan)
    is_switch = is_number.any() or all(word in words.ON or word in words.OFF for word in stated.values())
    states: list[str] = []
    for code, word in stated.items():
        if is_switch:
            by_code[code] = 1 if word in words.ON else 0 if word in words.OFF else np.nan
        elif len(stated) <= limits.STATES:
            by_code[code] = len(states)
            states.append(word)
    return np.where(is_word, by_code[codes], numbers), tuple(states)


def in_common_states(pieces: list[tuple[Floats, tuple[str, ...]]]) -> tuple[list[Floats], tuple[str, ...]]:
    """For the values and states of one tag in each table. If any has numbers, the others' words are bad values."""
    if any(not states and not np.isnan(values).all() for values, states in pieces):
        return [np.full(len(values), np.nan) if states else values for values, states in pieces], ()
    spellings: dict[str, str] = {}
    for _, states in pieces:
        for state in states:
            spellings.setdefault(fold(state), state)
    common = list(spellings)
    recoded = []
    for values, states in pieces:
        places = np.array([*(common.index(fold(state)) for state in states), np.nan])
        recoded.append(places[np.nan_to_num(values, nan=-1).astype(int)])
    return recoded, tuple(spellings.values())

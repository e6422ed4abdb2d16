"""Settles the order of day, month and year, and joins dates with times of day."""

from collections.abc import Iterable
from datetime import date

import numpy as np

from softsensor.adapters.files.ambiguity import AmbiguousFile
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.timestamps import DAY_MS, NO_CLOCK, NO_DATE, NO_OFFSET, Stamps, full_year
from softsensor.errors import UserError
from softsensor.numerics.types import Floats, Ints

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"


def _day(year: int, month: int, day: int) -> float:
    try:
        return (date(year, month, day) - date(1970, 1, 1)).days if 1970 <= year < 2200 else np.nan
    except ValueError:
        return np.nan


def _days(codes: Ints, order: str) -> Floats:
    """Days since 1970, or NaN where there is no such date."""
    a, b, c = -codes // 1_000_000, -codes // 10_000 % 100, -codes % 10_000
    written = {DAY_FIRST: (full_year(c), b, a), MONTH_FIRST: (full_year(c), a, b), YEAR_FIRST: (full_year(a), b, c)}
    fields = np.where(codes < 0, written[order], (codes // 10_000, codes // 100 % 100, codes % 100))
    return np.array([_day(*one) for one in fields.T.tolist()], float)


def _spelt(code: int) -> str:
    return f"{-code // 1_000_000:02}/{-code // 10_000 % 100:02}/{-code % 10_000:02}"


def date_order(columns: Iterable[Stamps], options: ReadOptions, guess: bool = False) -> str:
    """The one order that fits all the dates, or "" if none of them depends on it."""
    open_dates = [(np.unique(stamps["date"][stamps["date"] < 0]), stamps["dotted"].any()) for stamps in columns]
    codes = np.unique(np.concatenate([codes for codes, _ in open_dates])).astype(np.intp)
    if options.year_first or not len(codes):
        return YEAR_FIRST if len(codes) else ""
    days = {order: _days(codes, order) for order in (DAY_FIRST, MONTH_FIRST, YEAR_FIRST)}
    real = ~np.isnan(days[DAY_FIRST]) | ~np.isnan(days[MONTH_FIRST])
    fitting = [order for order in days if not np.isnan(days[order][real]).any()]
    asked = {True: DAY_FIRST, False: MONTH_FIRST, None: ""}[options.day_first]
    if not real.any() or asked in fitting:
        return asked or DAY_FIRST
    if YEAR_FIRST in fitting:
        # Taking the days for years scatters a few weeks over decades. No one writes the year 2001 as 1.
        span = {order: np.ptp(days[order][real]) for order in fitting}
        others = min((span[order] for order in fitting if order != YEAR_FIRST), default=-1)
        if 0 < span[YEAR_FIRST] < others / 2:
            return YEAR_FIRST
        if options.year_first is False or span[YEAR_FIRST] > 2 * others or (-codes // 1_000_000).max() < 13:
            fitting.remove(YEAR_FIRST)
    if not fitting:
        one, other = (_spelt(codes[real & np.isnan(days[order])][0]) for order in (MONTH_FIRST, DAY_FIRST))
        raise UserError(f"{one} has the day first but {other} has the month first; write all the dates one way")
    if DAY_FIRST in fitting and not asked and all(dotted for some, dotted in open_dates if len(some)):
        return DAY_FIRST
    differing = real & np.any([days[order] != days[fitting[0]] for order in fitting], axis=0)
    if differing.any() and not guess:
        question = f"the date {_spelt(codes[differing][0])} could have the {' or the '.join(fitting)}. Which is it?"
        if YEAR_FIRST in fitting:
            raise AmbiguousFile(question, "year_first", [("Year first", True), ("Year last", False)])
        raise AmbiguousFile(question, "day_first", [("Day first", True), ("Month first", False)])
    return fitting[0]


def unswap(stamps: Stamps) -> bool:
    """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
    codes = stamps["date"]
    converted, text = codes > 0, -codes[codes < 0]
    if not (len(text) and converted.any()) or (codes[converted] % 100 > 12).any():
        return False
    a, b = text // 1_000_000, text // 10_000 % 100
    if not (np.maximum(a, b) > 12).all():
        return False
    as_they_are = codes.copy()
    as_they_are[codes < 0] = full_year(text % 10_000) * 10_000 + np.minimum(a, b) * 100 + np.maximum(a, b)
    swapped = np.where(converted, codes // 10_000 * 10_000 + codes % 100 * 100 + codes // 100 % 100, as_they_are)
    travel = [np.abs(np.diff(dates[codes != NO_DATE])).sum() for dates in (as_they_are, swapped)]
    if travel[1] < travel[0]:
        codes[converted] = swapped[converted]
    return bool(travel[1] < travel[0])


def wall_ms(stamps: Stamps, order: str) -> Floats:
    """Milliseconds since 1970 on the clock that the file was written by. NaN where there is no readable date."""
    changes = np.flatnonzero(np.diff(stamps["date"], prepend=np.iinfo(np.int32).max))
    codes, index = np.unique(stamps["date"][changes], return_inverse=True)
    days = _days(codes.astype(np.intp), order or DAY_FIRST)[index]
    ms = np.repeat(days * DAY_MS, np.diff(changes, append=len(stamps)))
    ms += np.maximum(stamps["clock"], 0)
    ms[stamps["unreadable"]] = np.nan
    return ms


def join(dates: Stamps, clocks: Stamps) -> Stamps:
    """A date column and a time column as one. A date that is written only once holds for the rows below it."""
    timed = clocks["clock"] != NO_CLOCK
    written = (dates["date"] != NO_DATE) | dates["unreadable"]
    source = np.maximum.accumulate(np.where(written, np.arange(len(dates)), 0))
    joined = dates[source]
    steps = np.diff(clocks["clock"][timed], prepend=0)
    # A shift log runs on past midnight under the date on which it began.
    midnights = np.zeros(len(dates), np.int32)
    midnights[timed] = (steps < 0) & ~written[timed] & ((steps > 0).sum() > (steps < 0).sum())
    passed = np.cumsum(midnights)
    passed -= passed[source]
    joined["clock"] = clocks["clock"] + np.minimum(passed, 1) * DAY_MS
    joined["offset"] = np.where(clocks["offset"] == NO_OFFSET, joined["offset"], clocks["offset"])
    joined["unreadable"] |= clocks["unreadable"] | ~timed | (passed > 1)
    return joined

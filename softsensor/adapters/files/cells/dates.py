"""Settles the order of day, month and year, or asks."""

import numpy as np
import pandas as pd

from softsensor.adapters.files.ambiguity import AmbiguousFile
from softsensor.adapters.files.cells.times import DAY_MS, Stamps, parse_ms, plausible
from softsensor.adapters.files.options import ReadOptions
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"
_FORMATS = {DAY_FIRST: ("%d/%m/%y", "%d/%m/%Y"), MONTH_FIRST: ("%m/%d/%y", "%m/%d/%Y"), YEAR_FIRST: ("%y/%m/%d",)}
_MONTH_MS = 28 * DAY_MS


def _days(dates: list[str], order: str) -> Floats:
    return plausible(parse_ms([date.replace(".", "/") for date in dates], *_FORMATS[order]))


def _jumps_a_month(days: Floats, otherwise: Floats) -> bool:
    """Whether dates that would lie close together in the other order are a month or more apart in this one."""
    return bool(np.diff(np.sort(days)).max(initial=0) >= _MONTH_MS and 2 * np.ptp(otherwise) < np.ptp(days))


def _without_unlikely_year(days: dict[str, Floats], dates: list[str]) -> list[str]:
    """Taking the days for years scatters a few weeks over decades, and no one writes the year 2001 as 1."""
    others = [order for order in days if order != YEAR_FIRST]
    span = np.ptp(days[YEAR_FIRST])
    other_span = min((np.ptp(days[order]) for order in others), default=-1)
    if 0 < span < other_span / 2:
        return [YEAR_FIRST]
    if span > 2 * other_span or all(int(date[:2].rstrip("/.")) < 13 for date in dates):
        return others
    return list(days)


def date_order(columns: list[Stamps], options: ReadOptions) -> str:
    """The one order that fits all the open dates, or "" if there are none."""
    dates = sorted({date for stamps in columns for date in stamps.open_dates[1:]})
    if not dates:
        return ""
    if options.year_first:
        return YEAR_FIRST
    days = {order: _days(dates, order) for order in _FORMATS}
    is_real = ~np.isnan(days[DAY_FIRST]) | ~np.isnan(days[MONTH_FIRST])
    dates = np.array(dates)[is_real].tolist()
    days = {order: own[is_real] for order, own in days.items()}
    fitting = [order for order in days if not np.isnan(days[order]).any()]
    asked = {True: DAY_FIRST, False: MONTH_FIRST, None: ""}[options.day_first]
    if not dates or asked in fitting:
        return asked or DAY_FIRST
    if YEAR_FIRST in fitting and options.year_first is False:
        fitting.remove(YEAR_FIRST)
    elif YEAR_FIRST in fitting:
        fitting = _without_unlikely_year({order: days[order] for order in fitting}, dates)
    if not fitting:
        one, other = (dates[np.isnan(days[order]).argmax()] for order in (MONTH_FIRST, DAY_FIRST))
        raise UserError(f"{one} has the day first but {other} has the month first; write all the dates one way")
    jumps = MONTH_FIRST in fitting and _jumps_a_month(days[fitting[0]], days[MONTH_FIRST])
    if DAY_FIRST in fitting and not asked and not jumps and all("." in date for date in dates):
        return DAY_FIRST
    differs = np.any([days[order] != days[fitting[0]] for order in fitting], axis=0)
    if not differs.any():
        return fitting[0]
    question = f"the date {dates[differs.argmax()]} could have the {' or the '.join(fitting)}. Which is it?"
    if YEAR_FIRST in fitting:
        raise AmbiguousFile(question, "year_first", [("Year first", True), ("Year last", False)])
    raise AmbiguousFile(question, "day_first", [("Day first", True), ("Month first", False)])


def _spelt(days: Floats) -> tuple[list[str], np.ndarray]:
    """The distinct days, month first, and each row's place among them. The first place is for no day."""
    places, distinct = pd.factorize(days)
    return ["", *pd.to_datetime(distinct, unit="ms").strftime("%m/%d/%Y")], places + 1


def _may_be_swapped(days: Floats) -> bool:
    known = pd.unique(days[:: len(days) // 1000 + 1])
    known = known[~np.isnan(known)]
    return len(known) > 0 and bool((pd.to_datetime(known, unit="ms").day <= 12).all())


def reopen_swapped(stamps: Stamps) -> None:
    """A steady log that jumps a month at midnight had its day and month swapped before it was saved. So ask."""
    if len(stamps.open_dates) > 1 or not _may_be_swapped(stamps.day):
        return
    dates, places = _spelt(stamps.day)
    as_written = np.unique(stamps.day + np.nan_to_num(stamps.clock))
    swapped = np.unique(_days(dates, DAY_FIRST)[places] + np.nan_to_num(stamps.clock))
    if len(as_written) < 4 or len(swapped) != len(as_written):
        return
    steps, swapped_steps = np.diff(as_written), np.diff(swapped)
    usual = np.nanmedian(swapped_steps)
    if np.nanmax(steps) >= _MONTH_MS - DAY_MS and usual < DAY_MS and np.nanmax(swapped_steps) <= 4 * usual:
        stamps.open_dates = dates
        stamps.open_date = places.astype(np.int32)


def settle(stamps: Stamps, order: str) -> bool:
    """Fills in the open dates. True if a spreadsheet had swapped day and month where it could, and that is undone.

    It leaves as text the dates that it cannot swap, so the two kinds then stand in one column.
    """
    is_open = stamps.open_date > 0
    if not is_open.any():
        return False
    converted = np.where(is_open, np.nan, stamps.day)
    days = _days(stamps.open_dates, order)
    stamps.day = np.where(is_open, days[stamps.open_date], converted)
    if not _may_be_swapped(converted) or (pd.to_datetime(days[1:], unit="ms").day <= 12).any():
        return False
    dates, places = _spelt(converted)
    swapped = np.where(is_open, stamps.day, _days(dates, DAY_FIRST)[places])
    is_dated = ~np.isnan(swapped)
    if np.abs(np.diff(swapped[is_dated])).sum() >= np.abs(np.diff(stamps.day[is_dated])).sum():
        return False
    stamps.day = swapped
    return True

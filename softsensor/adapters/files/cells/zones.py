"""Turns the plant's wall clock into UTC, through its clock changes."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from softsensor.adapters.files.cells.times import DAY_MS
from softsensor.adapters.files.summary import Summary
from softsensor.numerics.types import Bools, Floats


def newest_first(times: Floats) -> bool:
    return bool(np.count_nonzero(times[1:] < times[:-1]) > np.count_nonzero(times[1:] > times[:-1]))


def _second_pass(wall: Floats) -> Bools:
    """Which times of one repeated hour, oldest row first, came after the clock went back."""
    goes_back = np.diff(wall, prepend=-np.inf) < 0
    return np.cumsum(goes_back) > 0 if goes_back.sum() == 1 else pd.Index(wall).duplicated()


def _localised(wall: Floats, timezone: str, ambiguous: Literal["NaT"] | Bools) -> Floats:
    local = pd.DatetimeIndex(wall.astype(np.int64).astype("M8[ms]"))
    moments = local.tz_localize(timezone, ambiguous=ambiguous, nonexistent="NaT").tz_convert(None)
    return np.where(moments.isna(), np.nan, moments.to_numpy("M8[ms]").astype(float))


def _from_local(wall: Floats, timezone: str, summary: Summary) -> Floats:
    """For rows that are oldest first."""
    utc = _localised(wall, timezone, "NaT")
    unsettled = np.flatnonzero(np.isnan(utc))
    for day in np.unique(wall[unsettled] // DAY_MS):
        rows = unsettled[wall[unsettled] // DAY_MS == day]
        passes = [_localised(wall[rows], timezone, np.full(len(rows), is_summer)) for is_summer in (True, False)]
        is_second = _second_pass(wall[rows])
        utc[rows] = np.where(is_second, np.maximum(*passes), np.minimum(*passes))
        if not is_second.any() and not np.isnan(utc[rows]).all():
            summary.note("a time in the hour that the clocks repeated is taken to be in its first pass")
    return utc


def utc_seconds(wall: Floats, offsets: NDArray[np.float32], timezone: str, summary: Summary) -> Floats:
    """For one tag's rows in the file's order. NaN for a time that the plant's clock jumped over."""
    utc = wall - offsets
    rows = np.flatnonzero(np.isnan(offsets) & ~np.isnan(wall))
    if len(rows):
        summary.note(f"times with no offset are taken to be in {timezone}")
        rows = rows[::-1] if newest_first(wall) else rows
        utc[rows] = wall[rows] if timezone == "UTC" else _from_local(wall[rows], timezone, summary)
    utc /= 1000
    return utc

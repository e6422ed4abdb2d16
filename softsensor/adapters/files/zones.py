"""Turns the plant's wall clock into UTC, through its clock changes."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.timestamps import DAY_MS, NO_OFFSET
from softsensor.numerics.types import Bools, Floats

_QUARTER_MS = 900_000  # clocks change on a quarter hour


def _offsets(wall: Floats, tick: int, zone: ZoneInfo, fold: int, shift: int = 0) -> Floats:
    """The zone's offset in ms, at `shift` ticks after the start of the tick that holds each time."""
    ticks, index = np.unique(wall // tick + shift, return_inverse=True)
    epoch = datetime(1970, 1, 1, tzinfo=zone)
    moments = ((epoch + timedelta(milliseconds=at * tick)).replace(fold=fold) for at in ticks.tolist())
    return np.array([(moment.utcoffset() or timedelta()).total_seconds() * 1000 for moment in moments])[index]


def _second_pass(wall: Floats) -> Bools:
    """Which times of one repeated hour, oldest row first, came after the clock went back."""
    steps = np.diff(wall, prepend=-np.inf)
    if (steps < 0).sum() == 1:
        return np.cumsum(steps < 0) > 0
    repeated = np.ones(len(wall), bool)
    repeated[np.unique(wall, return_index=True)[1]] = False
    return repeated


def newest_first(times: Floats) -> bool:
    return bool((times[1:] < times[:-1]).sum() > (times[1:] > times[:-1]).sum())


def utc_seconds(wall: Floats, offsets: NDArray[np.int16], timezone: str, summary: Summary) -> Floats:
    """For one tag's rows in the file's order. NaN for a time that the plant's clock jumped over."""
    local = offsets == NO_OFFSET
    utc = wall - np.where(local, 0, offsets) * 60_000.0
    rows = np.flatnonzero(local & ~np.isnan(wall))
    if len(rows):
        summary.note(f"times with no offset are taken to be in {timezone}")
    if len(rows) and timezone != "UTC":
        zone, rows = ZoneInfo(timezone), rows[::-1] if newest_first(wall) else rows
        offset = _offsets(wall[rows], DAY_MS, zone, fold=0, shift=-1)
        near = offset != _offsets(wall[rows], DAY_MS, zone, fold=1, shift=2)
        changing = wall[rows[near]]
        before, after = (_offsets(changing, _QUARTER_MS, zone, fold) for fold in (0, 1))
        chosen = np.where(before < after, np.nan, before)
        for day in np.unique(changing[before > after] // DAY_MS):
            twice = (before > after) & (changing // DAY_MS == day)
            second = _second_pass(changing[twice])
            chosen[twice] = np.where(second, after[twice], before[twice])
            if not second.any():
                summary.note("a time in the hour that the clocks repeated is taken to be in its first pass")
        offset[near] = chosen
        utc[rows] -= offset
    utc /= 1000
    return utc

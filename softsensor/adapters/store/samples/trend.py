"""Thins samples for a chart without hiding a spike, a gap or a bad status."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from softsensor.adapters.store.samples.blocks import ESTIMATE, Block
from softsensor.adapters.store.samples.merge import GAP_STEPS, columns
from softsensor.core.records import STATUSES_BY_SEVERITY, Status
from softsensor.core.signals.readings import Codes, Quality
from softsensor.numerics.types import Floats

_CELLS_AT_ONCE = 400_000

_SEVERITY_BY_CODE = np.array([status.severity for status in Status])
_CODE_BY_SEVERITY = np.array([status.code for status in STATUSES_BY_SEVERITY])
# Times (n,); numbers (series, n), ESTIMATE first and then the inputs; codes (1 + inputs, n), the status first.
_Table = tuple[Floats, Floats, Codes]


@dataclass(frozen=True)
class Trend:
    """Lines to draw as they are: NaN breaks a line. Where nothing was recorded, the status is bad."""

    times: Floats  # (n,), never falling
    value: Floats
    lower: Floats
    upper: Floats
    bias: Floats
    control_value: Floats
    status: Codes  # `Status.code`
    inputs: tuple[str, ...]
    values: Floats  # (n, inputs)
    quality: Codes  # (n, inputs)


def thin(blocks: Iterable[Block], inputs: Sequence[str], first: float, last: float, points: int) -> Trend:
    """At most `points` rows (3 at the least) from blocks in time order, which lie between `first` and `last`."""
    edges = np.linspace(first, last, max(1, points // 3) + 1)[1:-1]
    held = [(np.empty(0), np.empty((len(ESTIMATE) + len(inputs), 0)), np.empty((1 + len(inputs), 0), np.uint8))]
    rows, thinned = 0, False
    for table in _with_gaps(blocks, inputs):
        held.append(table)
        rows += len(table[0])
        if rows > max(2 * points, _CELLS_AT_ONCE // len(table[1])):
            held, thinned = [_extremes(_join(held), edges)], True
            rows = len(held[0][0])
    times, numbers, codes = _extremes(_join(held), edges) if thinned or rows > points else _join(held)
    value, lower, upper, bias, control_value = numbers[: len(ESTIMATE)]
    readings = numbers[len(ESTIMATE) :].T, codes[1:].T
    return Trend(times, value, lower, upper, bias, control_value, codes[0], tuple(inputs), *readings)


def _join(tables: list[_Table]) -> _Table:
    times, numbers, codes = (np.concatenate(parts, axis=-1) for parts in zip(*tables, strict=True))
    return times, numbers, codes


def _with_gaps(blocks: Iterable[Block], inputs: Sequence[str]) -> Iterator[_Table]:
    """Each block as a table, with an empty row in each silence."""
    previous, usual = np.nan, np.inf
    blank = np.array([[Status.BAD.code]] + [[Quality.MISSING]] * len(inputs))
    for block in blocks:
        readings = columns(block, inputs)
        times = readings.times
        numbers = np.vstack([*(block.rows[name] for name in ESTIMATE), readings.values.T])
        codes = np.vstack([block.rows["status"], readings.quality.T])
        steps = np.diff(times, prepend=previous)
        if len(times) > 2:
            usual = np.sort(steps[1:])[(len(times) - 2) // 2]
        if len(gaps := np.flatnonzero(steps > GAP_STEPS * usual)):
            times = np.insert(times, gaps, times[gaps] - steps[gaps] / 2)
            numbers, codes = np.insert(numbers, gaps, np.nan, axis=1), np.insert(codes, gaps, blank, axis=1)
        previous = times[-1]
        yield times, numbers, codes


def _extremes(table: _Table, edges: Floats) -> _Table:
    """Each bucket becomes its two extremes, then an empty row for the series that had a gap, all with its worst codes.

    Thinning the result again changes nothing, so a long period can be thinned in parts.
    """
    times, numbers, codes = table
    starts = np.unique(np.r_[0, np.searchsorted(times, edges)])
    starts = starts[starts < len(times)]
    ends = np.r_[starts[1:], len(times)] - 1
    low, high = np.fmin.reduceat(numbers, starts, axis=1), np.fmax.reduceat(numbers, starts, axis=1)
    broken = np.logical_or.reduceat(np.isnan(numbers), starts, axis=1)
    falling = numbers[:, starts] > numbers[:, ends]
    opening, closing = np.where(falling, high, low), np.where(falling, low, high)
    band = [ESTIMATE.index("lower"), ESTIMATE.index("upper")]
    opening[band] = closing[band] = low[band[0]], high[band[1]]
    slots = np.stack([opening, closing, np.where(broken, np.nan, closing)], axis=-1)
    slot_times = np.stack([times[starts], (times[starts] + times[ends]) / 2, times[ends]], axis=-1)
    worst = np.maximum.reduceat(codes, starts, axis=1)
    worst[0] = _CODE_BY_SEVERITY[np.maximum.reduceat(_SEVERITY_BY_CODE[codes[0]], starts)]
    return slot_times.ravel(), slots.reshape(len(numbers), -1), worst.repeat(3, axis=1)

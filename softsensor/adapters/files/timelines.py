"""Decides what a table's time columns mean: which belong together, which dates each value, which is the report."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import Column
from softsensor.adapters.files.columns import candidates, listing
from softsensor.adapters.files.dates import join, unswap, wall_ms
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.table import Table
from softsensor.adapters.files.timestamps import (
    DAY_MS,
    NO_CLOCK,
    NO_DATE,
    NO_OFFSET,
    Stamps,
    read_stamps,
    stated_offset,
)
from softsensor.errors import UserError
from softsensor.numerics.types import Floats


@dataclass(frozen=True)
class Timeline:
    """One time for each row, from one column or from a date column and a time column."""

    place: int
    names: tuple[str, ...]
    wall: Floats  # ms; NaN where there is none
    offsets: NDArray[np.int16]
    has_clock: bool

    def is_called(self, *kinds: words.Words) -> bool:
        return any(name in kind for name in self.names for kind in kinds)


def _timeline(place: int, names: tuple[str, ...], stamps: Stamps, order: str) -> Timeline:
    offsets = np.where(stamps["offset"] == NO_OFFSET, stated_offset(" ".join(names)), stamps["offset"])
    return Timeline(place, names, wall_ms(stamps, order), offsets, bool((stamps["clock"] > 0).any()))


def _numeric_clock(column: Column) -> Stamps:
    """Times of day that are written as 8, 8.5, 8.30, 830 or 083000."""
    numbers = column.values[~np.isnan(column.values)]
    if numbers.max(initial=0) > 24:
        packed = column.values * (100 if numbers.max() <= 2400 else 1)
    elif (numbers % 0.25 == 0).all():
        packed = column.values // 1 * 10_000 + column.values % 1 * 6000
    else:
        packed = column.values * 10_000
    clocks = read_stamps([f"2000-01-01 {number:06.0f}" for number in packed.tolist()])
    clocks["date"] = NO_DATE
    return clocks


def timelines(table: Table, order: str, summary: Summary) -> list[Timeline]:
    names, stamps = table.header.names, {at: table.stamps(at) for at in table.times}
    dated = [at for at, one in stamps.items() if (one["date"] != NO_DATE).any()]
    clocks = {at: one for at, one in stamps.items() if at not in dated and (one["clock"] != NO_CLOCK).any()}
    if not clocks and not any((stamps[at]["clock"] > 0).any() for at in dated):
        numeric = [at for at, column in table.columns.items() if column.name in words.HOUR and column.codes.any()]
        clocks = {at: _numeric_clock(table.columns[at]) for at in numeric}
    lines = []
    for at in dated:
        if unswap(stamps[at]):
            summary.note(
                f"{table.path.name}: a spreadsheet had swapped day and month up to the 12th; they are put back"
            )
        if ((stamps[at]["date"] == NO_DATE) & (stamps[at]["clock"] != NO_CLOCK)).mean() > 0.3:
            stamps[at] = join(stamps[at], stamps[at])  # a date on a row of its own, above its times of day
        bare = not (stamps[at]["clock"] > 0).any()
        near = min(clocks, key=lambda other: (abs(other - at), other < at), default=None) if bare else None
        if near is None:
            lines.append(_timeline(at, (names[at],), stamps[at], order))
        else:
            lines.append(_timeline(at, (names[at], names[near]), join(stamps[at], clocks.pop(near)), order))
            table.columns.pop(near, None)
    for at, column in list(table.columns.items()) if lines else ():
        if column.name in words.MILLISECONDS and np.isin(column.values, range(1000)).all():
            lines[0].wall[:] += table.columns.pop(at).values
    for at, clock in clocks.items() if lines else ():
        if names[at] in words.REPORTED or names[at] in words.ANALYSED:
            # A report with only a time of day is the first such time after the draw.
            first = lines[0]
            wall = first.wall + np.where(clock["clock"] == NO_CLOCK, np.nan, (clock["clock"] - first.wall) % DAY_MS)
            lines.append(Timeline(at, (names[at],), wall, first.offsets, has_clock=True))
    table.times.clear()  # frees the memory
    return lines


def _chosen(lines: list[Timeline], name: str) -> Timeline:
    for line in lines:
        if candidates(name, line.names):
            return line
    raise UserError(f"no time column is named {name!r}; choose from {listing(n for line in lines for n in line.names)}")


def _follows(line: Timeline, other: Timeline) -> bool:
    return bool((line.wall > other.wall).mean() > 0.9)


def report_line(lines: list[Timeline], drawn: Timeline, options: ReadOptions, summary: Summary) -> Timeline | None:
    others = [line for line in lines if line is not drawn]
    if options.reported_column:
        return _chosen(others or lines, options.reported_column)
    for kind in (words.REPORTED, words.ANALYSED):
        if named := [line for line in others if line.is_called(kind)]:
            latest = max(named, key=lambda line: np.nanmedian(np.append(line.wall - drawn.wall, 0)))
            summary.note(f"the report time is {listing(latest.names)}")
            return latest
    # Any other time that follows each draw shows that the result was not known before then.
    later = [line for line in others if not line.is_called(words.RECEIVED, words.START) and _follows(line, drawn)]
    if later:
        summary.note(f"the report time is taken to be {listing(later[-1].names)}")
    return later[-1] if later else None


def value_lines(lines: list[Timeline], values: list[int], options: ReadOptions) -> dict[int, Timeline]:
    """The timeline of each value column. A trend export puts a time column before each of them."""
    # The time option is shared by the tag and lab files of one command, so it binds only where there is a choice.
    if options.time_column and len(lines) > 1 and any(candidates(options.time_column, line.names) for line in lines):
        return dict.fromkeys(values, _chosen(lines, options.time_column))

    def merit(line: Timeline) -> tuple[int, ...]:
        # The mean over a period is known only at its end.
        later = line.is_called(words.REPORTED, words.ANALYSED, words.RECEIVED, words.START)
        later |= bool(options.reported_column and candidates(options.reported_column, line.names))
        varies = bool(np.fmin.reduce(line.wall) < np.fmax.reduce(line.wall))  # a query's start does not
        stated = bool((line.offsets != NO_OFFSET).any())
        return (
            not later,
            line.is_called(words.DRAWN),
            varies,
            line.has_clock,
            stated,
            -sum(map(partial(_follows, line), lines[:10])),
        )

    lines = sorted(lines, key=lambda line: line.place)
    ends = [line.place for line in lines[1:]] + [max(values) + 1]
    owned = [[at for at in values if line.place < at < end] for line, end in zip(lines, ends, strict=True)]
    alike = len({merit(line)[:2] for line in lines}) == 1 or (
        all(len(own) == 1 for own in owned[:3]) and len(lines) > 2
    )
    if len(lines) > 1 and alike and sum(map(bool, owned)) > 1 and min(values) > lines[0].place:
        return {at: line for line, own in zip(lines, owned, strict=True) for at in own}
    return dict.fromkeys(values, max(lines, key=merit))

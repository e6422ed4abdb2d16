"""Decides what a table's time columns mean: which belong together, which dates each value, which is the report."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells.dates import settle
from softsensor.adapters.files.cells.numbers import Column
from softsensor.adapters.files.cells.times import DAY_MS, Stamps, parse_ms, stated_offset
from softsensor.adapters.files.columns import candidates, listing
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.tables.table import Table
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

# Each with its length and the length of the next larger part, in milliseconds.
_SMALL_PARTS = ((words.MINUTES, 60_000, 3_600_000), (words.SECONDS, 1000, 60_000), (words.MILLISECONDS, 1, 1000))


@dataclass(frozen=True, eq=False)
class Timeline:
    """One time for each row, from one column or from a date column and a time column."""

    place: int
    names: tuple[str, ...]
    wall: Floats  # milliseconds; NaN where there is none
    offsets: NDArray[np.float32]
    has_clock: bool
    mostly_unreadable: str = ""  # an example, if many of its cells have digits but no time

    def is_called(self, *kinds: words.Words) -> bool:
        return any(name in kind for name in self.names for kind in kinds)


def _timeline(place: int, names: tuple[str, ...], stamps: Stamps) -> Timeline:
    wall = np.fmax(stamps.clock, 0)
    wall += stamps.day
    wall[stamps.unreadable] = np.nan
    stamps.offset[np.isnan(stamps.offset)] = stated_offset(" ".join(names))
    are_many = len(stamps.unreadable) > max(2, len(wall) / 5)
    return Timeline(place, names, wall, stamps.offset, _has_clock(stamps), stamps.example if are_many else "")


def _has_clock(stamps: Stamps) -> bool:
    return bool((stamps.clock > 0).any())


def _joined(dates: Stamps, clocks: Stamps) -> Stamps:
    """A date column and a time column as one. A date that is written only once holds for the rows below it."""
    is_timed = ~np.isnan(clocks.clock)
    is_written = ~np.isnan(dates.day) | (dates.open_date > 0)
    is_written[dates.unreadable] = True
    source = np.maximum.accumulate(np.where(is_written, np.arange(len(is_written)), 0))
    # A shift log runs on past midnight under the date on which it began.
    steps = np.diff(clocks.clock[is_timed], prepend=0)
    is_past_midnight = np.zeros(len(source), bool)
    if (steps > 0).sum() > (steps < 0).sum():
        is_past_midnight[is_timed] = (steps < 0) & ~is_written[is_timed]
    midnights = np.cumsum(is_past_midnight)
    midnights -= midnights[source]
    day = np.where(is_timed & (midnights < 2), dates.day[source] + midnights * DAY_MS, np.nan)
    offset = np.where(np.isnan(clocks.offset), dates.offset[source], clocks.offset)
    unreadable = np.union1d(dates.unreadable, clocks.unreadable)
    return Stamps(day, clocks.clock, offset, dates.open_date, [""], unreadable, dates.example or clocks.example)


def _numeric_clock(column: Column) -> Stamps:
    """Times of day that are written as 8, 8.5, 8.30, 830 or 083000."""
    values = column.values
    numbers = values[~np.isnan(values)]
    clocks = Stamps.blank(len(values))
    if numbers.max() <= 24 and (numbers % 0.25 == 0).all():
        clocks.clock = values * 3_600_000
        return clocks
    packed = values * (10_000 if numbers.max() <= 24 else 100 if numbers.max() <= 2400 else 1)
    clocks.clock = parse_ms([f"{number:06.0f}" for number in packed.tolist()], "%H%M%S") % DAY_MS
    clocks.clock[packed == 240_000] = DAY_MS
    clocks.unreadable = np.flatnonzero(np.isnan(clocks.clock) & ~np.isnan(values))
    clocks.example = "".join(f"{value:g}" for value in values[clocks.unreadable[:1]])
    return clocks


def _add_small_parts(table: Table, line: Timeline) -> None:
    """Some loggers give the minutes, seconds or milliseconds a column of their own."""
    for kind, length, larger in _SMALL_PARTS:
        for at, column in list(table.columns.items()):
            is_part = column.name in kind and np.isin(column.values, range(larger // length)).all()
            if is_part and not (line.wall % larger > 0).any():
                line.wall[:] += table.columns.pop(at).values * length


def timelines(table: Table, order: str, summary: Summary) -> list[Timeline]:
    names, stamps = table.header.names, table.times
    for one in stamps.values():
        if settle(one, order):
            summary.note(f"{table.path.name}: a spreadsheet swapped day and month up to the 12th; they are put back")
    dated = [at for at, one in stamps.items() if not np.isnan(one.day).all()]
    clocks = {at: one for at, one in stamps.items() if at not in dated and not np.isnan(one.clock).all()}
    if not clocks and not any(_has_clock(stamps[at]) for at in dated):
        hours = {at: column for at, column in table.columns.items() if column.name in words.HOUR}
        clocks = {at: _numeric_clock(column) for at, column in hours.items() if not np.isnan(column.values).all()}
    lines = []
    for at in dated:
        own = stamps[at]
        if (np.isnan(own.day) & (own.open_date == 0) & ~np.isnan(own.clock)).mean() > 0.3:
            own = _joined(own, own)  # The date is on a row of its own, above its times of day.
        if clocks and not _has_clock(own):
            near = min(clocks, key=lambda other: (abs(other - at), other < at))
            lines.append(_timeline(at, (names[at], names[near]), _joined(own, clocks.pop(near))))
            table.columns.pop(near, None)
        else:
            lines.append(_timeline(at, (names[at],), own))
    if lines:
        first = lines[0]
        _add_small_parts(table, first)
        for at, clock in clocks.items():
            if names[at] in words.REPORTED or names[at] in words.ANALYSED:
                # A report with only a time of day is the first such time after the draw.
                wall = first.wall + (clock.clock - first.wall) % DAY_MS
                lines.append(Timeline(at, (names[at],), wall, first.offsets, has_clock=True))
    table.times = {}
    return lines


def refuse_lost_times(table: Table, line: Timeline) -> None:
    """Reading on would lose many rows, put a day's values at midnight, or know a result before its report."""
    name, example = " and ".join(line.names), line.mostly_unreadable
    for column in table.columns.values():
        is_named = column.name in words.TIME or column.name in words.MENTIONS_TIME
        is_report = is_named and column.name in words.REPORTED
        if is_report or not line.has_clock:
            pattern = re.compile(r"\d\D+\d|\d ?[ap]m" if is_named else r"\d:\d\d\b", re.I)
            alike = {word: count for word, count in column.word_counts.items() if pattern.search(word)}
            if 2 * sum(alike.values()) > table.rows:
                name, example = column.name, next(iter(alike))
    if example:
        raise UserError(
            f"the times in {name or 'a column'!r} cannot be read, such as {example!r}; "
            "export them in the form 2024-01-31 18:00"
        )


def _chosen(lines: list[Timeline], name: str) -> Timeline | None:
    return next((line for line in lines if name and candidates(name, line.names)), None)


def _follows(line: Timeline, other: Timeline) -> bool:
    return line is not other and bool((line.wall > other.wall).mean() > 0.9)


def named_report_line(lines: list[Timeline], drawn: Timeline, options: ReadOptions) -> Timeline | None:
    others = [line for line in lines if line is not drawn]
    if chosen := _chosen(others, options.reported_column):
        return chosen
    for kind in (words.REPORTED, words.ANALYSED):
        if named := [line for line in others if line.is_called(kind)]:
            return max(named, key=lambda line: np.nanmedian(np.append(line.wall - drawn.wall, 0)))
    return None


def lab_report_line(lines: list[Timeline], drawn: Timeline, options: ReadOptions) -> Timeline | None:
    """In a lab file, any time that follows each draw shows that the result was not known before then."""
    if options.reported_column and not _chosen(lines, options.reported_column):
        names = listing(name for line in lines for name in line.names)
        raise UserError(f"no time column is named {options.reported_column!r}; choose from {names}")
    later = [line for line in lines if not line.is_called(words.RECEIVED, words.START) and _follows(line, drawn)]
    return named_report_line(lines, drawn, options) or (later[-1] if later else None)


def value_lines(lines: list[Timeline], values: list[int], options: ReadOptions) -> dict[int, Timeline]:
    """The timeline of each value column. A trend export puts a time column before each of them."""
    # The time option is shared by the tag and lab files of one command, so it binds only where it fits.
    if chosen := lines[0] if len(lines) == 1 else _chosen(lines, options.time_column):
        return dict.fromkeys(values, chosen)

    def purpose(line: Timeline) -> tuple[bool, bool]:
        # The mean over a period is known only at its end.
        is_other = line.is_called(words.REPORTED, words.ANALYSED, words.RECEIVED, words.START)
        return not (is_other or _chosen([line], options.reported_column)), line.is_called(words.DRAWN)

    def merit(line: Timeline) -> tuple[int, ...]:
        varies = bool(np.fmin.reduce(line.wall) < np.fmax.reduce(line.wall))  # A query's start does not.
        has_offset = not np.isnan(line.offsets).all()
        return *purpose(line), varies, line.has_clock, has_offset, -sum(_follows(line, other) for other in lines[:10])

    lines = sorted(lines, key=lambda line: line.place)
    ends = [line.place for line in lines[1:]] + [max(values) + 1]
    owned = [[at for at in values if line.place < at < end] for line, end in zip(lines, ends, strict=True)]
    are_pairs = len(lines) > 2 and all(len(own) == 1 for own in owned[:3])
    are_alike = len(set(map(purpose, lines))) == 1
    if (are_alike or are_pairs) and sum(map(bool, owned)) > 1 and min(values) > lines[0].place:
        return {at: line for line, own in zip(lines, owned, strict=True) for at in own}
    return dict.fromkeys(values, max(lines, key=merit))

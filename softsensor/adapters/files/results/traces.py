"""From files to traces, and from a trace to times and values. Tag files and lab files share all of this."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.ambiguity import AmbiguousFile, naming
from softsensor.adapters.files.cells.dates import date_order, reopen_swapped
from softsensor.adapters.files.cells.units import in_one_unit
from softsensor.adapters.files.cells.zones import utc_seconds
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.tables.labels import Rows
from softsensor.adapters.files.tables.layout import Trace, traces
from softsensor.adapters.files.tables.reader import TableReader
from softsensor.adapters.files.tables.table import Table
from softsensor.adapters.files.tables.timelines import Timeline
from softsensor.errors import UserError
from softsensor.numerics.types import Floats


def _order(table: Table, tables: list[Table], options: ReadOptions) -> str:
    """Tables with the same header come from one system, so one of them can show the order for the rest."""
    for stamps in table.times.values():
        reopen_swapped(stamps)
    try:
        return date_order(list(table.times.values()), options)
    except AmbiguousFile:
        alike = [other for other in tables if other.header.names == table.header.names]
        return date_order([stamps for other in alike for stamps in other.times.values()], options)


def _is_statistics(table: Table, own: list[Trace]) -> bool:
    """One row for each tag, with its mean, its extremes and the like."""
    is_headed_so = sum(name in words.STATISTIC for name in table.header.names) > 1 or table.sheet in words.SUMMARY
    return is_headed_so and _has_single_rows(own)


def _has_single_rows(own: list[Trace]) -> bool:
    return all(len(trace.column.codes[trace.rows]) == 1 for trace in own)


def _name_by_sheet(found: list[Trace]) -> None:
    """Sheets that follow each other in time continue a tag. Sheets that cover the same time are different things."""
    namesakes = defaultdict(list)
    for trace in found:
        namesakes[trace.name].append(trace)
    for group in (group for group in namesakes.values() if len({trace.table.sheet for trace in group}) > 1):
        walls = [trace.line.wall[trace.rows] for trace in group]
        spans = sorted(np.nanquantile(wall, [0.25, 0.75]).tolist() for wall in walls if not np.isnan(wall).all())
        if any(later[0] <= earlier[1] for earlier, later in pairwise(spans)):
            for trace in group:
                is_anonymous = not trace.name or trace.name in words.VALUE
                trace.name = trace.table.sheet if is_anonymous else f"{trace.name} ({trace.table.sheet})"
                trace.is_labelled = True


def _file_traces(orders: dict[Table, str], options: ReadOptions, summary: Summary) -> list[Trace]:
    by_table = {table: traces(table, order, options, summary) for table, order in orders.items()}
    has_history = not all(map(_has_single_rows, by_table.values()))
    found = []
    for table, own in by_table.items():
        if not own:
            summary.skip("in a table with no dated numbers", table.rows, table.sheet)
        elif has_history and _is_statistics(table, own):
            summary.skip("in a table of statistics", table.rows, table.sheet)
        else:
            found += own
        if orders[table]:
            summary.note(f"{table.path.name}: dates are read with the {orders[table]}")
    _name_by_sheet(found)
    return found


def read_traces(
    paths: Iterable[Path], options: ReadOptions, summary: Summary, growing: bool = False
) -> dict[Path, list[Trace]]:
    reader = TableReader(options, summary, growing)
    files, orders, found = {}, {}, {}
    for path in dict.fromkeys(map(Path, paths)):
        with naming(path):
            files[path] = reader.read(path)
    tables = [table for own in files.values() for table in own]
    for path, own in files.items():
        with naming(path):
            orders[path] = {table: _order(table, tables, options) for table in own}
    for path in files:
        with naming(path):
            found[path] = _file_traces(orders[path], options, summary)
            if files[path] and not found[path] and not growing:
                raise UserError("no column of numbers with dates was found; export the values with their times")
    return found


def seconds(line: Timeline, rows: Rows, options: ReadOptions, summary: Summary) -> Floats:
    return utc_seconds(line.wall[rows], line.offsets[rows], options.timezone, summary)


def report_seconds(trace: Trace, line: Timeline, drawn: Floats, options: ReadOptions, summary: Summary) -> Floats:
    """NaN where the file does not say."""
    summary.note(f"the report time is {' and '.join(map(repr, line.names))}")
    reported = seconds(line, trace.rows, options, summary)
    if line.has_clock or not (trace.line.has_clock or (reported == drawn).any()):
        return reported
    summary.note("a report with a date but no time of day counts from the end of that day")
    return reported + 86_400


def skip_untimed(line: Timeline, rows: Rows, untimed: int, options: ReadOptions, summary: Summary) -> None:
    unreadable = min(untimed, int(np.isnan(line.wall[rows]).sum()))
    summary.skip("no readable time", unreadable)
    summary.skip(f"the clocks in {options.timezone} jumped over this time; check the time zone", untimed - unreadable)


def values_and_unit(trace: Trace, summary: Summary) -> tuple[Floats, str]:
    """The values in one unit, with NaN for those of bad quality."""
    written = trace.column.values[trace.rows]
    values, unit = in_one_unit(written, trace.column.codes[trace.rows], trace.column.words, trace.unit)
    if values is not written and np.isnan(values).sum() > np.isnan(written).sum():
        summary.note(f"{trace.name}: a number with a remark or in another unit counts as no value")
    return (values if trace.bad is None else np.where(trace.bad[trace.rows], np.nan, values)), unit


def ask_if_collapsed(name: str, lost: int, rows: int, remedy: str, options: ReadOptions) -> None:
    """A few values that share a time are corrections. Many show that something which tells them apart is missing."""
    if lost > max(2, rows / 4) and not options.keep_last:
        cause = f"{lost:,} of the {rows:,} values of {name or 'the file'!r} have the same time as another that differs"
        question = f"{cause}. {remedy}. Or should only the last at each time be kept?"
        raise AmbiguousFile(question, "keep_last", [("Keep the last at each time", True)])

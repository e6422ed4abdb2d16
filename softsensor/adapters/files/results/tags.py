"""Merges the traces of a historian's exports into one series for each tag."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.ambiguity import naming
from softsensor.adapters.files.cells.numbers import BLANK
from softsensor.adapters.files.cells.units import scale
from softsensor.adapters.files.cells.zones import newest_first
from softsensor.adapters.files.columns import fold, listing
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.results import traces as shared
from softsensor.adapters.files.results.states import in_common_states, read_states
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.tables.layout import Trace
from softsensor.adapters.files.tables.timelines import named_report_line
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import exact_duration
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

_REMEDY = "If they are different tags, export the column that names them; if not, export the times in full"


def _reports(trace: Trace, times: Floats, options: ReadOptions, summary: Summary) -> Floats | None:
    """When each value became known, if the table says so for this tag."""

    def is_about(name: str, column: str) -> bool:
        return bool(column) and fold(name).startswith(f"{fold(column)} ")

    lines = []
    for line in trace.lines[:20]:
        # `Lin reported_at` is about Lin alone, and the time of the export is no report.
        owners = [one.name for one in trace.table.columns.values() if is_about(line.names[0], one.name)]
        is_chosen = fold(line.names[0]) == fold(options.reported_column)
        if trace.column.name in (owners or [trace.column.name]) and (is_chosen or not line.is_called(words.EXPORTED)):
            lines.append(line)
    report = named_report_line(lines, trace.line, options)
    if report is None or np.isnan(report.wall[trace.rows]).all():
        return None
    reported = shared.report_seconds(trace, report, times, options, summary)
    is_unstated = np.isnan(reported) & (trace.column.codes[trace.rows] != BLANK)
    if is_unstated.any():
        summary.note(f"a value with no report time counts from {exact_duration(options.turnaround)} after its own")
    return np.where(np.isnan(reported), times + options.turnaround, np.maximum(reported, times))


def _pieces(traces: list[Trace], options: ReadOptions, summary: Summary) -> Iterator[tuple[Trace, TagSeries, str]]:
    """The traces of one table, oldest row first, with their units. Those of a wide table share their times."""
    read, stated, used = (np.zeros(traces[0].table.rows, bool) for _ in range(3))
    # In a paired table every tag has a time column, and none of them is a report.
    may_have_reports = len(traces[0].lines) > 1 and len({trace.line for trace in traces}) == 1
    for _, group in groupby(traces, key=lambda trace: (trace.line, id(trace.rows))):
        sharing = list(group)
        times = shared.seconds(sharing[0].line, sharing[0].rows, options, summary)
        is_timed = ~np.isnan(times)
        step = -1 if newest_first(times) else 1
        for trace in sharing:
            numbers, unit = shared.values_and_unit(trace, summary)
            values, states = read_states(trace, numbers)
            is_written = trace.column.codes[trace.rows] != BLANK
            if trace.is_labelled and len(sharing) == 1:
                is_written[:] = True  # A long file has a row only where it has something to say, so a blank is bad.
            elif trace.bad is not None:
                is_written |= trace.bad[trace.rows]
            keep = is_written & is_timed
            read[trace.rows] = True
            stated[trace.rows] |= is_written
            used[trace.rows] |= keep
            if keep.any():
                kept = slice(None) if keep.all() else keep
                reported = _reports(trace, times, options, summary) if may_have_reports else None
                reported = None if reported is None else reported[kept][::step]
                piece = TagSeries(times[kept][::step], values[kept][::step], reported_at=reported, states=states)
                yield trace, piece, unit
    summary.rows_used += int(used.sum())
    summary.skip("no value", int((read & ~stated).sum()))
    lost = np.flatnonzero(stated & ~used)
    shared.skip_untimed(traces[0].line, lost, len(lost), options, summary)


def _rises(times: Floats) -> bool:
    return bool((times[1:] > times[:-1]).all())


def _overwritten(piece: TagSeries) -> int:
    """How many numbers differ from the next one at the same time. With report times, those are corrections."""
    if _rises(piece.times) or piece.reported_at is not None:
        return 0
    order = np.argsort(piece.times, kind="stable")
    return int(((np.diff(piece.times[order]) == 0) & (np.abs(np.diff(piece.values[order])) > 0)).sum())


def _merged(pieces: list[TagSeries], repeats: Counter[str]) -> TagSeries:
    """Of the values at one time, the one that was reported last stands, or else the last in the files."""
    values, states = [piece.values for piece in pieces], pieces[0].states
    if any(piece.states for piece in pieces):
        values, states = in_common_states([(piece.values, piece.states) for piece in pieces])
    if len(pieces) == 1 and _rises(pieces[0].times):
        return replace(pieces[0], values=values[0], states=states)
    times = np.concatenate([piece.times for piece in pieces])
    reported = np.concatenate([piece.times if piece.reported_at is None else piece.reported_at for piece in pieces])
    order = np.lexsort((reported, times))
    times, reported, merged = times[order], reported[order], np.concatenate(values)[order]
    again = np.flatnonzero(times[1:] == times[:-1])
    same = (merged[again] == merged[again + 1]) | (np.isnan(merged[again]) & np.isnan(merged[again + 1]))
    repeats["values that repeat an earlier one, and count once"] += int(same.sum())
    repeats["values that give way to a later one of the same tag and time"] += int((~same).sum())
    has_reports = any(piece.reported_at is not None for piece in pieces)
    reported_at = np.delete(reported, again) if has_reports else None
    return TagSeries(np.delete(times, again), np.delete(merged, again), reported_at=reported_at, states=states)


class _Tags:
    """Gathers each tag's pieces under one spelling of its name."""

    def __init__(self, options: ReadOptions, summary: Summary, several_files: bool) -> None:
        self._options, self._summary, self._several_files = options, summary, several_files
        self._spellings: dict[str, str] = {}
        self.pieces: dict[str, list[TagSeries]] = defaultdict(list)
        self.units: dict[str, str] = {}
        self.bad_words: Counter[str] = Counter()
        self.blank: dict[str, str] = {}

    def add_table(self, traces: list[Trace]) -> None:
        table = traces[0].table
        if not traces[0].is_labelled:
            blank = [column.name for column in table.columns.values() if column.name and not column.codes.any()]
            self.blank |= {name.casefold(): name for name in blank}
        for column in dict.fromkeys(trace.column for trace in traces if not trace.is_words):
            self.bad_words.update(column.word_counts)
        cases = Counter(trace.name.casefold() for trace in traces)
        # Exports of one tag each tend to call it `Value`, and to be named after it.
        is_one_of_a_set = self._several_files and sum(not trace.is_words for trace in traces) == 1
        for trace, piece, unit in _pieces(traces, self._options, self._summary):
            name = trace.name
            if not name or (name in words.VALUE and is_one_of_a_set):
                name = table.path.stem
            if cases[name.casefold()] < 2:
                name = self._spellings.setdefault(name.casefold(), name)
            # One rarely logged tag, which changes twice in a second, does not put a whole export in doubt.
            rows = max(len(piece.times), min(table.rows, 200))
            shared.ask_if_collapsed(name, _overwritten(piece), rows, _REMEDY, self._options)
            self.pieces[name].append(piece)
            if unit and scale(unit, self.units.setdefault(name, unit)) != 1:
                raise UserError(f"{name!r} is in {unit} here but in {self.units[name]} before; export it in one unit")


def merge_tags(
    paths: Iterable[Path], options: ReadOptions, summary: Summary
) -> tuple[dict[str, TagSeries], dict[str, str], list[str]]:
    """The series, their units, and the names that head a blank column and nothing else."""
    files = shared.read_traces(paths, options, summary)
    tags = _Tags(options, summary, several_files=len(files) > 1)
    for path in files:
        with naming(path):
            for _, group in groupby(files[path], key=lambda trace: trace.table):
                tags.add_table(list(group))
        files[path] = []  # This frees the memory.
    if not tags.pieces:
        reasons = "".join(f" ({reason}: {count:,})" for reason, count in summary.skipped.items())
        names = ", ".join(path.name for path in files)
        raise UserError(f"{names}: no rows of data{reasons}; export a period that has some")
    repeats: Counter[str] = Counter()
    series = {name: _merged(tags.pieces.pop(name), repeats) for name in list(tags.pieces)}
    for what, count in (+repeats).items():
        summary.note(f"{what}: {count:,}")
    if bad := sum(np.count_nonzero(np.isnan(tag.values)) for tag in series.values()):
        faults = [word[:40] for word, _ in tags.bad_words.most_common(5) if word not in words.ON]
        summary.note(f"cells with no value: {bad:,}, such as {listing(faults) or 'blank ones, or of bad quality'}")
    for name in [name for name, tag in series.items() if tag.states][:20]:
        summary.note(f"{name!r} holds words, not numbers: {listing(series[name].states, most=8)}")
    present = {name.casefold() for name in series}
    if blank := [name for key, name in tags.blank.items() if key not in present]:
        summary.note(f"columns that are blank throughout: {listing(blank)}")
    return series, tags.units, blank

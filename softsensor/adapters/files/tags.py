"""Merges the traces of a historian's exports into one series for each tag."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import BLANK
from softsensor.adapters.files.columns import listing
from softsensor.adapters.files.layout import Trace
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.traces import read_traces, same_unit, seconds, skip_untimed, values_and_unit
from softsensor.adapters.files.zones import newest_first
from softsensor.core.signals.readings import TagSeries
from softsensor.errors import UserError


def _pieces(traces: list[Trace], options: ReadOptions, summary: Summary) -> Iterator[tuple[Trace, TagSeries, str]]:
    """The traces of one table, oldest row first. Those of a wide table share their times."""
    rows = traces[0].table.rows
    read, stated, used = (np.zeros(rows, bool) for _ in range(3))
    for _, group in groupby(traces, key=lambda trace: (id(trace.line), id(trace.rows))):
        sharing = list(group)
        times = seconds(sharing[0].line, sharing[0].rows, options, summary)
        step = -1 if newest_first(times) else 1
        for trace in sharing:
            values, unit = values_and_unit(trace, summary)
            written = trace.column.codes[trace.rows] != BLANK
            # A long file has a row only where it has something to say, so there a blank is a bad value.
            written |= trace.is_labelled and len(sharing) == 1
            written |= False if trace.bad is None else trace.bad[trace.rows]
            keep = written & ~np.isnan(times)
            read[trace.rows] = True
            stated[trace.rows] |= written
            used[trace.rows] |= keep
            if keep.any():
                kept = slice(None) if keep.all() else keep
                yield trace, TagSeries(times[kept][::step], values[kept][::step]), unit
    summary.rows_used += int(used.sum())
    summary.skip("no value", int((read & ~stated).sum()))
    lost = np.flatnonzero(stated & ~used)
    skip_untimed(traces[0].line, lost, len(lost), options, summary)


def _is_several_tags(piece: TagSeries) -> bool:
    """Most times come up more than once, and their values are far apart but each close to one of the next time's."""
    if (piece.times[1:] > piece.times[:-1]).all():
        return False
    order = np.argsort(piece.times, kind="stable")
    values, again = piece.values[order], np.diff(piece.times[order]) == 0
    if again.mean() < 0.4 or (~again).sum() < 2:
        return False
    turn = max(2, round(len(values) / ((~again).sum() + 1)))
    within, between = np.abs(np.diff(values))[again], np.abs(values[turn:] - values[:-turn])
    return bool(np.nansum(within) / len(within) > 2 * np.nansum(between) / len(between))


def _merged(pieces: list[TagSeries], repeats: Counter[str]) -> TagSeries:
    """Of the values at one time, the last stands."""
    if len(pieces) == 1 and (pieces[0].times[1:] > pieces[0].times[:-1]).all():
        return pieces[0]
    times = np.concatenate([piece.times for piece in pieces])
    order = np.argsort(times, kind="stable")
    times, values = times[order], np.concatenate([piece.values for piece in pieces])[order]
    again = np.flatnonzero(times[1:] == times[:-1])
    same = (values[again] == values[again + 1]) | (np.isnan(values[again]) & np.isnan(values[again + 1]))
    repeats["repeat an earlier one, and count once"] += int(same.sum())
    repeats["differ from a later one of the same tag and time, which stands"] += int((~same).sum())
    return TagSeries(np.delete(times, again), np.delete(values, again))


def _blank_columns(trace: Trace) -> list[str]:
    """Of the trace's table, if its headers are the tags."""
    columns = () if trace.is_labelled else trace.table.columns.values()
    return [column.name for column in columns if column.name and not column.codes.any()]


def merge_tags(
    paths: Iterable[Path], options: ReadOptions, summary: Summary
) -> tuple[dict[str, TagSeries], dict[str, str], list[str]]:
    """The series, their units, and the names that head a blank column and nothing else."""
    files = read_traces(paths, options, summary)
    pieces: dict[str, list[TagSeries]] = defaultdict(list)
    units: dict[str, str] = {}
    spellings: dict[str, str] = {}
    bad_words: Counter[str] = Counter()
    headed: dict[str, str] = {}
    for path in list(files):
        for _, group in groupby(files[path], key=lambda trace: id(trace.table)):
            traces = list(group)
            headed |= {name.casefold(): name for name in _blank_columns(traces[0])}
            cases = Counter(trace.name.casefold() for trace in traces)
            for column in {id(trace.column): trace.column for trace in traces}.values():
                bad_words.update(column.word_counts())
            for trace, piece, unit in _pieces(traces, options, summary):
                # Exports of one tag each tend to call it `Value`, and to be named after it.
                anonymous = not trace.name or (trace.name in words.VALUE and len(files) > 1 and len(traces) == 1)
                name = path.stem if anonymous else trace.name
                name = name if cases[name.casefold()] > 1 else spellings.setdefault(name.casefold(), name)
                if _is_several_tags(piece):
                    raise UserError(
                        f"{path.name}: {name!r} has several unlike values at each time; "
                        "name the column that tells them apart with --tag-column, or export it too"
                    )
                pieces[name].append(piece)
                if unit and not same_unit(units.setdefault(name, unit), unit):
                    raise UserError(
                        f"{path.name}: {name!r} is in {unit} here but in {units[name]} before; export it in one unit"
                    )
        files[path] = []  # frees the memory
    if not pieces:
        reasons = "".join(f" ({count:,} rows: {reason})" for reason, count in summary.skipped.items())
        raise UserError(
            f"{', '.join(path.name for path in files)}: no rows of data{reasons}; export a period that has some"
        )
    repeats: Counter[str] = Counter()
    series = {name: _merged(pieces.pop(name), repeats) for name in list(pieces)}
    for what, count in (+repeats).items():
        summary.note(f"{count:,} values {what}")
    if bad := sum(int(np.isnan(tag.values).sum()) for tag in series.values()):
        examples = listing(word[:40] for word, _ in bad_words.most_common(5))
        summary.note(f"{bad:,} cells have no value: {examples or 'blank, or of bad quality'}")
    present = {name.casefold() for name in series}
    if blank := [name for key, name in headed.items() if key not in present]:
        summary.note(f"columns that are blank throughout: {listing(blank)}")
    return series, units, blank

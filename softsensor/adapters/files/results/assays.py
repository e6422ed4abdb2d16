"""Picks one result out of a lab's exports, with its draw time, report time and sample id."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.ambiguity import choice_of_names, naming
from softsensor.adapters.files.cells.units import scale
from softsensor.adapters.files.columns import candidates, fold, listing
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.results import traces as shared
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.tables.layout import Trace
from softsensor.adapters.files.tables.timelines import lab_report_line
from softsensor.core.records import LabResult
from softsensor.core.times import exact_duration, iso
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

_REMEDY = "If they are different samples, give each its own time, or add a column headed Sample ID"


def _choose(traces: list[Trace], column: str, hint: str) -> list[Trace]:
    names = list({fold(trace.name): trace.name for trace in traces}.values())
    matches = candidates(column or hint, names) if column or hint else []
    if not matches and not column:
        results = [name for name in names if name not in words.LIMIT]
        matches = [name for name in names if name in words.VALUE] or results or names
    elif not matches and len(names) == 1 and candidates(column, [traces[0].column.name]):
        matches = names
    if len(matches) != 1:
        cause = "there are several results" if matches else f"no result is named {column!r}"
        likeliest_first = sorted(matches or names, key=lambda name: fold(column or hint) not in fold(name))
        raise choice_of_names(f"{cause}. Which is the one to read?", "column", likeliest_first)
    return [trace for trace in traces if fold(trace.name) == fold(matches[0])]


def _sample_ids(trace: Trace, drawn: Floats) -> list[str]:
    for kind in (words.SAMPLE_ID, words.SAMPLE, words.BATCH):
        for column in (column for column in trace.table.columns.values() if column.name in kind):
            ids = [column.words[code] for code in column.codes[trace.rows].tolist()]
            if kind is words.BATCH:
                # A batch may have many samples, so it serves only to tell apart those of one time.
                at_time = defaultdict(set)
                for at, batch in zip(drawn.tolist(), ids, strict=True):
                    at_time[at].add(batch)
                return [batch if len(at_time[at]) > 1 else "" for at, batch in zip(drawn.tolist(), ids, strict=True)]
            # `Sample` may name the stream, the same in each row.
            if kind is words.SAMPLE_ID or len(set(ids)) > max(1, len(ids) / 2):
                return ids
    return [""] * len(drawn)


def _results(trace: Trace, values: Floats, options: ReadOptions, summary: Summary) -> Iterator[LabResult]:
    drawn = shared.seconds(trace.line, trace.rows, options, summary)
    limits.refuse_past(limits.LAB_RESULTS, len(drawn), "lab results")
    shared.skip_untimed(trace.line, trace.rows, int(np.isnan(drawn).sum()), options, summary)
    if not trace.line.has_clock:
        summary.note("the draws have no time of day, so they are taken to be at midnight")
    if len(trace.lines) > 1:
        summary.note(f"the draw time is {listing(trace.line.names)}")
    line = lab_report_line(trace.lines, trace.line, options)
    reported = shared.report_seconds(trace, line, drawn, options, summary) if line else np.full(len(drawn), np.nan)
    codes, written = trace.column.codes[trace.rows], trace.column.values[trace.rows]
    ids = _sample_ids(trace, drawn)
    for row in np.flatnonzero(~np.isnan(drawn)).tolist():
        result = LabResult(float(drawn[row]), float(values[row]), float(reported[row]), ids[row])
        word = trace.column.words[codes[row]]
        if word.startswith(words.BEYOND_LIMIT):
            summary.skip("a limit, not a measured value", example=word)
        elif math.isnan(written[row]):
            summary.skip("no result", example=word)
        elif math.isnan(result.value):
            summary.skip("marked as bad, or with a remark or another unit", example=iso(result.drawn_at))
        elif reported[row] < drawn[row]:
            summary.skip("reported before it was drawn", example=iso(result.drawn_at))
        elif math.isnan(reported[row]):
            delay = exact_duration(options.turnaround)
            summary.note(f"a result with no report time counts from {delay} after its draw")
            yield replace(result, reported_at=result.drawn_at + options.turnaround, report_is_assumed=True)
        else:
            yield result


def _standing(results: list[LabResult], summary: Summary) -> list[LabResult]:
    """Of the results for one draw time and sample id, the one that was reported last."""
    samples: dict[tuple[float, str], LabResult] = {}
    for result in sorted(results, key=lambda result: result.reported_at or 0):
        key = result.drawn_at, result.sample_id
        earlier = samples.get(key)
        if earlier and earlier.value == result.value:
            summary.skip("a repeat of another row")
            continue
        if earlier:
            summary.skip("corrected by a later result for the same draw", example=iso(result.drawn_at))
        samples[key] = result
    return [samples[key] for key in sorted(samples)]


def merge_assays(
    paths: Iterable[Path], options: ReadOptions, summary: Summary, column: str, hint: str, growing: bool
) -> tuple[list[LabResult], str, str]:
    """The results, their name in the files, and their unit."""
    results: list[LabResult] = []
    name = unit = ""
    for path, found in shared.read_traces(paths, options, summary, growing).items():
        traces = [trace for trace in found if not trace.is_words]
        with naming(path):
            if found and not traces and not growing:
                raise UserError("no column of numbers with dates was found; export the results with their times")
            chosen = _choose(traces, column, hint) if traces else []
            for trace in chosen:
                if trace.name:
                    summary.note(f"the result is {trace.name!r}")
                if trace.name and trace.name not in words.VALUE:
                    name = name or trace.name
                    if not column and fold(trace.name) != fold(name):
                        cause = f"its result is {trace.name!r} but another file's is {name!r}"
                        raise UserError(f"{cause}; leave one out, or head them alike if they are the same")
                values, own_unit = shared.values_and_unit(trace, summary)
                unit = unit or own_unit
                factor = scale(own_unit or unit, unit)
                if math.isnan(factor):
                    raise UserError(f"its results are in {own_unit}, but others are in {unit}; export them in one unit")
                own = list(_results(trace, values if factor == 1 else np.round(values * factor, 12), options, summary))
                # A later report time shows a correction. With the same one, nothing does.
                lost = len(set(own)) - len({replace(result, value=0) for result in own})
                shared.ask_if_collapsed(trace.name, lost, len(own), _REMEDY, options)
                results += own
        others = {id(trace.rows): trace for trace in traces if trace.is_labelled}
        for trace in chosen:
            others.pop(id(trace.rows), None)
        rows = sum(len(trace.column.codes[trace.rows]) for trace in others.values())
        summary.skip("another analysis or sampling point", rows)
    results = _standing(results, summary)
    summary.rows_used = len(results)
    return results, name, unit

"""Picks one result out of a lab's exports, with its draw time, report time and sample id."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from softsensor.adapters.files import limits
from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.ambiguity import choice_of_names
from softsensor.adapters.files.columns import candidates, fold, listing
from softsensor.adapters.files.layout import Trace
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.sources import naming
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.timelines import report_line
from softsensor.adapters.files.traces import read_traces, seconds, skip_untimed, values_and_unit
from softsensor.core.records import LabResult
from softsensor.core.times import exact_duration, iso
from softsensor.errors import UserError
from softsensor.numerics.types import Floats


def _choose(traces: list[Trace], column: str, hint: str, summary: Summary) -> list[Trace]:
    names = list({fold(trace.name): trace.name for trace in traces}.values())
    matches = candidates(column or hint, names) if column or hint else []
    if not matches and not column:
        results = [name for name in names if name not in words.LIMIT]
        matches = [name for name in names if name in words.VALUE] or results or names
    elif not matches and len(names) == 1 and candidates(column, [traces[0].column.name]):
        matches = names
    if len(matches) != 1:
        cause = f"no result is named {column!r}" if not matches else "there are several results"
        raise choice_of_names(f"{cause}. Which is the one to read?", "column", matches or names)
    if matches[0]:
        summary.note(f"the result is {matches[0]!r}")
    return [trace for trace in traces if fold(trace.name) == fold(matches[0])]


def _report_times(trace: Trace, drawn: Floats, options: ReadOptions, summary: Summary) -> Floats:
    """NaN where the file does not say."""
    line = report_line(trace.lines, trace.line, options, summary)
    if line is None:
        return np.full(len(drawn), np.nan)
    reported = seconds(line, trace.rows, options, summary)
    if line.has_clock or not (trace.line.has_clock or (reported == drawn).any()):
        return reported
    summary.note("a report with a date but no time of day counts from the end of that day")
    return reported + 86_400


def _sample_ids(trace: Trace) -> list[str]:
    for kind in (words.SAMPLE_ID, words.SAMPLE):
        for column in trace.table.columns.values():
            codes = column.codes[trace.rows]
            # `Sample` may name the stream, the same in each row.
            if column.name in kind and (kind is words.SAMPLE_ID or len(np.unique(codes)) > max(1, len(codes) / 2)):
                spelt = column.words
                return [spelt[code] for code in codes.tolist()]
    return [""] * len(trace.column.codes[trace.rows])


def _results(trace: Trace, options: ReadOptions, summary: Summary) -> Iterator[LabResult]:
    drawn = seconds(trace.line, trace.rows, options, summary)
    limits.refuse_past(limits.LAB_RESULTS, len(drawn), "lab results")
    skip_untimed(trace.line, trace.rows, int(np.isnan(drawn).sum()), options, summary)
    if not trace.line.has_clock:
        summary.note("the draws have no time of day, so they are taken to be at midnight")
    if len(trace.lines) > 1:
        summary.note(f"the draw time is {listing(trace.line.names)}")
    spelt, values = trace.column.words, values_and_unit(trace, summary)[0]
    reported = _report_times(trace, drawn, options, summary)
    codes, written = trace.column.codes[trace.rows], trace.column.values[trace.rows]
    ids = _sample_ids(trace)
    for row in np.flatnonzero(~np.isnan(drawn)).tolist():
        drawn_at, reported_at, value, word = (
            float(drawn[row]),
            float(reported[row]),
            float(values[row]),
            spelt[codes[row]],
        )
        if word.startswith(("<", ">", "≤", "≥", "＜", "＞")):
            summary.skip("a limit, not a measured value", example=word)
        elif math.isnan(written[row]):
            summary.skip("no result", example=word)
        elif math.isnan(value):
            summary.skip("marked as bad, or with a remark or another unit", example=iso(drawn_at))
        elif reported_at < drawn_at:
            summary.skip("reported before it was drawn", example=iso(drawn_at))
        else:
            if math.isnan(reported_at):
                summary.note(
                    f"a result with no report time counts from {exact_duration(options.turnaround)} after its draw"
                )
                reported_at = drawn_at + options.turnaround
            yield LabResult(drawn_at, value, reported_at, ids[row])


def merge_assays(
    paths: Iterable[Path], options: ReadOptions, summary: Summary, column: str, hint: str, growing: bool
) -> tuple[list[LabResult], str, str]:
    results: list[LabResult] = []
    names: list[str] = []
    unit = ""
    for path, traces in read_traces(paths, options, summary, growing).items():
        with naming(path):
            chosen = _choose(traces, column, hint, summary) if traces else []
            names += [trace.name for trace in chosen[:1] if trace.name and trace.name not in words.VALUE]
            if not column and len(set(map(fold, names))) > 1:
                raise UserError(
                    f"its result is {names[-1]!r} but another file's is {names[0]!r}; "
                    "leave one out, or head them alike if they are the same"
                )
            for trace in chosen:
                unit = unit or values_and_unit(trace, summary)[1]
            results += [result for trace in chosen for result in _results(trace, options, summary)]
        labelled = {id(trace.rows): len(trace.column.codes[trace.rows]) for trace in traces if trace.is_labelled}
        others = labelled.keys() - {id(trace.rows) for trace in chosen}
        summary.skip("another analysis or sampling point", sum(labelled[rows] for rows in others))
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
    summary.rows_used = len(samples)
    return [samples[key] for key in sorted(samples)], names[0] if names else "", unit

"""Reads tag history and lab results with InfluxQL, which every version of InfluxDB answers. The calls block."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from softsensor.adapters.influx.client import InfluxClient, PeriodTooLongError
from softsensor.adapters.influx.settings import InfluxAssays, InfluxSettings
from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import iso
from softsensor.errors import UserError

PAGE = 50_000
MAX_POINTS = 20_000_000  # of one field
_SHORTEST_PART = 60 * 10**9  # nanoseconds; one of InfluxDB 3's files covers at least a minute
_TIME_RANGE = 9e9  # seconds either side of 1970, which is about what InfluxDB's 64-bit nanoseconds can hold


@dataclass(frozen=True)
class _Selection:
    """One field's points from `first` to `last`, in nanoseconds."""

    bucket: str
    measurement: str
    field: str
    tags: Mapping[str, str]
    first: int
    last: int

    @property
    def name(self) -> str:
        return f"{self.measurement}.{self.field}"

    @property
    def statement(self) -> str:
        conditions = [f"{_quoted(key)}::tag = " + _quoted(value, "'") for key, value in self.tags.items()]
        conditions += [f"time >= {self.first}", f"time <= {self.last}"]
        return f"SELECT {_quoted(self.field)} FROM {_quoted(self.measurement)} WHERE {' AND '.join(conditions)}"


def read_series(
    settings: InfluxSettings,
    measurement: str,
    fields: Sequence[str],
    tags: Mapping[str, str],
    start: float,
    end: float,
    bucket: str = "",
) -> dict[str, TagSeries]:
    """Each field's points from `start` to `end`. Text that is not a number reads as NaN."""
    found = {}
    with InfluxClient(settings) as client:
        for field in fields:
            selection = _Selection(bucket, measurement, field, tags, _nanoseconds(start), _nanoseconds(end))
            _refuse_mixture(client, selection)
            found[field] = _read(client, selection)
            # A misspelt name is not an error to InfluxDB.
            if not len(found[field].times):
                raise UserError(
                    f"InfluxDB has no point of {selection.name} from {iso(start)} to {iso(end)}; check the period,"
                    " the bucket, and the spelling and letter case of the measurement, field and tags"
                )
    return found


def read_assays(settings: InfluxSettings, lab: InfluxAssays, now: float) -> list[LabResult]:
    """Every numeric result drawn within `look_back`, those of earlier polls included."""
    first = _nanoseconds(now - lab.look_back)
    with InfluxClient(settings) as client:
        series = _read(client, _Selection(lab.bucket, lab.measurement, lab.field, lab.tags, first, _nanoseconds(now)))
    results = zip(series.times.tolist(), series.values.tolist(), strict=True)
    return [LabResult(drawn_at, value) for drawn_at, value in results if np.isfinite(value)]


def _quoted(text: str, quote: str = '"') -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, f"\\{quote}").replace("\n", "\\n") + quote


def _nanoseconds(at: float) -> int:
    return round(min(max(at, -_TIME_RANGE), _TIME_RANGE) * 1000) * 1_000_000


def _query_in_parts(
    client: InfluxClient, selection: _Selection, clauses: str
) -> Iterator[tuple[_Selection, list[dict[str, Any]]]]:
    """Each part of the period with its series, oldest first. A period that the server finds too long is halved."""
    try:
        series = client.query(f"{selection.statement} {clauses}", selection.bucket)
    except PeriodTooLongError:
        if selection.last - selection.first <= _SHORTEST_PART:
            raise
        middle = (selection.first + selection.last) // 2
        yield from _query_in_parts(client, replace(selection, last=middle), clauses)
        yield from _query_in_parts(client, replace(selection, first=middle + 1), clauses)
    else:
        yield selection, series


def _refuse_mixture(client: InfluxClient, selection: _Selection) -> None:
    """Series that follow one another are one tag, renamed. Series that run side by side are different instruments."""
    ends: dict[frozenset[tuple[str, str]], list[int]] = {}
    for order in ("ASC", "DESC"):
        for _, answer in _query_in_parts(client, selection, f"GROUP BY * ORDER BY time {order} LIMIT 1"):
            for series in answer:
                ends.setdefault(frozenset(series.get("tags", {}).items()), []).append(series["values"][0][0])
    for earlier, later in pairwise(sorted(ends, key=lambda tags: min(ends[tags]))):
        if min(ends[later]) <= max(ends[earlier]):
            choices = " or ".join(f"{key}={value}" for key, value in sorted(earlier ^ later))
            raise UserError(
                f"{selection.name} holds several series side by side; choose one by its tag, such as {choices}"
            )


def _pages(client: InfluxClient, selection: _Selection) -> Iterator[list[Any]]:
    """Rows of time and value, oldest first. The points of one time are all on the same page."""
    clauses = f"ORDER BY time ASC LIMIT {PAGE}"
    for part, series in _query_in_parts(client, selection, clauses):
        while series:
            rows = series[0]["values"]
            last_time = rows[-1][0]
            if rows[0][0] == last_time:
                yield rows
                break
            # The page may hold only some of the points of its last time, so the next one starts there.
            yield [row for row in rows if row[0] < last_time]
            series = client.query(f"{replace(part, first=last_time).statement} {clauses}", part.bucket)


def _read(client: InfluxClient, selection: _Selection) -> TagSeries:
    times = [np.empty(0, np.int64)]
    values = [np.empty(0)]
    count = 0
    for rows in _pages(client, selection):
        count += len(rows)
        if count > MAX_POINTS:
            raise UserError(f"{selection.name} has over {MAX_POINTS:,} points in that period; load a shorter one")
        times.append(np.array([row[0] for row in rows], np.int64))
        values.append(np.array([_number(row[1]) for row in rows]))
    nanoseconds = np.concatenate(times)
    numbers = np.concatenate(values)
    clashes = np.flatnonzero((np.diff(nanoseconds) == 0) & (np.abs(np.diff(numbers)) > 0))
    if len(clashes):
        when = iso(nanoseconds[clashes[0]] / 1e9)
        raise UserError(f"{selection.name} has two values at {when}; add a tag that tells them apart")
    milliseconds = nanoseconds // 1_000_000
    is_last_of_its_millisecond = np.append(np.diff(milliseconds) > 0, True)[: len(milliseconds)]
    return TagSeries(milliseconds[is_last_of_its_millisecond] / 1000, numbers[is_last_of_its_millisecond])


def _number(value: str | float | None) -> float:
    try:
        number = float("nan" if value is None else value)
    except ValueError:
        return np.nan
    return number if abs(number) < np.inf else np.nan

"""Reads tag history and lab results with InfluxQL, which every version of InfluxDB answers. The calls block."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from softsensor.adapters.influx.client import InfluxClient
from softsensor.adapters.influx.settings import InfluxAssays, InfluxSettings
from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import iso
from softsensor.errors import UserError

PAGE = 50_000
MAX_POINTS = 20_000_000  # of one field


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
            select, where = _selection(measurement, field, tags, start, end), f"{measurement}.{field}"
            _refuse_mixture(client, select, bucket, where)
            found[field] = _read(client, select, bucket, where)
            # A misspelt name is not an error to InfluxDB.
            if not len(found[field].times):
                raise UserError(
                    f"InfluxDB has no point of {where} from {iso(start)} to {iso(end)}; check the period, the bucket,"
                    " and the spelling and letter case of the measurement, field and tags"
                )
    return found


def read_assays(settings: InfluxSettings, lab: InfluxAssays, now: float) -> list[LabResult]:
    """Every numeric result drawn within `look_back`, those of earlier polls included."""
    select = _selection(lab.measurement, lab.field, lab.tags, now - lab.look_back, now)
    with InfluxClient(settings) as client:
        series = _read(client, select, lab.bucket, f"{lab.measurement}.{lab.field}")
    results = zip(series.times.tolist(), series.values.tolist(), strict=True)
    return [LabResult(drawn_at, value) for drawn_at, value in results if np.isfinite(value)]


def _quoted(text: str, quote: str = '"') -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, f"\\{quote}").replace("\n", "\\n") + quote


def _selection(measurement: str, field: str, tags: Mapping[str, str], start: float, end: float) -> str:
    first, last = (round(min(max(at, -9e9), 9e9) * 1000) * 1_000_000 for at in (start, end))
    conditions = [f"{_quoted(key)}::tag = " + _quoted(value, "'") for key, value in tags.items()]
    conditions += [f"time >= {first}", f"time <= {last}"]
    return f"SELECT {_quoted(field)} FROM {_quoted(measurement)} WHERE {' AND '.join(conditions)}"


def _refuse_mixture(client: InfluxClient, select: str, bucket: str, where: str) -> None:
    """Series that follow one another are one tag, renamed. Series that run side by side are different instruments."""
    spans: dict[frozenset[tuple[str, str]], list[int]] = {}
    for order in ("ASC", "DESC"):
        for series in client.query(f"{select} GROUP BY * ORDER BY time {order} LIMIT 1", bucket):
            spans.setdefault(frozenset(series.get("tags", {}).items()), []).append(series["values"][0][0])
    for one, other in pairwise(sorted(spans, key=spans.__getitem__)):
        if spans[other][0] <= spans[one][-1]:
            choices = " or ".join(f"{key}={value}" for key, value in sorted(one ^ other))
            raise UserError(f"{where} holds several series side by side; choose one by its tag, such as {choices}")


def _read(client: InfluxClient, select: str, bucket: str, where: str) -> TagSeries:
    stamps, values, resume, count = [np.empty(0, np.int64)], [np.empty(0)], "", 0
    # A page repeats the last time of the one before, which may have held only some of the points at that time.
    while series := client.query(f"{select}{resume} ORDER BY time ASC LIMIT {PAGE}", bucket):
        rows = series[0]["values"]
        stamps.append(np.array([row[0] for row in rows], np.int64))
        values.append(np.array([_number(row[1]) for row in rows]))
        if (count := count + len(rows) - bool(resume)) > MAX_POINTS:
            raise UserError(f"{where} has over {MAX_POINTS:,} points in that period; load a shorter one")
        if rows[0][0] >= rows[-1][0]:
            break
        resume = f" AND time >= {rows[-1][0]}"
    nanoseconds, numbers = np.concatenate(stamps), np.concatenate(values)
    clashes = np.flatnonzero((np.diff(nanoseconds) == 0) & (np.abs(np.diff(numbers)) > 0))
    if len(clashes):
        raise UserError(
            f"{where} has two values at {iso(nanoseconds[clashes[0]] / 1e9)}; add a tag that tells them apart"
        )
    milliseconds = nanoseconds // 1_000_000
    last_of_each = np.diff(milliseconds, append=np.iinfo(np.int64).max // 2) > 0
    return TagSeries(milliseconds[last_of_each] / 1000, numbers[last_of_each])


def _number(value: str | float | None) -> float:
    try:
        number = float("nan" if value is None else value)
    except ValueError:
        return np.nan
    return number if abs(number) < np.inf else np.nan

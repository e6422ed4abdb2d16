"""The two ways in. They import the parsers late, so that a daemon that reads no file does not carry pandas."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.core.readings import TagSeries
from softsensor.core.records import LabResult


@dataclass(frozen=True)
class TagFiles:
    series: dict[str, TagSeries]
    units: dict[str, str]  # of the tags whose files state one
    summary: Summary


@dataclass(frozen=True)
class AssayFiles:
    results: list[LabResult]  # by draw time; each has a report time
    summary: Summary


def _seconds(column):
    import pandas as pd

    return pd.to_datetime(column, utc=True, format="ISO8601").dt.as_unit("ms").astype("int64").to_numpy() / 1000


def read_tags(paths: Iterable[Path], options: ReadOptions) -> TagFiles:
    import pandas as pd

    table = pd.concat([pd.read_csv(path) for path in paths])
    times = _seconds(table.iloc[:, 0])
    series = {name: TagSeries(times, table[name].to_numpy(float)) for name in table.columns[1:]}
    return TagFiles(series, {}, Summary(len(table)))


def read_assays(paths: Iterable[Path], options: ReadOptions, column: str = "", hint: str = "") -> AssayFiles:
    import pandas as pd

    table = pd.concat([pd.read_csv(path) for path in paths])
    rows = zip(_seconds(table.sampled_at).tolist(), table.value.tolist(), _seconds(table.reported_at).tolist())
    return AssayFiles([LabResult(*row) for row in rows], Summary(len(table)))

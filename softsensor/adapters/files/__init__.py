"""Historian and lab exports in, CSV out."""

from softsensor.adapters.files.ambiguity import AmbiguousFile
from softsensor.adapters.files.columns import match_columns
from softsensor.adapters.files.options import DEFAULT_TURNAROUND, ReadOptions
from softsensor.adapters.files.reading import (
    AssayFiles,
    Series,
    TagFiles,
    read_assays,
    read_assays_apart,
    read_series,
    read_tags,
)
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.watch import WatchFolder
from softsensor.adapters.files.writing import write_csv, write_rows

__all__ = [
    "DEFAULT_TURNAROUND",
    "AmbiguousFile",
    "AssayFiles",
    "ReadOptions",
    "Series",
    "Summary",
    "TagFiles",
    "WatchFolder",
    "match_columns",
    "read_assays",
    "read_assays_apart",
    "read_series",
    "read_tags",
    "write_csv",
    "write_rows",
]

"""The ways in. They import the parsers late, so that a daemon that reads no file does not carry them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.numerics.types import Floats


@dataclass(frozen=True)
class TagFiles:
    series: dict[str, TagSeries]
    units: dict[str, str]  # of the tags whose files state one
    blank: list[str]  # columns with a name and no entry
    summary: Summary

    @property
    def columns(self) -> dict[str, TagSeries]:
        """The blank ones too: to a sensor that names one, it is an input that has failed."""
        return self.series | dict.fromkeys(self.blank, TagSeries(np.empty(0), np.empty(0)))


@dataclass(frozen=True)
class AssayFiles:
    results: list[LabResult]  # by draw time; each has a report time
    summary: Summary
    column: str = ""  # the result's name in the files; empty if they call it only `value`


@dataclass(frozen=True)
class Series:
    values: Floats  # oldest first; NaN for a cell with no number
    labels: list[str]  # each value's time as it is written; empty if the file has none
    name: str


def read_tags(paths: Iterable[Path], options: ReadOptions) -> TagFiles:
    from softsensor.adapters.files.tags import merge_tags

    summary = Summary()
    return TagFiles(*merge_tags(paths, options, summary), summary)


def read_assays(
    paths: Iterable[Path], options: ReadOptions, column: str = "", hint: str = "", *, growing: bool = False
) -> AssayFiles:
    """`column` must name a result if there are several; `hint` is used only if it does.

    A file that may be `growing` can be empty so far, and its last line counts only once it has a line end.
    """
    from softsensor.adapters.files.assays import merge_assays

    summary = Summary()
    results, name = merge_assays(paths, options, summary, column, hint, growing)
    return AssayFiles(results, summary, name)


def read_series(path: Path, options: ReadOptions, column: str = "") -> Series:
    from softsensor.adapters.files.series import one_series

    return Series(*one_series(path, options, column or options.value_column))

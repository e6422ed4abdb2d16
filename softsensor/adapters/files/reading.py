"""The ways in. They import the parsers late, so that a daemon that reads no file does not carry them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from softsensor.adapters.files import limits
from softsensor.adapters.files.ambiguity import naming
from softsensor.adapters.files.child import Child
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.summary import Summary
from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

_READER = Child()


@dataclass(frozen=True)
class TagFiles:
    series: dict[str, TagSeries]  # the tags of numbers
    units: dict[str, str]  # of the tags whose files state one
    blank: list[str]  # columns with a name and no entry
    summary: Summary
    worded: dict[str, TagSeries] = field(default_factory=dict)  # the tags of words, each with its `states`

    @property
    def columns(self) -> dict[str, TagSeries]:
        """All of them. To a sensor that names a blank one, it is an input that has failed."""
        return self.series | self.worded | dict.fromkeys(self.blank, TagSeries(np.empty(0), np.empty(0)))


@dataclass(frozen=True)
class AssayFiles:
    results: list[LabResult]  # by draw time; each has a report time
    summary: Summary
    column: str = ""  # the result's name in the files; empty if they call it only `value`
    unit: str = ""  # empty if the files state none


@dataclass(frozen=True)
class Series:
    values: Floats  # oldest first; NaN for a cell with no number
    labels: list[str]  # each value's time as it is written; empty if the file has none
    name: str


def read_tags(paths: Iterable[Path], options: ReadOptions) -> TagFiles:
    from softsensor.adapters.files.results.tags import merge_tags

    summary = Summary()
    tags, units, blank = merge_tags(paths, options, summary)
    series = {name: tag for name, tag in tags.items() if not tag.states}
    worded = {name: tag for name, tag in tags.items() if tag.states}
    return TagFiles(series, units, blank, summary, worded)


def read_assays(
    paths: Iterable[Path], options: ReadOptions, column: str = "", hint: str = "", *, growing: bool = False
) -> AssayFiles:
    """Each file must have the result `column`, if that is given. Otherwise `hint` may choose among several.

    A file that may be `growing` can be empty so far, and its last line counts only once it has a line end.
    """
    from softsensor.adapters.files.results.assays import merge_assays

    summary = Summary()
    results, name, unit = merge_assays(paths, options, summary, column, hint, growing)
    return AssayFiles(results, summary, name, unit)


def read_assays_apart(
    paths: Iterable[Path], options: ReadOptions, column: str = "", sensor: str = "", *, growing: bool = False
) -> AssayFiles:
    """As `read_assays`, in a child process, so that the caller survives any file and loads no parser. It blocks."""
    paths = [path.absolute() for path in paths]
    read = partial(_read_in_child, paths, options, column, sensor, growing)
    try:
        return _READER.call(read, limits.DAEMON_MEGABYTES, limits.DAEMON_SECONDS)
    except UserError as error:
        if any(path.name in str(error) for path in paths):
            raise
        raise UserError(f"{', '.join(path.name for path in paths)}: {error}") from None


def _read_in_child(paths: list[Path], options: ReadOptions, column: str, sensor: str, growing: bool) -> AssayFiles:
    found = read_assays(paths, options, column, sensor, growing=growing)
    limits.refuse_past(limits.DAEMON_RESULTS, len(found.results), "lab results in a file for the daemon")
    return found


def read_series(path: Path, options: ReadOptions, column: str = "") -> Series:
    from softsensor.adapters.files.results.series import one_series

    with naming(path):
        return Series(*one_series(path, options, column or options.value_column))

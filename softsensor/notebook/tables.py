"""Data frames in and out."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from softsensor.adapters.files import AmbiguousFile
from softsensor.adapters.prediction_file import COLUMNS, as_columns
from softsensor.adapters.store.samples.series import Predictions
from softsensor.core.records import Prediction
from softsensor.errors import UserError

File = str | PathLike[str]
Time = str | datetime
Table = pd.DataFrame | File | Sequence[File]


@contextmanager
def as_files(table: Table, name: str) -> Iterator[list[Path]]:
    """A frame goes through a file, so that it is read by the same rules as the command reads an export."""
    try:
        with TemporaryDirectory(prefix="softsensor-") as folder:
            yield _paths(table, Path(folder), name)
    except AmbiguousFile as error:
        setting = "assay_column" if error.setting == "column" else error.setting
        choices = " or ".join(f"{setting}={value!r}" for _, value in error.choices[:10])
        raise UserError(f"{error} Pass {choices}") from None


def _paths(table: Table, folder: Path, name: str) -> list[Path]:
    if isinstance(table, pd.DataFrame):
        path = folder / f"{name}.csv"
        _with_time_column(table, name).to_csv(path, index=False, float_format=_unmistakable)
        return [path]
    files = [table] if isinstance(table, str | PathLike) else table
    if not isinstance(files, Sequence) or not all(isinstance(file, str | PathLike) for file in files):
        raise UserError(f"{name} is a {type(table).__name__}; give a pandas data frame, a path, or a list of paths")
    return [Path(file) for file in files]


def _with_time_column(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    if frame.index.name is None and pd.api.types.is_numeric_dtype(frame.index):
        return frame
    if frame.index.name in frame.columns:
        return frame
    return frame.reset_index(names=frame.index.name or ("sampled_at" if name == "assays" else "time"))


def _unmistakable(number: Any) -> str:
    """With every digit. The exponent keeps the reader from taking 1.234 for thousands."""
    text = repr(float(number))
    return f"{text}e0" if text[-4:-3] == "." and "e" not in text else text


def as_times(seconds: Iterable[float]) -> pd.DatetimeIndex:
    milliseconds = np.round(np.fromiter(seconds, float) * 1000).astype(np.int64)
    return pd.DatetimeIndex(milliseconds.astype("datetime64[ms]"), tz="UTC")


def as_seconds(time: Time, zone: ZoneInfo) -> float:
    """A time with no zone is plant time."""
    try:
        stamp = pd.Timestamp(time)
        return (stamp if stamp.tzinfo else stamp.tz_localize(zone)).timestamp()
    except (ValueError, TypeError) as error:
        raise UserError(f'{time!r} is not a time ({error}); write one such as "2027-01-31 14:30"') from None


def published_frame(predictions: Sequence[Prediction]) -> pd.DataFrame:
    """The columns of `export predictions`, indexed by time."""
    batch = Predictions.of_each(predictions)
    frame = pd.DataFrame(dict(zip(COLUMNS, as_columns(batch, origin=""), strict=True)))
    return (
        frame.drop(columns=["time", "origin"])
        .astype({"ok_for_control": bool})
        .set_index(as_times(batch.times).rename("time"))
    )

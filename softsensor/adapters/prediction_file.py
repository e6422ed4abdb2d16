"""Published values as CSV, as both `export predictions` and `backtest --published` write them."""

from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np

from softsensor.adapters.files import write_rows
from softsensor.adapters.store.samples.blocks import ADVICE, ESTIMATE
from softsensor.adapters.store.samples.series import STATUSES, Predictions
from softsensor.core.records import Prediction

# New columns go last, for programs that read them by their place.
COLUMNS = ("time", *ESTIMATE, "ok_for_control", "status", "reason", "model_version", "origin", *ADVICE)


class PredictionFile:
    """It takes a batch at a time, so that memory does not grow with the period."""

    def __init__(self, file: TextIO, origin: str) -> None:
        self._file = file
        self._origin = origin
        write_rows(file, [COLUMNS])

    def write(self, batch: Predictions) -> None:
        write_rows(self._file, zip(*as_columns(batch, self._origin), strict=True))

    def write_each(self, predictions: Sequence[Prediction]) -> None:
        self.write(Predictions.of_each(predictions))


def as_columns(batch: Predictions, origin: str) -> list[list[Any]]:
    """In the order of COLUMNS."""
    stamps = np.round(batch.times * 1000).astype(np.int64).astype("datetime64[ms]")
    return [
        np.datetime_as_string(stamps, timezone="UTC").tolist(),
        *(getattr(batch, name).tolist() for name in ESTIMATE),
        batch.ok_for_control.astype(int).tolist(),
        [STATUSES[code].value for code in batch.status.tolist()],
        batch.reason,
        batch.model_version.tolist(),
        [origin] * len(batch),
        *(getattr(batch, name).tolist() for name in ADVICE),
    ]

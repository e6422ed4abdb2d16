"""Published values as CSV, as both `export predictions` and `backtest --published` write them."""

from collections.abc import Sequence
from typing import TextIO

import numpy as np

from softsensor.adapters.files import write_rows
from softsensor.adapters.store.samples.blocks import NUMBERS
from softsensor.adapters.store.samples.series import STATUSES, Predictions
from softsensor.core.records import Prediction


class PredictionFile:
    """It takes a batch at a time, so that memory does not grow with the period."""

    def __init__(self, file: TextIO, origin: str) -> None:
        self._file = file
        self._origin = origin
        write_rows(file, [("time", *NUMBERS, "ok_for_control", "status", "reason", "model_version", "origin")])

    def write(self, batch: Predictions) -> None:
        stamps = np.round(batch.times * 1000).astype(np.int64).astype("datetime64[ms]")
        rows = zip(
            np.datetime_as_string(stamps, timezone="UTC").tolist(),
            *(getattr(batch, name).tolist() for name in NUMBERS),
            batch.ok_for_control.astype(int).tolist(),
            [STATUSES[code].value for code in batch.status.tolist()],
            batch.reason,
            batch.model_version.tolist(),
            [self._origin] * len(batch),
            strict=True,
        )
        write_rows(self._file, rows)

    def write_each(self, predictions: Sequence[Prediction]) -> None:
        self.write(Predictions.of_each(predictions))

"""A sensor's predictions and assays as CSV."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from softsensor.adapters.files import write_csv
from softsensor.adapters.store.samples.blocks import NUMBERS
from softsensor.adapters.store.samples.series import STATUSES
from softsensor.adapters.store.store import Store
from softsensor.core.records import AssayOutcome
from softsensor.core.times import iso

_PREDICTION_COLUMNS = ("time", *NUMBERS, "ok_for_control", "status", "reason", "model_version", "origin")
_ASSAY_COLUMNS = ("sampled_at", "reported_at", "value", "sample_id", "state", "reason", "decision", "source", "origin")
_RETRACTED = AssayOutcome("retracted")


def write_predictions(file: TextIO, store: Store, sensor: str, start: float, end: float) -> None:
    """A block at a time, so that memory does not grow with the period."""

    def rows() -> Iterator[tuple[object, ...]]:
        for block in store.samples.prediction_blocks(sensor, start, end):
            stamps = np.round(block.times * 1000).astype(np.int64).astype("datetime64[ms]")
            yield from zip(
                np.datetime_as_string(stamps, timezone="UTC").tolist(),
                *(getattr(block, name).tolist() for name in NUMBERS),
                block.ok_for_control.astype(int).tolist(),
                [STATUSES[code].value for code in block.status.tolist()],
                block.reason,
                block.model_version.tolist(),
                [_origin(store)] * len(block),
                strict=True,
            )

    write_csv(file, _PREDICTION_COLUMNS, rows())


def write_assays(file: TextIO, store: Store, sensor: str, start: float, end: float) -> None:
    """The latest revision of each. An import skips the rows whose state is `retracted`."""
    outcomes, rows = store.records.outcomes(sensor), []
    for assay in store.records.assays(sensor, start, end, include_retired=True):
        outcome = _RETRACTED if assay.decision == "retracted" else outcomes.get(assay.id)
        judged = (outcome.state, outcome.reason) if outcome else ("", "")
        result = iso(assay.drawn_at), iso(assay.reported_at), assay.value, assay.sample_id
        rows.append((*result, *judged, assay.decision, assay.source, _origin(store)))
    write_csv(file, _ASSAY_COLUMNS, rows)


def is_assay_export(path: Path) -> bool:
    header = ",".join(_ASSAY_COLUMNS).encode()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(header)) == header


def _origin(store: Store) -> str:
    return "simulated" if store.simulated else "plant"

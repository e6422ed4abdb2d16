"""A sensor's predictions and assays as CSV."""

from pathlib import Path
from typing import TextIO

from softsensor.adapters.files import write_csv
from softsensor.adapters.prediction_file import PredictionFile
from softsensor.adapters.store.store import Store
from softsensor.core.records import AssayOutcome
from softsensor.core.times import iso

_ASSAY_COLUMNS = ("sampled_at", "reported_at", "value", "sample_id", "state", "reason", "decision", "source", "origin")
_RETRACTED = AssayOutcome("retracted")


def write_predictions(file: TextIO, store: Store, sensor: str, start: float, end: float) -> None:
    out = PredictionFile(file, _origin(store))
    for block in store.samples.prediction_blocks(sensor, start, end):
        out.write(block)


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

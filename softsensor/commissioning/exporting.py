"""A sensor's predictions and assays as CSV, and its trained model."""

from functools import partial
from pathlib import Path
from typing import TextIO

from softsensor.adapters.files import write_csv
from softsensor.adapters.prediction_file import PredictionFile
from softsensor.adapters.schedule import next_retune
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.adapters.store.store import Store, check
from softsensor.config import Config
from softsensor.core.engine import Engine
from softsensor.core.lifecycle.portable import PortableSensor
from softsensor.core.records import AssayOutcome
from softsensor.core.times import iso
from softsensor.errors import UserError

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


def open_existing(config: Config) -> Store:
    if not check(config.state_dir):
        raise UserError(f"{config.state_dir} holds no store; check state_dir, or run or import first")
    return Store(config.state_dir, config.store, simulated=None)


def stored_sensor(config: Config, sensor: str) -> PortableSensor:
    settings = config.sensors[sensor]
    with open_existing(config) as store:
        # With no time given, the state is that of the last sample.
        state = SensorRepository(store, sensor, settings).engine_state(now=0.0)
        engine = Engine(settings, state, partial(next_retune, settings, config.zone))
        return engine.portable(sensor, config.timezone, store.simulated)

"""The file that holds one trained sensor. It is JSON, made of the store's own formats, and holds no code."""

import base64
import json
import os
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter

from softsensor.adapters.store.formats.model_record import dump_model, load_model
from softsensor.adapters.store.formats.plant_event import dump_event, load_event
from softsensor.adapters.store.formats.versions import Format
from softsensor.adapters.store.formats.watch import dump_watch, load_watch
from softsensor.core.lifecycle.portable import PortableSensor
from softsensor.core.records import Assay, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.lab import LabSeries
from softsensor.errors import UserError
from softsensor.model import WINDOW_STEPS

# Enough for 700 assays of 200 inputs.
MAX_BYTES = 64_000_000
_MOST_ASSAYS = 10_000
_KIND = "softsensor sensor"
_FORMAT = 1
_ADDRESS = dict.fromkeys(("node", "server"), True)
_MADE_BY = "`softsensor model export`, or a sensor's `save` in Python"


class _Result1(Format):
    id: int
    drawn_at: FiniteFloat
    reported_at: FiniteFloat
    value: FiniteFloat
    sample_id: str
    decision: Literal["none", "corrected", "forced", "retracted"]


class _Assay1(_Result1):
    inputs: tuple[str, ...]
    step: float = Field(gt=0)
    cells: str  # the window, row by row, as little-endian doubles in base64


class _File1(Format):
    kind: str
    format: Literal[1]
    name: str
    timezone: str
    simulated: bool
    settings: dict[str, Any]  # a sensor's table of the config file
    model: str  # this and the next two have formats of their own
    plant_events: list[str]
    watch: str
    assays: list[_Assay1] = Field(min_length=1, max_length=_MOST_ASSAYS)
    lab_inputs: dict[str, list[_Result1]] = Field(default_factory=dict)


def write_sensor(path: Path, sensor: PortableSensor) -> None:
    """All or nothing, so that a file that was there is not lost to a full disk."""
    unfinished = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        unfinished.write_text(dump_sensor(sensor), encoding="utf-8")
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def read_sensor(path: Path) -> PortableSensor:
    with path.open("rb") as file:
        return load_sensor(file.read(MAX_BYTES + 1), path.name)


def _of_the_site() -> dict[str, Any]:
    """Node ids and servers belong to the site, and stay there."""
    of_each = {"__all__": _ADDRESS}
    return {"inputs": of_each, "tags": of_each, "grade": _ADDRESS, "analyser": {**_ADDRESS, "valid": _ADDRESS}}


def dump_sensor(sensor: PortableSensor) -> str:
    # The core's own type is dumped, so a config's sources of lab results are left out too.
    as_the_core_has_them = TypeAdapter(SensorSettings)
    settings = as_the_core_has_them.dump_python(
        sensor.settings, mode="json", exclude=_of_the_site(), exclude_defaults=True
    )
    return _File1(
        kind=_KIND,
        format=1,
        name=sensor.name,
        timezone=sensor.timezone,
        simulated=sensor.simulated,
        settings=settings,
        model=dump_model(sensor.model),
        plant_events=[dump_event(event) for event in sensor.plant_events],
        watch=dump_watch(sensor.watch),
        assays=[_stored_assay(assay, window) for assay, window in sensor.paired],
        lab_inputs={
            name: list(map(_stored_result, series.assays.values())) for name, series in sensor.lab_inputs.items()
        },
    ).dump()


def load_sensor(content: bytes, name: str) -> PortableSensor:
    """Raises UserError, with the file's `name`, if it is anything but a whole sensor file."""
    document = _document(content, name)
    try:
        stored = _File1.model_validate(document)
        return PortableSensor(
            name=stored.name,
            timezone=ZoneInfo(stored.timezone).key,
            simulated=stored.simulated,
            settings=SensorSettings.model_validate(stored.settings),
            model=load_model(stored.model),
            paired=[_paired(assay) for assay in stored.assays],
            plant_events=[load_event(event) for event in stored.plant_events],
            watch=load_watch(stored.watch),
            lab_inputs={name: LabSeries(map(_result, results)) for name, results in stored.lab_inputs.items()},
        )
    except (ValueError, LookupError, OSError):
        raise UserError(f"{name} is damaged, or from a newer release; export it again, or upgrade softsensor") from None


def _document(content: bytes, name: str) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise UserError(f"{name} is over {MAX_BYTES // 10**6} MB; lower max_assays, or use fewer inputs")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise UserError(f"{name} is not a sensor file, or is cut short; make one with {_MADE_BY}")
    if document.get("format") != _FORMAT:
        raise UserError(f"{name} was written by a newer release; upgrade softsensor")
    return document


def _stored_result(assay: Assay) -> _Result1:
    return _Result1(
        id=assay.id,
        drawn_at=assay.drawn_at,
        reported_at=assay.reported_at,
        value=assay.value,
        sample_id=assay.sample_id,
        decision=assay.decision,
    )


def _stored_assay(assay: Assay, window: Window) -> _Assay1:
    return _Assay1(
        **dict(_stored_result(assay)),
        inputs=window.inputs,
        step=window.step,
        cells=base64.b64encode(window.cells.astype("<f8").tobytes()).decode(),
    )


def _paired(stored: _Assay1) -> tuple[Assay, Window]:
    cells = np.frombuffer(base64.b64decode(stored.cells), "<f8").reshape(WINDOW_STEPS + 1, len(stored.inputs))
    return _result(stored), Window(stored.inputs, stored.step, cells)


def _result(stored: _Result1) -> Assay:
    result = stored.drawn_at, stored.reported_at, stored.value
    return Assay(stored.id, *result, "import", stored.sample_id, stored.decision)

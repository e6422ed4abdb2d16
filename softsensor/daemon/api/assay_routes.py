"""Assays, lab files and noted draws."""

import asyncio
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi import Path as InPath

from softsensor.adapters.files import AssayFiles, ReadOptions, read_assays
from softsensor.core.assays.intake import SAME_SAMPLE_SPAN
from softsensor.core.records import Assay, LabResult
from softsensor.core.times import iso
from softsensor.daemon.api import schemas, views
from softsensor.daemon.api.access import Lab, Operator, Sensor, TheDaemon, plant_time
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import UserError

router = APIRouter(prefix="/sensors/{sensor}", tags=["assays"])
Id = Annotated[int, InPath(ge=1, lt=2**63)]
_FILE_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}
_DRAW_WAITS_FOR = 7 * 86400.0


async def _shown(runner: SensorRunner, assays: list[Assay]) -> list[schemas.AssayView]:
    return [views.assay_view(row) for row in await asyncio.to_thread(runner.repository.published.at_draws, assays)]


@router.get("/assays")
async def list_assays(
    daemon: TheDaemon,
    runner: Sensor,
    start: schemas.TypedTime | None = None,
    end: schemas.TypedTime | None = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 500,
) -> list[schemas.AssayView]:
    """The last `limit` drawn in the period, oldest first."""
    span = plant_time(daemon, start) if start else 0, plant_time(daemon, end) if end else float("inf")
    assays = await asyncio.to_thread(runner.repository.lab.assays, *span, include_retired=True)
    return await _shown(runner, assays[-limit:])


@router.post("/assays")
async def add_assay(daemon: TheDaemon, caller: Lab, runner: Sensor, body: schemas.NewAssay) -> schemas.AssayView:
    """It is on disk, and the model is corrected, when this answers. Sending it twice is safe. Role: lab."""
    if body.drawn_at:
        drawn_at = plant_time(daemon, body.drawn_at)
    else:
        noted = {draw["sample_id"]: draw["drawn_at"] for draw in await asyncio.to_thread(runner.repository.lab.draws)}
        if not body.sample_id or body.sample_id not in noted:
            raise UserError("the draw time is missing; give the time when the sample was taken, or a noted sample id")
        drawn_at = noted[body.sample_id]
    result = LabResult(drawn_at, body.value, sample_id=body.sample_id)
    assay = await actions.add_assay(runner, result, runner.entry(caller.name, why=body.why))
    return (await _shown(runner, [assay]))[0]


@router.post("/assays/{assay_id}/correct")
async def correct_assay(
    daemon: TheDaemon, caller: Lab, runner: Sensor, assay_id: Id, body: schemas.Correction
) -> schemas.AssayView:
    """Role: lab."""
    if body.value is None and not body.drawn_at:
        raise UserError("there is nothing to correct; give a value or a draw time")
    drawn_at = plant_time(daemon, body.drawn_at) if body.drawn_at else None
    by = runner.entry(caller.name, why=body.why)
    return (
        await _shown(runner, [await actions.revise_assay(runner, assay_id, "corrected", by, body.value, drawn_at)])
    )[0]


@router.post("/assays/{assay_id}/retract")
async def retract_assay(
    caller: Lab, runner: Sensor, assay_id: Id, body: schemas.Action = schemas.NO_REASON
) -> schemas.AssayView:
    """Role: lab."""
    assay = await actions.revise_assay(runner, assay_id, "retracted", runner.entry(caller.name, why=body.why))
    return (await _shown(runner, [assay]))[0]


@router.post("/assays/{assay_id}/force")
async def force_assay(
    caller: Operator, runner: Sensor, assay_id: Id, body: schemas.Action = schemas.NO_REASON
) -> schemas.AssayView:
    """Takes an assay that was held back, left out or retracted. Role: operator."""
    assay = await actions.revise_assay(runner, assay_id, "forced", runner.entry(caller.name, why=body.why))
    return (await _shown(runner, [assay]))[0]


@router.post("/assay-files", openapi_extra=_FILE_BODY)
async def upload_assays(
    request: Request,
    daemon: TheDaemon,
    caller: Lab,
    runner: Sensor,
    name: Annotated[str, Query(max_length=200, pattern=r"^[^/\x00-\x1f]*[^/.\x00-\x1f]$")] = "upload.csv",
) -> schemas.UploadView:
    """The body is a lab file. It is read with the sensor's `lab_files` settings. Role: lab."""
    options = daemon.config.lab_options(runner.name)
    read = await asyncio.to_thread(_read_upload, await request.body(), name, options, runner)
    receipts = await actions.take_results(
        runner, read.results, "import", runner.entry(caller.name, "upload assays", name)
    )
    kinds = Counter(receipt.kind for receipt in receipts)
    return schemas.UploadView(
        summary=str(read.summary),
        new=kinds["new"],
        corrected=kinds["corrected"],
        unchanged=kinds["unchanged"],
        refused=[f"{iso(r.result.drawn_at)}: {r.reason}" for r in receipts if r.kind == "refused"][:100],
    )


def _read_upload(content: bytes, name: str, options: ReadOptions, runner: SensorRunner) -> AssayFiles:
    with TemporaryDirectory() as folder:
        path = Path(folder, name[-60:])
        path.write_bytes(content)
        try:
            return read_assays([path], options, runner.settings.lab_files.column, runner.name)
        except UserError as error:
            raise UserError(str(error).replace(f"{folder}/", "")) from None


@router.get("/draws")
async def waiting_draws(runner: Sensor) -> list[schemas.DrawView]:
    """Samples noted in the last week that have no result yet, oldest first."""
    since = runner.clock.now() - _DRAW_WAITS_FOR
    draws = await asyncio.to_thread(runner.repository.lab.draws)
    assays = await asyncio.to_thread(runner.repository.lab.assays, since - SAME_SAMPLE_SPAN)
    answered = {assay.drawn_at for assay in assays}
    return [schemas.DrawView(**d) for d in draws if d["drawn_at"] >= since and d["drawn_at"] not in answered]


@router.post("/draws")
async def note_draw(caller: Lab, runner: Sensor, body: schemas.NewDraw = schemas.UNNAMED_DRAW) -> schemas.DrawView:
    """A sample is being taken now. Its result is later paired with the tags of this moment. Role: lab."""
    drawn_at = await actions.note_draw(runner, body.sample_id, runner.entry(caller.name, why=body.why))
    return schemas.DrawView(drawn_at=drawn_at, sample_id=body.sample_id, who=caller.name)

"""Uploads, and the undoing or accepting of any lab file."""

import asyncio
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from softsensor.adapters.files import AmbiguousFile, AssayFiles, ReadOptions, read_assays_apart
from softsensor.adapters.store.lab.batches import LabFile
from softsensor.core.assays.claims import BatchState
from softsensor.daemon.api import lab_views
from softsensor.daemon.api.access import Analysis, Caller, Lab, Sensor, TheDaemon
from softsensor.daemon.api.retries import RetrySafeRoute
from softsensor.daemon.api.schemas import bodies, fields
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import UserError

router = APIRouter(prefix="/sensors/{sensor}", tags=["lab files"], route_class=RetrySafeRoute)
FILE_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}
# File systems allow a name 255 bytes, and a character can take four.
_LONGEST_NAME = 60


class Answers(BaseModel):
    """Answers to the reader's questions, each named as in `ReadOptions`. They outrank the config."""

    day_first: bool | None = None
    year_first: bool | None = None
    decimal_comma: bool | None = None
    keep_last: bool | None = None
    encoding: fields.Name | None = None
    sheet: fields.Name | None = None
    time_column: fields.Name | None = None
    reported_column: fields.Name | None = None


class Upload(Answers):
    name: fields.Name = "upload.csv"
    column: fields.Name | None = Field(None, description="The result to read, if the file has several")
    preview: bool = Field(False, description="Show what would change, and store nothing")
    seen: fields.Name | None = Field(None, description="From the preview. Refuses the file if the changes now differ")
    accept: bool = Field(False, description="Take the file although it looks like another analysis")
    why: fields.Reason = ""


@router.post("/assay-files", openapi_extra=FILE_BODY, response_model=lab_views.UploadView)
async def upload_assays(
    request: Request,
    daemon: TheDaemon,
    caller: Lab,
    runner: Sensor,
    analysis: Analysis,
    upload: Annotated[Upload, Query()],
) -> lab_views.UploadView | JSONResponse:
    """The body is a lab file. It is read with the sensor's `lab_files` settings. Role: lab."""
    answers = upload.model_dump(include=set(Answers.model_fields), exclude_none=True)
    options = replace(daemon.config.lab_options(runner.name, analysis), **answers)
    expected = runner.settings.lab_column(analysis)
    column = expected if upload.column is None else upload.column
    try:
        found = await asyncio.to_thread(_read, await request.body(), upload.name, options, column, runner.name)
    except AmbiguousFile as error:
        question = lab_views.question_view(error)
        if upload.preview:
            return lab_views.UploadView(question=question)
        refusal = f"{error} Send the file again with {error.setting} set to one of the choices"
        return JSONResponse({"error": refusal, "question": question.model_dump()}, 422)
    file = LabFile("upload", upload.name, found.results, found.column, expected)
    by = runner.entry(caller.name, why=upload.why)
    if upload.preview:
        return lab_views.upload_view(
            found, await asyncio.to_thread(runner.repository.record(analysis).files.preview, file, by)
        )
    intake = await actions.change_record(
        runner, lambda lab: lab.files.take(file, by, upload.accept, upload.seen), analysis
    )
    return lab_views.upload_view(found, intake)


def _read(content: bytes, name: str, options: ReadOptions, column: str, sensor: str) -> AssayFiles:
    if "/" in name or not name.strip("."):
        raise UserError(f"{name!r} is not a file's name; give the name without its folder")
    with TemporaryDirectory() as folder:
        path = Path(folder, name[-_LONGEST_NAME:])
        path.write_bytes(content)
        try:
            return read_assays_apart([path], options, column, sensor)
        except AmbiguousFile:
            raise
        except UserError as error:
            raise UserError(str(error).replace(f"{folder}/", "")) from None


@router.get("/batches")
async def list_batches(
    runner: Sensor, analysis: Analysis, limit: Annotated[int, Query(ge=1, le=5000)] = 50
) -> list[lab_views.BatchView]:
    """Uploads, imports and files from the watch folder, newest first. Those that are held are always listed."""
    batches = await asyncio.to_thread(runner.repository.record(analysis).files.latest, limit)
    return [lab_views.BatchView.model_validate(batch) for batch in batches]


@router.post("/batches/{batch_id}/undo")
async def undo_batch(
    caller: Lab, runner: Sensor, analysis: Analysis, batch_id: fields.Id, body: bodies.BatchDecision = bodies.UNSEEN
) -> lab_views.BatchChangeView:
    """The assays are then as if the file had never come. Role: lab."""
    return await _set_state(caller, runner, analysis, batch_id, "undone", body)


@router.post("/batches/{batch_id}/accept")
async def accept_batch(
    caller: Lab, runner: Sensor, analysis: Analysis, batch_id: fields.Id, body: bodies.BatchDecision = bodies.UNSEEN
) -> lab_views.BatchChangeView:
    """Takes a file that is held or undone. Role: lab."""
    return await _set_state(caller, runner, analysis, batch_id, "taken", body)


async def _set_state(
    caller: Caller, runner: SensorRunner, analysis: str, batch_id: int, state: BatchState, body: bodies.BatchDecision
) -> lab_views.BatchChangeView:
    if body.preview:
        intake = await asyncio.to_thread(runner.repository.record(analysis).files.preview_state, batch_id, state)
    else:
        by = runner.entry(caller.name, why=body.why)
        intake = await actions.change_record(
            runner, lambda lab: lab.files.set_state(batch_id, state, by, body.seen), analysis
        )
        await actions.note_held_files(runner, analysis)
    return lab_views.batch_change_view(intake)

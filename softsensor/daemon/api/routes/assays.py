"""Assays, and the noted samples that wait for one."""

import asyncio
from math import inf
from typing import Annotated

from fastapi import APIRouter, Query

from softsensor.adapters.store.lab.by_hand import HandIntake
from softsensor.adapters.store.sensor.lab_record import LabRecord
from softsensor.core.assays.claims import Decision
from softsensor.core.records import AuditEntry, LabResult
from softsensor.core.typed_times import parse_draw_time
from softsensor.daemon.api import lab_views
from softsensor.daemon.api.access import Analysis, Lab, Operator, Sensor, TheDaemon, plant_time
from softsensor.daemon.api.retries import RetrySafeRoute
from softsensor.daemon.api.schemas import bodies, fields
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import UserError

router = APIRouter(prefix="/sensors/{sensor}", tags=["assays"], route_class=RetrySafeRoute)


@router.get("/assays")
async def list_assays(
    daemon: TheDaemon,
    runner: Sensor,
    analysis: Analysis,
    start: fields.TypedTime | None = None,
    end: fields.TypedTime | None = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 500,
) -> list[lab_views.AssayView]:
    """The last `limit` drawn in the period, oldest first."""
    first = plant_time(daemon, start) if start else -inf
    last = plant_time(daemon, end) if end else inf
    assays = await asyncio.to_thread(runner.repository.record(analysis).assays, first, last, include_retired=True)
    return await asyncio.to_thread(
        lab_views.assay_views, runner.repository, [assay.id for assay in assays[-limit:]], analysis
    )


@router.get("/assays/{assay_id}")
async def assay_history(runner: Sensor, analysis: Analysis, assay_id: fields.Id) -> lab_views.AssayHistoryView:
    """With all that the lab and people have said about its sample."""
    return await asyncio.to_thread(lab_views.history_view, runner.repository, assay_id, analysis)


@router.post("/assays")
async def add_assay(caller: Lab, runner: Sensor, analysis: Analysis, body: bodies.NewAssay) -> lab_views.EntryView:
    """It is on disk, and the model is corrected, when this answers. Sending it twice is safe. Role: lab."""
    if body.draw is not None and body.drawn_at:
        raise UserError("a noted sample has its draw time already; give either that sample or a draw time")
    by = runner.entry(caller.name, why=body.why)
    typed_time = parse_draw_time(body.drawn_at, runner.zone, by.at) if body.drawn_at else None

    def enter(lab: LabRecord) -> HandIntake:
        if body.draw is not None:
            return lab.by_hand.fill_in(body.draw, body.value, body.sample_id, by)
        drawn_at = typed_time or lab.noted.by_sample_id(body.sample_id, by.at).drawn_at
        return lab.by_hand.enter(LabResult(drawn_at, body.value, sample_id=body.sample_id), by)

    intake = await actions.change_record(runner, enter, analysis)
    return lab_views.EntryView(**dict(await _view(runner, analysis, intake.assay.id)), entry=intake.entry)


@router.post("/assays/{assay_id}/correct")
async def correct_assay(
    caller: Lab, runner: Sensor, analysis: Analysis, assay_id: fields.Id, body: bodies.Correction
) -> lab_views.AssayView:
    """A time of day keeps the assay's date. A retracted assay stays retracted. Role: lab."""
    if body.value is None and not body.drawn_at:
        raise UserError("there is nothing to correct; give a value or a draw time")
    drawn_at = await corrected_time(runner, analysis, assay_id, body.drawn_at) if body.drawn_at else None
    by = runner.entry(caller.name, why=body.why)
    return await _decide(runner, analysis, assay_id, "corrected", by, body.revision, body.value, drawn_at)


@router.post("/assays/{assay_id}/retract")
async def retract_assay(
    caller: Lab,
    runner: Sensor,
    analysis: Analysis,
    assay_id: fields.Id,
    body: bodies.AssayDecision = bodies.ANY_REVISION,
) -> lab_views.AssayView:
    """Role: lab."""
    return await _decide(
        runner, analysis, assay_id, "retracted", runner.entry(caller.name, why=body.why), body.revision
    )


@router.post("/assays/{assay_id}/force")
async def force_assay(
    caller: Operator,
    runner: Sensor,
    analysis: Analysis,
    assay_id: fields.Id,
    body: bodies.AssayDecision = bodies.ANY_REVISION,
) -> lab_views.AssayView:
    """Takes an assay that was held back, left out or retracted. Role: operator."""
    return await _decide(runner, analysis, assay_id, "forced", runner.entry(caller.name, why=body.why), body.revision)


@router.get("/draws")
async def waiting_draws(runner: Sensor, analysis: Analysis) -> list[lab_views.DrawView]:
    """Samples noted in the last week that have no result yet, oldest first."""
    waiting = await asyncio.to_thread(runner.repository.record(analysis).noted.waiting, runner.clock.now())
    return [lab_views.DrawView.model_validate(noted) for noted in waiting]


@router.post("/draws")
async def note_draw(
    caller: Lab, runner: Sensor, analysis: Analysis, body: bodies.NewDraw = bodies.UNNAMED_DRAW
) -> lab_views.DrawView:
    """A sample is being taken now. Its result is later paired with the tags of this moment. Role: lab."""
    by = runner.entry(caller.name, why=body.why)
    return lab_views.DrawView.model_validate(
        await asyncio.to_thread(runner.repository.record(analysis).noted.note, body.sample_id, by)
    )


@router.post("/draws/{draw_id}/drop")
async def drop_draw(
    caller: Lab, runner: Sensor, analysis: Analysis, draw_id: fields.Id, body: bodies.Action = bodies.NO_REASON
) -> lab_views.DrawView:
    """For a noted sample that will have no result. Role: lab."""
    by = runner.entry(caller.name, why=body.why)
    return lab_views.DrawView.model_validate(
        await asyncio.to_thread(runner.repository.record(analysis).noted.drop, draw_id, by)
    )


async def corrected_time(runner: SensorRunner, analysis: str, assay_id: int, text: str) -> float:
    revisions = await asyncio.to_thread(runner.repository.record(analysis).revisions, assay_id)
    return parse_draw_time(text, runner.zone, runner.clock.now(), correcting=revisions[-1].assay.drawn_at)


async def _decide(
    runner: SensorRunner,
    analysis: str,
    assay_id: int,
    decision: Decision,
    by: AuditEntry,
    seen_revision: int | None,
    value: float | None = None,
    drawn_at: float | None = None,
) -> lab_views.AssayView:
    assay = await actions.revise_assay(runner, assay_id, decision, by, value, drawn_at, seen_revision, analysis)
    return await _view(runner, analysis, assay.id)


async def _view(runner: SensorRunner, analysis: str, assay_id: int) -> lab_views.AssayView:
    [view] = await asyncio.to_thread(lab_views.assay_views, runner.repository, [assay_id], analysis)
    return view

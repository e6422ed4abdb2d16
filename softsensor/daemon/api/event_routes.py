"""Plant events: maintenance, instrument changes, excluded periods and cleaning."""

import asyncio

from fastapi import APIRouter

from softsensor.core.records import PlantEvent
from softsensor.daemon.api import schemas
from softsensor.daemon.api.access import Operator, Sensor, TheDaemon, plant_time
from softsensor.daemon.api.assay_routes import Id
from softsensor.daemon.sensor import actions

router = APIRouter(prefix="/sensors/{sensor}/events", tags=["events"])


@router.get("")
async def list_events(runner: Sensor) -> list[schemas.EventView]:
    events = await asyncio.to_thread(runner.repository.plant_events)
    return [schemas.EventView.model_validate(event) for event in events]


@router.post("")
async def add_event(daemon: TheDaemon, caller: Operator, runner: Sensor, body: schemas.NewEvent) -> schemas.EventView:
    """It may be back-dated: the model is refitted as if it had been known. Role: operator."""
    start, end = plant_time(daemon, body.start), plant_time(daemon, body.end) if body.end else None
    event = PlantEvent(0, body.kind, start, end, body.input, body.gain, body.offset, note=body.why)
    return schemas.EventView.model_validate(
        await actions.add_event(runner, event, runner.entry(caller.name, why=body.why))
    )


@router.post("/{event_id}/end")
async def end_event(
    daemon: TheDaemon, caller: Operator, runner: Sensor, event_id: Id, body: schemas.EventEnd = schemas.ENDS_NOW
) -> schemas.EventView:
    """Role: operator."""
    end, by = plant_time(daemon, body.end), runner.entry(caller.name, why=body.why)
    return schemas.EventView.model_validate(await actions.close_event(runner, event_id, end, by))


@router.post("/{event_id}/cancel")
async def cancel_event(
    caller: Operator, runner: Sensor, event_id: Id, body: schemas.Action = schemas.NO_REASON
) -> schemas.EventView:
    """As if it had never been declared. Role: operator."""
    by = runner.entry(caller.name, why=body.why)
    return schemas.EventView.model_validate(await actions.close_event(runner, event_id, None, by))

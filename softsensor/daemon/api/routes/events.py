"""Plant events: maintenance, instrument changes, excluded periods and cleaning."""

import asyncio

from fastapi import APIRouter

from softsensor.core.records import PlantEvent
from softsensor.core.typed_times import moves_with_the_clock, parse_event_end, parse_event_start
from softsensor.daemon.api import views
from softsensor.daemon.api.access import Operator, Sensor
from softsensor.daemon.api.retries import RetrySafeRoute
from softsensor.daemon.api.schemas import answers, bodies, fields
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner

router = APIRouter(prefix="/sensors/{sensor}/events", tags=["events"], route_class=RetrySafeRoute)


@router.get("")
async def list_events(runner: Sensor) -> list[answers.EventView]:
    return [views.event_view(event) for event in await asyncio.to_thread(runner.repository.plant_events)]


@router.post("")
async def add_event(caller: Operator, runner: Sensor, body: bodies.NewEvent) -> answers.EventView:
    """It may be back-dated: the model is refitted as if it had been known. Role: operator."""
    by = runner.entry(caller.name, why=body.why)
    start = parse_event_start(body.start, runner.zone, by.at, body.kind)
    end = parse_event_end(body.end, runner.zone, by.at, start, is_declared=False) if body.end else None
    event = PlantEvent(0, body.kind, start, end, body.input, body.gain, body.offset, note=body.why)
    times_move = moves_with_the_clock(body.start), moves_with_the_clock(body.end or "")
    return views.event_view(await actions.add_event(runner, event, by, *times_move))


@router.post("/{event_id}/end")
async def end_event(
    caller: Operator, runner: Sensor, event_id: fields.Id, body: bodies.EventEnd = bodies.ENDS_NOW
) -> answers.EventView:
    """Role: operator."""
    end = await ending_time(runner, event_id, body.end)
    by = runner.entry(caller.name, why=body.why)
    return views.event_view(await actions.close_event(runner, event_id, end, by, body.revision))


@router.post("/{event_id}/cancel")
async def cancel_event(
    caller: Operator, runner: Sensor, event_id: fields.Id, body: bodies.EventDecision = bodies.AS_IT_IS
) -> answers.EventView:
    """As if it had never been declared. Role: operator."""
    by = runner.entry(caller.name, why=body.why)
    return views.event_view(await actions.close_event(runner, event_id, None, by, body.revision))


async def ending_time(runner: SensorRunner, event_id: int, text: str) -> float:
    event = await actions.find_event(runner, event_id)
    return parse_event_end(text, runner.zone, runner.clock.now(), event.start, is_declared=True)

"""What people can do to a sensor. Each action is stored with its audit entry before it takes effect."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from softsensor.adapters.store.sensor.lab_record import describe
from softsensor.core import events
from softsensor.core.assays.intake import Receipt, check_result
from softsensor.core.lifecycle.registry import ModelDecision
from softsensor.core.records import Assay, AuditEntry, LabResult, PlantEvent
from softsensor.core.signals.plant_events import check_event
from softsensor.core.times import iso
from softsensor.daemon import threads
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import NotFoundError, UserError

MAX_EVENTS = 10_000
_VERBS = {"corrected": "correct", "forced": "force", "retracted": "retract"}


async def take_results(
    runner: SensorRunner, results: Sequence[LabResult], source: str, by: AuditEntry
) -> list[Receipt]:
    async with runner.lock:
        receipts = await threads.ASSAYS.run(runner.repository.lab.take, results, source, by)
        await runner.assays_changed([receipt.changed for receipt in receipts if receipt.changed])
    return receipts


async def add_assay(runner: SensorRunner, result: LabResult, by: AuditEntry) -> Assay:
    [receipt] = await take_results(runner, [result], "hand", by)
    if receipt.assay is None:
        raise UserError(receipt.reason)
    return receipt.assay


async def revise_assay(
    runner: SensorRunner,
    assay_id: int,
    decision: Literal["corrected", "forced", "retracted"],
    by: AuditEntry,
    value: float | None = None,
    drawn_at: float | None = None,
) -> Assay:
    async with runner.lock:
        lab = runner.repository.lab
        old = await asyncio.to_thread(lab.assay, assay_id)
        drawn_at = old.drawn_at if drawn_at is None else drawn_at
        assay = replace(old, decision=decision, value=old.value if value is None else value, drawn_at=drawn_at)
        assay = replace(assay, reported_at=max(old.reported_at, drawn_at))
        detail = describe(assay)
        if decision == "corrected":
            check_result(LabResult(drawn_at, assay.value), runner.settings, by.at)
            detail += f"; it was {old.value:g}, drawn {iso(old.drawn_at)}"
        if drawn_at != old.drawn_at and (twins := await asyncio.to_thread(lab.assays, drawn_at, drawn_at, True)):
            raise UserError(f"assay {twins[0].id} has that draw time; retract this one if they are the same")
        await asyncio.to_thread(lab.revise, assay, replace(by, action=f"{_VERBS[decision]} assay", detail=detail))
        await runner.assays_changed([assay])
    return assay


async def note_draw(runner: SensorRunner, sample_id: str, by: AuditEntry) -> float:
    """Notes that a sample is being taken now, so that its result is paired with the right tags."""
    drawn_at = round(by.at, 3)
    by = replace(by, action="take sample", detail=sample_id)
    await asyncio.to_thread(runner.repository.lab.note_draw, drawn_at, sample_id, by)
    return drawn_at


async def add_event(runner: SensorRunner, event: PlantEvent, by: AuditEntry) -> PlantEvent:
    async with runner.lock:
        known = await asyncio.to_thread(runner.repository.plant_events)
        if len(known) >= MAX_EVENTS:
            raise UserError(f"a sensor keeps at most {MAX_EVENTS} events; use its running condition for routine stops")
        check_event(event, runner.settings, by.at)
        # Declaring it twice would apply an instrument's gain twice.
        if twin := next((old for old in known if replace(event, id=old.id, note=old.note) == old), None):
            return twin
        return await _put_event(runner, replace(event, id=len(known) + 1), replace(by, action="add event"))


async def close_event(runner: SensorRunner, event_id: int, end: float | None, by: AuditEntry) -> PlantEvent:
    """Ends the event at `end`, or with None cancels it, as if it had never been declared."""
    async with runner.lock:
        known = await asyncio.to_thread(runner.repository.plant_events)
        event = next((event for event in known if event.id == event_id and not event.cancelled), None)
        if event is None:
            raise NotFoundError(f"{runner.name} has no event {event_id}; list the events to see their ids")
        if end is None:
            return await _put_event(runner, replace(event, cancelled=True), replace(by, action="cancel event"))
        check_event(replace(event, end=end), runner.settings, by.at)
        return await _put_event(runner, replace(event, end=end), replace(by, action="end event"))


async def _put_event(runner: SensorRunner, event: PlantEvent, by: AuditEntry) -> PlantEvent:
    detail = " ".join(filter(None, [f"event {event.id}:", event.input, event.kind, "from", iso(event.start)]))
    if event.end:
        detail += f" to {iso(event.end)}"
    if event.kind == "instrument_changed":
        detail += f", gain {event.gain:g}, offset {event.offset:g}"
    await asyncio.to_thread(runner.repository.save_plant_event, event, replace(by, detail=detail))
    await runner.send(events.PlantEventChanged(event))
    return event


async def decide_on_model(runner: SensorRunner, decision: ModelDecision, by: AuditEntry) -> None:
    """The decision runs under the lock, so it may first check that the registry is as the person saw it."""
    async with runner.lock:
        await runner.send(events.ModelDecided(decision), by)

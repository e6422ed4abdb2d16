"""What people can do to a sensor. Each action is stored with its audit entry before it takes effect."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from softsensor.adapters.store.sensor.repository import describe
from softsensor.core.assays.intake import check_result
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.records import Assay, AuditEntry, LabResult, PlantEvent
from softsensor.core.signals.plant_events import check_event
from softsensor.core.times import iso
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import NotFoundError, UserError

_DRAWS_KEPT = 100
MAX_EVENTS = 10_000
_VERBS = {"corrected": "correct", "forced": "force", "retracted": "retract"}


async def _store(runner: SensorRunner, by: AuditEntry, *writes: Callable[[], None]) -> None:
    def commit() -> None:
        with runner.repository.records.transaction():
            for write in writes:
                write()
            runner.repository.records.add_audit(by)

    await asyncio.to_thread(commit)


async def add_assay(runner: SensorRunner, result: LabResult, by: AuditEntry) -> Assay:
    [receipt] = await runner.take([result], "hand", by)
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
        repository, name = runner.repository, runner.name
        old = await asyncio.to_thread(repository.assay, assay_id)
        drawn_at = old.drawn_at if drawn_at is None else drawn_at
        assay = replace(old, decision=decision, value=old.value if value is None else value, drawn_at=drawn_at)
        assay = replace(assay, reported_at=max(old.reported_at, drawn_at))
        writes: list[Callable[[], None]] = [lambda: repository.records.add_assay(name, assay, by.at, by.who)]
        if decision == "corrected":
            check_result(LabResult(drawn_at, assay.value), runner.settings, by.at)
        if drawn_at != old.drawn_at:
            if twins := await asyncio.to_thread(
                repository.records.assays, name, drawn_at, drawn_at, include_retired=True
            ):
                raise UserError(f"assay {twins[0].id} has that draw time; retract this one if they are the same")
            window = await asyncio.to_thread(repository.pair, drawn_at, runner.engine.watch.holds)
            writes.append(lambda: repository.records.set_window(name, assay_id, window))
        # What an operator has looked at is back in the training set, however old.
        writes.append(lambda: repository.records.retire(name, [assay_id], retired=False))
        detail = describe(assay) + (f"; it was {old.value:g}, drawn {iso(old.drawn_at)}" * (decision == "corrected"))
        await _store(runner, replace(by, action=f"{_VERBS[decision]} assay", detail=detail), *writes)
        runner.engine.assays = await asyncio.to_thread(repository.load_assays, runner.engine.watch.holds)
        await runner.refit()
    return assay


async def note_draw(runner: SensorRunner, sample_id: str, by: AuditEntry) -> float:
    """Notes that a sample is being taken now, so that its result is paired with the right tags."""
    async with runner.lock:
        drawn_at = round(by.at, 3)
        draws = await asyncio.to_thread(runner.repository.draws)
        draws = [*draws, {"drawn_at": drawn_at, "sample_id": sample_id, "who": by.who}][-_DRAWS_KEPT:]
        by = replace(by, action="take sample", detail=sample_id)
        await _store(runner, by, lambda: runner.repository.records.put_state(runner.name, "draws", draws))
    return drawn_at


async def add_event(runner: SensorRunner, event: PlantEvent, by: AuditEntry) -> PlantEvent:
    async with runner.lock:
        known = await asyncio.to_thread(runner.repository.records.events, runner.name)
        if len(known) >= MAX_EVENTS:
            raise UserError(f"a sensor keeps at most {MAX_EVENTS} events; use its running condition for routine stops")
        check_event(event, runner.settings, by.at)
        # Twice would apply an instrument's gain twice.
        if twin := next((old for old in known if replace(event, id=old.id, note=old.note) == old), None):
            return twin
        return await _put_event(runner, replace(event, id=len(known) + 1), replace(by, action="add event"))


async def close_event(runner: SensorRunner, event_id: int, end: float | None, by: AuditEntry) -> PlantEvent:
    """Ends the event at `end`, or with None cancels it, as if it had never been declared."""
    async with runner.lock:
        event = await asyncio.to_thread(runner.repository.records.event, runner.name, event_id)
        if event is None or event.cancelled:
            raise NotFoundError(f"{runner.name} has no event {event_id}; list the events to see their ids")
        if end is None:
            return await _put_event(runner, replace(event, cancelled=True), replace(by, action="cancel event"))
        check_event(replace(event, end=end), runner.settings, by.at)
        return await _put_event(runner, replace(event, end=end), replace(by, action="end event"))


async def _put_event(runner: SensorRunner, event: PlantEvent, by: AuditEntry) -> PlantEvent:
    detail = " ".join(filter(None, [f"event {event.id}:", event.input, event.kind, "from", iso(event.start)]))
    detail += f" to {iso(event.end)}" if event.end else ""
    detail += f", gain {event.gain:g}, offset {event.offset:g}" if event.kind == "instrument_changed" else ""
    await _store(runner, replace(by, detail=detail), lambda: runner.repository.records.put_event(runner.name, event))
    runner.engine.put_event(event)
    await runner.refit()
    return event


async def change_roster(runner: SensorRunner, change: Callable[[ModelRegistry], ModelRegistry], by: AuditEntry) -> None:
    async with runner.lock:
        roster = change(runner.engine.roster)
        serving = f"model {roster.serving} serves" if roster.serving else "no model serves"
        await runner.set_roster(roster, replace(by, detail=", and ".join(filter(None, [by.detail, serving]))))

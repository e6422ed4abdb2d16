"""What people can do to a sensor. Each action is stored with its audit entry before it takes effect."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from typing import TypeVar

from softsensor.adapters.store.sensor.lab_record import LabRecord
from softsensor.core import events
from softsensor.core.assays.claims import PRODUCT, Decision
from softsensor.core.assays.links import TYPED_SPAN
from softsensor.core.assays.settlement import Intake, Receipt
from softsensor.core.lifecycle.registry import ModelDecision
from softsensor.core.records import Assay, AuditEntry, LabResult, PlantEvent
from softsensor.core.signals.plant_events import check_event
from softsensor.core.times import iso
from softsensor.daemon import threads
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import ConflictError, NotFoundError, UserError

MAX_EVENTS = 10_000

_Intake = TypeVar("_Intake", bound=Intake)


async def change_record(
    runner: SensorRunner, change: Callable[[LabRecord], _Intake], analysis: str = PRODUCT
) -> _Intake:
    """Every change to the product's assays or a lab input's goes through here, so that the engine hears of it."""
    async with runner.lock:
        intake = await threads.ASSAYS.run(change, runner.repository.record(analysis))
        if analysis == PRODUCT:
            await runner.assays_changed(intake.assays)
        elif intake.assays:
            await runner.send(events.LabInputChanged(analysis, intake.assays))
    return intake


async def take_results(
    runner: SensorRunner,
    results: Sequence[LabResult],
    feed: str,
    by: AuditEntry,
    is_whole_list: bool = False,
    analysis: str = PRODUCT,
) -> Sequence[Receipt]:
    intake = await change_record(runner, lambda lab: lab.take(results, feed, by, is_whole_list), analysis)
    return intake.receipts


async def revise_assay(
    runner: SensorRunner,
    assay_id: int,
    decision: Decision,
    by: AuditEntry,
    value: float | None = None,
    drawn_at: float | None = None,
    seen_revision: int | None = None,
    analysis: str = PRODUCT,
) -> Assay:
    intake = await change_record(
        runner, lambda lab: lab.by_hand.decide(assay_id, decision, by, value, drawn_at, seen_revision), analysis
    )
    return intake.assay


def note_problem(runner: SensorRunner, key: str, problem: str, analysis: str) -> None:
    """Each analysis has problems of its own. An empty `problem` clears it."""
    if analysis != PRODUCT:
        key = f"{key} of {analysis}"
        problem = problem and f"{analysis}: {problem}"
    runner.problems.note(key, problem)


async def note_held_files(runner: SensorRunner, analysis: str = PRODUCT) -> None:
    """Keeps the files that wait for a person among the sensor's problems."""
    held = await asyncio.to_thread(runner.repository.record(analysis).files.held)
    problem = ""
    if held:
        more = f" (and {len(held) - 1} more)" if len(held) > 1 else ""
        problem = f"lab file {held[0].id}, {held[0].name}{more}, is not used: {held[0].doubt}; accept it or undo it"
    note_problem(runner, "held files", problem, analysis)


async def add_event(
    runner: SensorRunner, event: PlantEvent, by: AuditEntry, start_moves: bool = False, end_moves: bool = False
) -> PlantEvent:
    """A time `moves` if it was typed as "now" or "10min ago", so that a retry gives a later one."""
    async with runner.lock:
        known = await asyncio.to_thread(runner.repository.plant_events)
        if len(known) >= MAX_EVENTS:
            raise UserError(f"a sensor keeps at most {MAX_EVENTS} events; use its running condition for routine stops")
        check_event(event, runner.settings, by.at)
        # Declaring it twice would apply an instrument's gain twice, or leave one open when the other is ended.
        if twin := next((old for old in known if _is_retry(event, old, start_moves, end_moves)), None):
            return twin
        return await _put_event(runner, replace(event, id=len(known) + 1), replace(by, action="add event"))


def _is_retry(event: PlantEvent, old: PlantEvent, start_moves: bool, end_moves: bool) -> bool:
    is_alike = replace(event, id=old.id, note=old.note, start=old.start, end=old.end) == old
    if not is_alike or event.start >= (old.end or inf):
        return False
    return _is_same_time(event.start, old.start, start_moves) and _is_same_time(event.end, old.end, end_moves)


def _is_same_time(at: float | None, first: float | None, moves: bool) -> bool:
    if moves and at is not None and first is not None:
        return 0 <= at - first <= TYPED_SPAN
    return at == first


def event_revision(event: PlantEvent) -> str:
    """Stands for all of an event that can change once it is declared."""
    if event.cancelled:
        return "cancelled"
    return f"ends {iso(event.end)}" if event.end else "open"


async def find_event(runner: SensorRunner, event_id: int) -> PlantEvent:
    for event in await asyncio.to_thread(runner.repository.plant_events):
        if event.id == event_id:
            return event
    raise NotFoundError(f"{runner.name} has no event {event_id}; list the events to see their ids")


async def close_event(
    runner: SensorRunner, event_id: int, end: float | None, by: AuditEntry, seen_revision: str | None = None
) -> PlantEvent:
    """Ends the event at `end`, or with None cancels it, as if it had never been declared."""
    async with runner.lock:
        event = await find_event(runner, event_id)
        if event.cancelled:
            if end is None:
                return event
            raise ConflictError(f"event {event_id} has been cancelled; declare it again if it did happen")
        if seen_revision not in (None, event_revision(event)):
            raise ConflictError(f"someone has changed the end of event {event_id} since you looked; look at it again")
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

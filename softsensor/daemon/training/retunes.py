"""Starts each sensor's retunes when they are due or asked for, one at a time, and acts on the verdict."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from softsensor.adapters.schedule import next_retune
from softsensor.config import Config
from softsensor.core.lifecycle.refit import Model
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.lifecycle.retune import RetuneResult
from softsensor.core.records import AuditEntry, ModelRecord
from softsensor.daemon.sensor.runner import Retrain, SensorRunner
from softsensor.daemon.training.trainer import Trainer
from softsensor.errors import UserError

log = logging.getLogger(__name__)

_ASKED_FOR, _DUE = range(2)
_FIRST_RETRY, _LONGEST_RETRY = 30.0, 3600.0
# Long enough to serve a queue or a fast simulation; short enough to give the memory back.
_KEEP_PROCESS = 5.0


class Retunes:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config
        self._trainer = Trainer()
        self._queue: asyncio.PriorityQueue[tuple[int, int, SensorRunner, Retrain, str]] = asyncio.PriorityQueue()
        self._order = itertools.count(1)
        self._retry_at: dict[str, float] = {}

    def schedule(self, runner: SensorRunner) -> None:
        """Blocks. The schedule counts from the last retune that ended, so one that was due is still due."""
        last = runner.repository.records.get_state(runner.name, "last_retune")
        if last is None:
            last = runner.clock.now()
            runner.repository.records.put_state(runner.name, "last_retune", last)
        runner.retune_due = next_retune(runner.settings, self._config().zone, min(last, runner.clock.now() or last))

    def start_if_due(self, runner: SensorRunner, now: float) -> None:
        is_due = runner.retune_is_urgent or now >= runner.retune_due
        if is_due and not runner.retrain.is_active and time.monotonic() >= self._retry_at.get(runner.name, 0):
            runner.retrain = Retrain(next(self._order), "queued", message="waiting for its turn")
            self._queue.put_nowait((_DUE, next(self._order), runner, runner.retrain, "schedule"))

    def ask(self, runner: SensorRunner, who: str) -> Retrain:
        """A person's request goes ahead of the schedule's, and joins a retune that has already begun."""
        if not runner.retrain.is_active:
            runner.retrain = Retrain(next(self._order), "queued", message="waiting for its turn")
        if runner.retrain.state == "queued":
            self._queue.put_nowait((_ASKED_FOR, next(self._order), runner, runner.retrain, who))
        return runner.retrain

    async def run(self) -> None:
        try:
            while True:
                try:
                    async with asyncio.timeout(_KEEP_PROCESS):
                        *_, runner, retrain, who = await self._queue.get()
                except TimeoutError:
                    await self._trainer.close()
                    continue
                if retrain.state == "queued":
                    await self._attempt(runner, retrain, who)
        finally:
            await self._trainer.close()

    async def _attempt(self, runner: SensorRunner, retrain: Retrain, who: str) -> None:
        retrain.state, retrain.message, started = "running", "starting", runner.clock.now()
        with runner.problems.guard("retune", "the retune failed, so the model is unchanged"):
            if await self._retune(runner, retrain, who):
                await asyncio.to_thread(runner.repository.records.put_state, runner.name, "last_retune", started)
                runner.retune_due = next_retune(runner.settings, self._config().zone, started)
        if problem := runner.problems.get("retune"):
            retrain.state, retrain.message = "failed", problem
            pause = min(_FIRST_RETRY * 2 ** min(runner.retune_failures, 10), _LONGEST_RETRY)
            self._retry_at[runner.name] = time.monotonic() + pause
            runner.retune_failures += 1
        else:
            retrain.state, retrain.progress, runner.retune_failures = "done", 1.0, 0
            self._retry_at.pop(runner.name, None)

    async def _retune(self, runner: SensorRunner, retrain: Retrain, who: str) -> bool:
        """False if it was overtaken, and so is still due."""

        def report(done: float, doing: str) -> None:
            retrain.progress, retrain.message = done, doing

        async with runner.lock:
            if reason := runner.engine.why_not_retune():
                retrain.outcome, retrain.message, runner.retune_is_urgent = "unchanged", reason, False
                return True
            job = runner.engine.plan_retune()
        started = time.monotonic()
        result = await self._trainer.retune(job, self._config().training, report)
        async with runner.lock:
            engine = runner.engine
            judged = engine.judge_retune(job, result, runner.clock.now(), time.monotonic() - started)
            if judged is None or runner.is_removed:
                retrain.outcome, retrain.message = "unchanged", "A rollback or a reload overtook this retune."
                return False
            record, roster = judged
            by = runner.entry(who, "retune", f"model {record.version}: {record.verdict}")
            await asyncio.to_thread(_store, runner, record, roster, result, replace(by, at=record.trained_at))
            model = Model(record, result.recipe) if record.outcome == "promoted" else engine.model
            engine.adopt(roster, model, result.retired)
            await runner.refit()
            if "refit" in runner.problems:
                raise UserError(runner.problems["refit"])
        retrain.outcome, retrain.version, retrain.message = record.outcome, record.version, record.verdict
        log.info(
            "%s: retune by %s: model %d %s, C=%.4g, σ=%.4g. %s",
            *(runner.name, who, record.version, record.outcome, record.C, record.sigma, record.verdict),
        )
        return True


def _store(
    runner: SensorRunner, record: ModelRecord, roster: ModelRegistry, result: RetuneResult, by: AuditEntry
) -> None:
    with runner.repository.records.transaction():
        runner.repository.records.add_model(runner.name, record)
        runner.repository.records.retire(runner.name, result.retired)
        runner.repository.put_roster(runner.engine.roster, roster, by)

"""Gives the sensors' retunes their turns in the training process, one at a time."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from softsensor.config.schema import TrainingSettings
from softsensor.core import effects, events
from softsensor.core.records import ModelRecord
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.training.trainer import Trainer

log = logging.getLogger(__name__)

# This is long enough to serve a queue or a fast simulation, and short enough to give the memory back.
_KEEP_PROCESS = 5.0


@dataclass
class Retrain:
    """A sensor's retune that is waiting or running, or else its last one."""

    id: int = 0
    state: Literal["idle", "queued", "running", "done", "failed"] = "idle"
    progress: float = 0.0
    message: str = ""  # what is happening; at the end, the verdict
    outcome: Literal["promoted", "rejected", "shadow", "unchanged"] | None = None
    version: int | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    def report(self, done: float, doing: str) -> None:
        self.progress = done
        self.message = doing

    def end_with(self, record: ModelRecord) -> None:
        self.outcome = record.outcome
        self.version = record.version
        self.message = record.verdict

    def end_unchanged(self, reason: str) -> None:
        self.outcome = "unchanged"
        self.message = reason


class _Priority(IntEnum):
    ASKED_FOR = 0
    DUE = 1


@dataclass(frozen=True, order=True)
class _Turn:
    priority: _Priority
    order: int
    runner: SensorRunner = field(compare=False)
    retrain: Retrain = field(compare=False)
    who: str = field(compare=False)


class Retunes:
    def __init__(
        self,
        runners: Mapping[str, SensorRunner],
        limits: Callable[[], TrainingSettings],
        trainer: Trainer | None = None,
    ) -> None:
        """`runners` are the sensors that run now. A reload may change them, and the limits."""
        self._runners = runners
        self._limits = limits
        self._trainer = trainer or Trainer()
        self._queue: asyncio.PriorityQueue[_Turn] = asyncio.PriorityQueue()
        self._order = itertools.count(1)
        self._latest: dict[str, Retrain] = {}

    def latest(self, sensor: str) -> Retrain:
        return self._latest.get(sensor) or Retrain()

    def queue(self, runner: SensorRunner) -> None:
        """For a retune that the engine finds due. It does nothing if one is waiting or running."""
        if not self.latest(runner.name).is_active:
            self._queue.put_nowait(_Turn(_Priority.DUE, next(self._order), runner, self._new(runner), "schedule"))

    def ask(self, runner: SensorRunner, who: str) -> Retrain:
        """A person's request goes ahead of the schedule's, and joins a retune that has already begun."""
        retrain = self.latest(runner.name)
        if not retrain.is_active:
            retrain = self._new(runner)
        if retrain.state == "queued":
            self._queue.put_nowait(_Turn(_Priority.ASKED_FOR, next(self._order), runner, retrain, who))
        return retrain

    async def run(self) -> None:
        try:
            while True:
                try:
                    async with asyncio.timeout(_KEEP_PROCESS):
                        turn = await self._queue.get()
                except TimeoutError:
                    await self._trainer.close()
                    continue
                if turn.retrain.state == "queued":
                    await self._attempt(turn)
        finally:
            await self._trainer.close()

    def _new(self, runner: SensorRunner) -> Retrain:
        retrain = self._latest[runner.name] = Retrain(next(self._order), "queued", message="waiting for its turn")
        return retrain

    async def _attempt(self, turn: _Turn) -> None:
        runner, retrain = turn.runner, turn.retrain
        retrain.state = "running"
        retrain.message = "starting"
        with runner.problems.guard("retune", "the retune failed, so the model is unchanged") as attempt:
            await self._retune(turn)
        if attempt.failure:
            await runner.send(events.RetuneFailed(runner.clock.now()))
            retrain.state = "failed"
            retrain.message = attempt.failure
        else:
            retrain.state = "done"
            retrain.progress = 1.0

    async def _retune(self, turn: _Turn) -> None:
        runner, retrain = turn.runner, turn.retrain
        async with runner.lock:
            effect, *_ = await runner.send(events.RetuneTurnCame(runner.clock.now()))
        if isinstance(effect, effects.Retune):
            effect = await self._train(effect, turn)
        if isinstance(effect, effects.DropRetune):
            retrain.end_unchanged(effect.reason)
        elif isinstance(effect, effects.SaveModels) and effect.trained:
            record = effect.trained.record
            retrain.end_with(record)
            log.info(
                "%s: retune by %s: model %d %s, C=%.4g, σ=%.4g. %s",
                *(runner.name, turn.who, record.version, record.outcome, record.C, record.sigma, record.verdict),
            )

    async def _train(self, asked: effects.Retune, turn: _Turn) -> effects.Effect:
        """Returns what the engine made of the result."""
        runner, started = turn.runner, time.monotonic()
        result = await self._trainer.retune(asked.job, self._limits(), turn.retrain.report)
        async with runner.lock:
            if self._runners.get(runner.name) is not runner:
                return effects.DropRetune("A reload that removed the sensor overtook this retune.")
            by = runner.entry(turn.who, "retune")
            effect, *_ = await runner.send(events.RetuneDone(by.at, asked.job, result, time.monotonic() - started), by)
        return effect

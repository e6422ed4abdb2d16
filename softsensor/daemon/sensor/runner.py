"""Drives one sensor's engine in the daemon: samples on the loop, everything slow in threads."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.adapters.store.store import Store
from softsensor.config import SensorConfig
from softsensor.core.assays.intake import Receipt
from softsensor.core.engine import Engine
from softsensor.core.lifecycle.refit import Model, refit
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.output.control import ControlState
from softsensor.core.output.performance import Performance
from softsensor.core.output.status import Assessment
from softsensor.core.records import AssayOutcome, AuditEntry, LabResult, Prediction, Sample
from softsensor.core.signals.history import history_span, window_step
from softsensor.core.signals.readings import Quality, Readings
from softsensor.daemon import threads
from softsensor.daemon.clock import Clock
from softsensor.daemon.problems import Problems, StatusLog
from softsensor.daemon.sensor.published import recent_performance

log = logging.getLogger(__name__)

# Beyond this, stamps and draw times disagree enough to pair assays with the wrong tags.
_CLOCK_AHEAD_LIMIT = 300.0
_GAPS_KEPT = 100


@dataclass(frozen=True)
class Latest:
    sample: Sample
    assessment: Assessment
    tags: Sequence[TagValue]
    paced_at: float


@dataclass
class Retrain:
    """The retune that is waiting or running, or else the last one."""

    id: int = 0
    state: Literal["idle", "queued", "running", "done", "failed"] = "idle"
    progress: float = 0.0
    message: str = ""  # what is happening; at the end, the verdict
    outcome: Literal["promoted", "rejected", "shadow", "unchanged"] | None = None
    version: int | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")


class SensorRunner:
    """Whatever changes the engine's assays, events or roster holds `lock`, stores first, and ends with `refit`."""

    def __init__(self, name: str, settings: SensorConfig, store: Store, clock: Clock) -> None:
        self.name, self.clock, self._store = name, clock, store
        self.settings = settings
        self.repository = SensorRepository(store, name, settings)
        self.engine, self.publisher = self.repository.load(clock.now())
        self.lock = asyncio.Lock()
        self.problems = Problems(name)
        self.latest: Latest | None = None
        self.performance: Performance | None = None
        self.retrain = Retrain()
        self.retune_due = np.inf
        self.retune_failures = 0  # in a row
        self.retune_is_urgent = False
        self.missed_samples = 0
        self.last_at = max(store.samples.last_time(name) or 0.0, self.engine.watch.last_at)
        # The last time that the server gave readings, and the gaps before it that its history may fill.
        self.read_until: float = store.records.get_state(name, "read_until", max(self.repository.imported.last_at, 0.0))
        self.is_removed = False  # by a reload
        self._status_log = StatusLog(name)
        self._stored_outcomes: dict[int, AssayOutcome] = {}
        self.gaps: list[tuple[float, float]] = []
        self._saved: tuple[float, ControlState] = self.engine.watch.last_at, self.publisher.state

    async def start(self) -> None:
        await self.refit()
        with self.problems.guard("start", "the last value could not be taken up"):
            self.publisher.resume(self.engine, self.last_at)

    def entry(self, who: str, action: str = "", detail: str = "", why: str = "") -> AuditEntry:
        return AuditEntry(self.clock.now(), who, self.name, action, detail, why)

    def sample(self, at: float, tags: Sequence[TagValue]) -> Sample:
        """Never raises: a fault here must not reach other sensors."""
        at = self.last_at = round(max(at, self.last_at + 0.001), 3)
        ahead = at - self.clock.now() + self.clock.ahead
        values = np.array(
            [tag.number * own.scale for tag, own in zip(tags, self.settings.inputs.values(), strict=True)]
        )
        quality = np.array([tag.quality for tag in tags], dtype=np.uint8)
        if (quality != Quality.MISSING).any():
            self._note_reading(at)
        try:
            self.engine.observe(Readings(np.array([at]), values[None], quality[None]))
            outlook = self.engine.outlook(at, clock_is_wrong=ahead > _CLOCK_AHEAD_LIMIT)
            prediction, assessment, quality = self.publisher.publish(outlook), outlook.assessment, outlook.quality
        except Exception:
            log.exception("%s: the prediction failed", self.name)
            assessment = Assessment({"fault": "the prediction failed"})
            prediction = Prediction(at, assessment.status, assessment.reason)
            self.publisher.withhold()
        sample = Sample(self.name, self.engine.inputs, values, quality, prediction)
        self._status_log.note(prediction, time.monotonic())
        self.latest = Latest(sample, assessment, tags, self.clock.pace())
        return sample

    def _note_reading(self, at: float) -> None:
        start = self.read_until or at - history_span(self.settings)
        if at - start > max(3.5 * self.settings.sample_period, window_step(self.settings) / 2):
            self.gaps = [*self.gaps, (start, at)][-_GAPS_KEPT:]
        self.read_until = at

    async def refit(self) -> None:
        """If it fails, the last fit serves on as uncertain."""
        engine = self.engine
        with self.problems.guard("refit", "the model could not be refitted"):
            engine.fitted = await threads.ASSAYS.run(refit, engine.ledger(), engine.model)
        engine.refit_failed = "refit" in self.problems
        await self._after_refit()

    async def _after_refit(self) -> None:
        self.retune_is_urgent, outcomes = self.engine.retune_is_urgent, self.engine.fitted.outcomes
        with self.problems.guard("outcomes", "the states of the assays could not be stored"):
            if changed := dict(outcomes.items() - self._stored_outcomes.items()):
                await asyncio.to_thread(self.repository.records.set_outcomes, self.name, changed)
            self._stored_outcomes = outcomes
        self.performance = None

    async def score(self) -> None:
        self.performance = await asyncio.to_thread(recent_performance, self.repository)

    async def take(self, results: Sequence[LabResult], source: str, by: AuditEntry) -> list[Receipt]:
        async with self.lock:
            receipts, windows = await threads.ASSAYS.run(
                self.repository.take, results, source, self.engine.watch.holds, by
            )
            changed = [receipt.changed for receipt in receipts if receipt.changed]
            for assay in changed:
                if assay.id in windows:
                    self.engine.put_assay(assay, windows[assay.id])
                elif assay.id in self.engine.assays:
                    self.engine.put_assay(assay, self.engine.assays[assay.id][1])
            if changed:
                await self.refit()
        return receipts

    async def set_roster(self, roster: ModelRegistry, by: AuditEntry) -> None:
        """The caller holds the lock."""
        model: Model | None = self.engine.model
        if roster.serving != self.engine.roster.serving:
            model = await asyncio.to_thread(self.repository.model, roster.serving)
        await asyncio.to_thread(self.repository.put_roster, self.engine.roster, roster, by)
        self.engine.adopt(roster, model)
        await self.refit()

    async def reload_assays(self) -> None:
        """After an import or a backfill has changed the store."""
        async with self.lock:
            self.repository = await asyncio.to_thread(SensorRepository, self._store, self.name, self.settings)
            self.engine.watch.learn_from(self.repository.imported)
            self.engine.assays = await asyncio.to_thread(self.repository.load_assays, self.engine.watch.holds)
            await self._reload_history(self.repository, self.engine)
            await self.refit()

    async def reconfigure(self, settings: SensorConfig) -> None:
        """The old engine serves until the new one has its fit."""
        async with self.lock:
            repository = await asyncio.to_thread(SensorRepository, self._store, self.name, settings)
            engine, publisher = await asyncio.to_thread(repository.load, self.clock.now())
            engine.fitted = await threads.ASSAYS.run(refit, engine.ledger(), engine.model)
            await self._reload_history(repository, engine)
            publisher.state, publisher.written = self.publisher.state, self.publisher.written
            publisher.resume(engine, self.last_at)
            self.settings, self.repository, self.engine, self.publisher = settings, repository, engine, publisher
            self.problems.note("refit", "")
            await self._after_refit()

    async def _reload_history(self, repository: SensorRepository, engine: Engine) -> None:
        """Fills the live window with readings that were stored after their time."""
        until, holds = self.last_at, engine.watch.holds
        history = await asyncio.to_thread(repository.history, until, holds)
        # The few samples taken meanwhile are read on the loop, so that no more can come between.
        rows = repository.samples.readings(self.name, repository.inputs, until, self.last_at)
        history.extend(rows[int(rows.times.searchsorted(until, side="right")) :], holds)
        engine.history = history

    def unsaved_state(self, older_than: float) -> dict[str, object]:
        """The small state that a restart needs, by its key in the store; empty if what is stored will do."""
        watch, control = self.engine.watch, self.publisher.state
        if control == self._saved[1] and not watch.last_at > self._saved[0] + older_than:
            return {}
        self._saved = watch.last_at, control
        read_until = self.gaps[0][0] if self.gaps else self.read_until
        return {"watch": watch.snapshot(), "control": asdict(control), "read_until": read_until}

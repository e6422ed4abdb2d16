"""Drives one sensor's engine in the daemon. It passes on what happens, and carries out the engine's effects."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np

from softsensor.adapters.opcua.values import NO_CONNECTION, TagValue
from softsensor.adapters.schedule import next_retune
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.adapters.store.sensor.state import LiveState
from softsensor.adapters.store.store import Store
from softsensor.config import SensorConfig
from softsensor.core import effects, events
from softsensor.core.engine import Engine
from softsensor.core.lifecycle.refit import refit
from softsensor.core.output.control import ControlState
from softsensor.core.output.performance import Performance
from softsensor.core.output.status import Assessment
from softsensor.core.records import Assay, AssayOutcome, AuditEntry, Prediction, Sample
from softsensor.core.settings import GRADE
from softsensor.core.signals.history import TagHistory
from softsensor.core.signals.inputs import without_derived
from softsensor.core.signals.readings import Quality, Readings
from softsensor.daemon import threads
from softsensor.daemon.clock import Clock
from softsensor.daemon.problems import Problems, StatusLog
from softsensor.daemon.sensor.gaps import Gaps
from softsensor.daemon.sensor.grade_names import GradeNames
from softsensor.daemon.sensor.service_switch import ServiceSwitch

log = logging.getLogger(__name__)

# Beyond this, stamps and draw times disagree enough to pair assays with the wrong tags.
_CLOCK_AHEAD_LIMIT = 300.0


@dataclass(frozen=True)
class Latest:
    sample: Sample
    assessment: Assessment
    tags: Sequence[TagValue]  # of the sample's first columns, which are those that are read
    paced_at: float


class SensorRunner:
    """Other modules read its attributes, and change it only through its methods.

    Whoever changes the sensor's assays, plant events or models holds `lock`, stores the change, and then calls `send`.
    """

    def __init__(
        self,
        name: str,
        settings: SensorConfig,
        zone: ZoneInfo,
        store: Store,
        clock: Clock,
        queue_retune: Callable[["SensorRunner"], None],
    ) -> None:
        """It blocks, as it loads the sensor from the store."""
        self.name = name
        self.settings = settings
        self.zone = zone
        self.clock = clock
        self.lock = asyncio.Lock()
        self.problems = Problems(name)
        self.latest: Latest | None = None
        self.performance: Performance | None = None  # on recent assays; None until it is scored
        self._store = store
        self._queue_retune = queue_retune
        self.repository, self.engine = self._load(settings, zone)
        self.gaps = Gaps(self.repository.state.read_until() or max(self.repository.tags.imported.last_at, 0.0))
        self.service = ServiceSwitch(self._apply_service, self.repository.save_service, self.problems)
        self._last_at = max(self.repository.tags.last_sample_at() or 0.0, self.engine.watch.last_at)
        self._status_log = StatusLog(name)
        self._saved_outcomes: dict[int, AssayOutcome] = {}
        self._saved_at = self.engine.watch.last_at
        self._saved_control: ControlState | None = self.engine.control_state
        self._grade_names = GradeNames(self.repository.state.grade_names())
        self._saved_grade_names = self._grade_names.by_number

    async def start(self) -> None:
        await self.send(events.Started(self.clock.now()))
        with self.problems.guard("start", "the last value could not be taken up"):
            self.engine.handle(await asyncio.to_thread(self.repository.last_control))

    def entry(self, who: str, action: str = "", detail: str = "", why: str = "") -> AuditEntry:
        return AuditEntry(self.clock.now(), who, self.name, action, detail, why)

    # Samples

    def sample(self, at: float, tags: Sequence[TagValue]) -> Sample:
        """It never raises, as a fault here must not reach other sensors."""
        at = self._last_at = round(max(at, self._last_at + 0.001), 3)
        read_tags = self.settings.read_tags
        if self.settings.grade:
            tags = self._with_grade(list(tags), list(read_tags).index(GRADE))
        values = np.array([tag.number * own.scale for tag, own in zip(tags, read_tags.values(), strict=True)])
        quality = np.array([tag.quality for tag in tags], dtype=np.uint8)
        if any(tag.quality != Quality.MISSING for tag in tags) and NO_CONNECTION not in tags:
            self.gaps.note_reading(at, self.settings)
        clock_is_wrong = at - self.clock.now() + self.clock.ahead > _CLOCK_AHEAD_LIMIT
        published = self._predict(Readings(np.array([at]), values[None], quality[None]), clock_is_wrong)
        signals = published.readings
        sample = Sample(
            self.name, self.settings.signals, signals.values[0], signals.quality[0], published.predictions[0]
        )
        self._status_log.note(sample.prediction, time.monotonic())
        self.latest = Latest(sample, published.assessments[0], tags, self.clock.pace())
        self.note_time(at)
        return sample

    def _with_grade(self, tags: list[TagValue], column: int) -> list[TagValue]:
        """The grade's word becomes its number, and is noted for InfluxDB."""
        tags[column] = tags[column].as_grade()
        self._grade_names.note(tags[column])
        return tags

    def note_time(self, at: float) -> None:
        if effects.QueueRetune() in self.engine.handle(events.TimePassed(at)):
            self._queue_retune(self)

    def note_failed_write(self) -> None:
        self.engine.handle(events.WriteFailed())

    def _predict(self, readings: Readings, clock_is_wrong: bool) -> effects.Publish:
        try:
            [published] = self.engine.handle(events.SamplesTaken(readings, clock_is_wrong))
            assert isinstance(published, effects.Publish)
        except Exception:
            log.exception("%s: the prediction failed", self.name)
            self.engine.handle(events.SampleFailed())
            failed = Assessment({"fault": "the prediction failed"})
            prediction = Prediction(readings.times[0], failed.status, failed.reason)
            return effects.Publish(without_derived(self.settings, readings), [failed], [prediction])
        return published

    # Changes

    async def send(self, event: events.Event, by: AuditEntry | None = None) -> list[effects.Effect]:
        """Returns the event's effects once they are carried out. `by` is for the audit log, if a model may change."""
        # The engine judges draw times by the present, which may be well after its last sample.
        self.engine.handle(events.TimePassed(self.clock.now()))
        asked = self.engine.handle(event)
        for effect in asked:
            await self._carry_out(effect, by or self.entry("schedule"))
        return asked

    async def assays_changed(self, assays: Sequence[Assay]) -> None:
        """For new or revised assays that are stored. The caller holds the lock."""
        if assays:
            paired = await threads.ASSAYS.run(self.repository.pairing.of, assays, self.engine.stale_after)
            await self.send(events.AssaysChanged(paired))

    async def reload_history(self) -> None:
        """After an import or a backfill has changed the store."""
        async with self.lock:
            self.repository = await asyncio.to_thread(SensorRepository, self._store, self.name, self.settings)
            paired = await asyncio.to_thread(self.repository.pairing.all, self.engine.stale_after)
            lab_inputs = await asyncio.to_thread(self.repository.lab_series)
            history = await self._live_history(self.repository, self.engine)
            await self.send(events.HistoryImported(paired, history, self.repository.tags.imported, lab_inputs))

    async def reconfigure(self, settings: SensorConfig, zone: ZoneInfo) -> None:
        """The old engine serves until the new one has its fit."""
        async with self.lock:
            repository, engine = await asyncio.to_thread(self._load, settings, zone)
            for effect in engine.handle(events.Started(self.clock.now())):
                if isinstance(effect, effects.Refit):
                    engine.handle(events.RefitDone(await threads.ASSAYS.run(refit, effect.snapshot, effect.model)))
            history = await self._live_history(repository, engine)
            engine.handle(events.HistoryCaughtUp(history))
            engine.handle(events.ServiceChanged(self.engine.in_service))
            engine.handle(events.ControlResumed(self.engine.control_state, self.engine.written, self._last_at))
            self.settings = settings
            self.zone = zone
            self.repository = repository
            self.engine = engine
            self.problems.note("refit", "")
            await self._save_outcomes()

    async def start_afresh(self) -> None:
        """After the clock has gone back. The caller has stopped the sampling."""
        async with self.lock:
            in_service = self.engine.in_service
            self.repository, self.engine = await asyncio.to_thread(self._load, self.settings, self.zone)
            self._apply_service(in_service)
            last_sample_at = await asyncio.to_thread(self.repository.tags.last_sample_at)
            self._last_at = self._saved_at = last_sample_at or 0.0
            self.gaps = Gaps(self._last_at)
            await self.start()

    def _apply_service(self, in_service: bool) -> None:
        self.engine.handle(events.ServiceChanged(in_service))

    def _load(self, settings: SensorConfig, zone: ZoneInfo) -> tuple[SensorRepository, Engine]:
        repository = SensorRepository(self._store, self.name, settings)
        state = repository.engine_state(self.clock.now())
        return repository, Engine(settings, state, partial(next_retune, settings, zone))

    async def _live_history(self, repository: SensorRepository, engine: Engine) -> TagHistory:
        """The live window, with any readings that were stored after their time."""
        until, stale_after = self._last_at, engine.stale_after
        history = await asyncio.to_thread(repository.tags.history, until, stale_after)
        # The few samples taken meanwhile are read on the loop, so that no more can come between.
        history.extend(repository.tags.after(until, self._last_at), stale_after)
        return history

    # Effects

    async def _carry_out(self, effect: effects.Effect, by: AuditEntry) -> None:
        match effect:
            case effects.Refit():
                await self._refit(effect)
            case effects.QueueRetune():
                self._queue_retune(self)
            case effects.SaveModels():
                await self._save_models(effect, by)
            case effects.SaveSchedule(last_retune_at):
                with self.problems.guard("schedule", "the time of the last retune could not be stored"):
                    await asyncio.to_thread(self.repository.state.save_last_retune, last_retune_at)

    async def _refit(self, job: effects.Refit) -> None:
        answer: events.Event = events.RefitFailed()
        with self.problems.guard("refit", "the model could not be refitted"):
            answer = events.RefitDone(await threads.ASSAYS.run(refit, job.snapshot, job.model))
        await self.send(answer)
        await self._save_outcomes()

    async def _save_models(self, change: effects.SaveModels, by: AuditEntry) -> None:
        version, trained = change.registry.serving, change.trained
        serving = None
        if trained and trained.record.version == version:
            serving = trained
        elif version != self.engine.registry.serving:
            serving = await asyncio.to_thread(self.repository.models.model, version)
        if trained:
            by = replace(by, detail=f"model {trained.record.version}: {trained.record.verdict}")
        else:
            serves = f"model {version} serves" if version else "no model serves"
            by = replace(by, detail=f"{by.detail}, and {serves}" if by.detail else serves)
        await asyncio.to_thread(self.repository.models.save, change, by)
        await self.send(events.ModelsSaved(change.registry, serving, change.retired))

    async def _save_outcomes(self) -> None:
        outcomes = self.engine.fitted.outcomes
        with self.problems.guard("outcomes", "the states of the assays could not be stored"):
            if changed := dict(outcomes.items() - self._saved_outcomes.items()):
                await asyncio.to_thread(self.repository.lab.save_outcomes, changed)
            self._saved_outcomes = outcomes
        self.performance = None

    # Chores

    async def refit_if_due(self) -> None:
        if self.engine.refit_is_due:
            async with self.lock:
                await self.send(events.TimePassed(self.clock.now()))

    async def score(self) -> None:
        self.performance = await asyncio.to_thread(self.repository.published.recent_performance)

    def take_unsaved_state(self, older_than: float) -> LiveState | None:
        """What a restart needs, unless what was last taken will still do."""
        watch, control = self.engine.watch, self.engine.control_state
        watch_is_due = watch.last_at > self._saved_at + older_than
        names = self._grade_names.by_number
        new_names = None if names is self._saved_grade_names else names
        if control == self._saved_control and not watch_is_due and not new_names:
            return None
        self._saved_grade_names = names
        self._saved_control = control
        if watch_is_due:
            self._saved_at = watch.last_at
        return LiveState(watch.state() if watch_is_due else None, control, self.gaps.whole_until, new_names)

    def note_failed_save(self) -> None:
        """What was last taken is not stored, so it is offered again. The watch is saved every so often anyway."""
        self._saved_control = None
        self._saved_grade_names = {}

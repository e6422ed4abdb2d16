"""One sensor, as the daemon, the backtest and the tests all run it.

The rules:
- Events go in through `handle`, and effects come out. Everything else is a query that changes nothing.
- The engine does no I/O and reads no clock. Slow work leaves as an effect, and its result comes back as an event.
- A change of model takes effect only once the driver has stored it.
- The old fit serves until the refit is back.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import assert_never

from softsensor.core import effects, events
from softsensor.core.advice.present import Standpoint
from softsensor.core.advice.published import with_advice
from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.effects import Effect
from softsensor.core.lifecycle.lifecycle import Lifecycle
from softsensor.core.lifecycle.model import Model, plausible_ranges
from softsensor.core.lifecycle.portable import PortableSensor
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.lifecycle.schedule import RetuneSchedule
from softsensor.core.output.control import ControlState, Publisher, Written
from softsensor.core.output.evaluation import Evaluation, Evaluations, evaluate
from softsensor.core.output.situation import SensorFacts
from softsensor.core.records import Assay, PlantEvent, Prediction, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.candidates import Candidates, FixedInputs, InputChoice
from softsensor.core.signals.derived.lab import LabInputs, LabSeries
from softsensor.core.signals.inputs import with_derived
from softsensor.core.signals.readings import Readings
from softsensor.core.signals.tracker import InputTracker, Moments
from softsensor.core.signals.watch import InputWatch
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

# Samples are evaluated so many at a time, which bounds the memory for their windows.
_SAMPLES_AT_ONCE = 256
_READINGS_AT_ONCE = 50_000  # of all inputs together


@dataclass(frozen=True)
class EngineState:
    """What an engine starts from. The default is a new sensor."""

    tracker: InputTracker | None = None
    paired: Sequence[tuple[Assay, Window]] = ()
    plant_events: Sequence[PlantEvent] = ()
    registry: ModelRegistry = field(default_factory=ModelRegistry)
    model: Model | None = None  # the registry's serving one, unless it cannot be read
    in_service: bool = True
    last_retune_at: float | None = None
    lab_inputs: LabInputs = field(default_factory=dict)


class Engine:
    def __init__(
        self,
        settings: SensorSettings,
        state: EngineState,
        next_retune: Callable[[float], float],
        choice: InputChoice | None = None,
    ) -> None:
        """`next_retune` gives the first scheduled time after a given one. Send `Started` next.

        With a `choice`, the settings' inputs are candidates, of which each retune chooses some.
        """
        self._settings = settings
        self._inputs = Candidates(settings) if choice else FixedInputs(settings)
        self._tracker = state.tracker or InputTracker(settings)
        self._assays = {assay.id: (assay, window) for assay, window in state.paired}
        self._lab_inputs = dict.fromkeys(settings.lab_inputs, LabSeries()) | dict(state.lab_inputs)
        self._plant_events = tuple(event for event in state.plant_events if not event.cancelled)
        self._lifecycle = Lifecycle(settings, state.registry, state.model, choice)
        self._schedule = RetuneSchedule(next_retune, state.last_retune_at)
        self._publisher = Publisher(settings)
        self._in_service = state.in_service
        # It counts the changes that can alter a window with no new reading.
        self._window_revision = 0

    def handle(self, event: events.Event) -> list[Effect]:
        match event:
            case events.Started(at):
                return [*self._start_schedule(at), self._refit()]
            case events.ControlResumed(state, written, last_sample_at):
                self._publisher.resume(state, written, self._evaluate_at(last_sample_at))
            case events.TimePassed(at):
                self._schedule.advance_to(at)
                return [self._refit()] if self.refit_is_due else self._queue_retune_if_due()
            case events.SamplesTaken(readings, clock_is_wrong, predicts):
                count = min(_SAMPLES_AT_ONCE, _READINGS_AT_ONCE // len(self._inputs.in_use.inputs))
                starts = range(0, len(readings), count)
                return [self._sample(readings[start : start + count], clock_is_wrong, predicts) for start in starts]
            case events.SampleFailed():
                self._publisher.withhold()
            case events.WriteFailed():
                self._publisher.shed()
            case events.AssaysChanged(paired):
                self._assays |= {assay.id: (assay, window) for assay, window in paired}
                return [self._refit()]
            case events.LabInputChanged(name, assays):
                return self._take_lab_inputs({name: self._lab_inputs[name].revised(assays)})
            case events.HistoryCaughtUp(history):
                self._tracker.replace_history(history)
            case events.HistoryImported():
                return self._take_import(event)
            case events.PlantEventChanged(changed):
                return self._take_plant_event(changed)
            case events.ServiceChanged(in_service):
                self._in_service = in_service
            case events.ModelDecided(decision):
                return [effects.SaveModels(decision(self.registry))]
            case events.ModelOffered(model):
                return [effects.Challenge(self._lifecycle.plan_challenge(self.snapshot(), model))]
            case events.ChallengeDone(at, job, result):
                imported, registry = self._lifecycle.judge_import(job, result, at)
                return [effects.SaveModels(registry, imported)]
            case events.ModelsSaved():
                return self._adopt(event)
            case events.RefitDone(fitted):
                if fitted.events != self.fitted.events:
                    self._window_revision += 1
                self._lifecycle.take_fit(fitted)
                return self._queue_retune_if_due()
            case events.RefitFailed():
                self._lifecycle.note_failed_refit()
            case events.RetuneTurnCame(at):
                return self._begin_retune(at)
            case events.RetuneDone():
                return self._judge_retune(event)
            case events.RetuneFailed(at):
                self._schedule.fail(at)
            case _:
                assert_never(event)
        return []

    # Queries

    @property
    def settings(self) -> SensorSettings:
        return self._settings

    @property
    def registry(self) -> ModelRegistry:
        return self._lifecycle.registry

    @property
    def fitted(self) -> Fitted:
        return self._lifecycle.fitted

    @property
    def lab_inputs(self) -> LabInputs:
        return self._lab_inputs

    @property
    def in_service(self) -> bool:
        return self._in_service

    @property
    def stale_after(self) -> Floats:
        """For each tag, how long a reading is carried forward when no other follows it."""
        return self._inputs.stale_after_of_all(self._tracker.watch.stale_after)

    @property
    def watch(self) -> InputWatch:
        return self._tracker.watch

    @property
    def control_state(self) -> ControlState:
        return self._publisher.state

    @property
    def written(self) -> Written | None:
        return self._publisher.written

    @property
    def retune_due_at(self) -> float:
        """The next time on the schedule."""
        return self._schedule.due_at

    @property
    def retune_failures(self) -> int:
        """In a row."""
        return self._schedule.failures

    @property
    def refit_is_due(self) -> bool:
        """Whether the clock has reached assays that the fit set aside, as it does when a slow clock is put right."""
        return self._schedule.now >= self.fitted.first_future_draw and not self._lifecycle.refit_failed

    @property
    def next_timer(self) -> float:
        """The first time at which `TimePassed` has an effect."""
        return self._schedule.next_turn_at(self._lifecycle.retune_is_urgent)

    def snapshot(self) -> TrainingSnapshot:
        """Of all the inputs, whether they are in use or not."""
        watch = self._tracker.watch
        paired = tuple(self._assays.values())
        # A simulator's time is 0 until it has answered.
        now = max(self._schedule.now, watch.last_at) or inf
        plausible = plausible_ranges(self._lifecycle.model, self._settings, self._plant_events)
        stops, jumps = tuple(watch.stops), tuple(watch.jumps)
        return TrainingSnapshot(
            self._settings,
            paired,
            self._plant_events,
            stops,
            jumps,
            now,
            plausible,
            lab_inputs=self._lab_inputs,
            analyser_results=self._tracker.analyser_log.results,
        )

    def why_not_ok(self, last: Prediction) -> str:
        """Why the last sample is not OK for control although its status is good; empty otherwise."""
        return self._publisher.why_not_ok(last)

    def evaluate(self, at: float) -> Evaluation:
        """The estimate and its status at a time that is not before the last sample."""
        return self._evaluate_at(at)[0]

    def portable(self, name: str, timezone: str, simulated: bool) -> PortableSensor:
        """The serving model, with all that it needs to predict elsewhere."""
        model = self._lifecycle.model
        if model is None:
            raise UserError(f"no model serves {name}, so there is none to save; train one first")
        in_use = self._snapshot_in_use()
        return PortableSensor(
            name,
            timezone,
            simulated,
            in_use.settings,
            model,
            in_use.entries,
            self._plant_events,
            self.watch.state(),
            {name: self._lab_inputs[name] for name in in_use.settings.lab_inputs},
        )

    def standpoint(self) -> Standpoint:
        """What advice about the last sample starts from."""
        at = max(self.watch.last_at, 0.0)
        evaluation = self.evaluate(at)
        return Standpoint(at, evaluation.assessment, evaluation.window, self.fitted, self._snapshot_in_use())

    # Samples

    def _sample(self, readings: Readings, clock_is_wrong: bool, predicts: bool) -> effects.Publish:
        in_use = self._inputs.in_use
        taken = self._inputs.take(readings)
        moments = self._tracker.take(taken, self._plant_events)
        signals = of_those_in_use = self._signals(in_use, Readings(taken.times, taken.values, moments.quality))
        if in_use is not self._settings:
            quality = self._inputs.quality_of_all(readings, moments.quality)
            signals = self._signals(self._settings, Readings(readings.times, readings.values, quality))
        if not predicts:
            return effects.Publish(signals, [], [])
        evaluations = self._evaluate(moments, of_those_in_use, clock_is_wrong)
        predictions = with_advice(self._publisher.publish(evaluations), evaluations, in_use)
        return effects.Publish(signals, evaluations.assessments, predictions)

    def _signals(self, settings: SensorSettings, tags: Readings) -> Readings:
        return with_derived(settings, self._lab_inputs, self._plant_events, tags)

    def _evaluate_at(self, at: float) -> Evaluations:
        moments = self._tracker.at(at, self._plant_events)
        signals = self._signals(self._inputs.in_use, Readings(moments.times, moments.cells[:, 0], moments.quality))
        return self._evaluate(moments, signals, clock_is_wrong=False)

    def _evaluate(self, moments: Moments, signals: Readings, clock_is_wrong: bool) -> Evaluations:
        sensor = SensorFacts(
            settings=self._inputs.in_use,
            fitted=self.fitted,
            registry=self.registry,
            plant_events=self._plant_events,
            watch=self._tracker.watch,
            in_service=self._in_service,
            refit_failed=self._lifecycle.refit_failed,
            model_is_outdated=self._lifecycle.fit_is_outdated(self._plant_events),
            clock_is_wrong=clock_is_wrong,
            window_revision=self._window_revision,
            lab_inputs=self._lab_inputs,
        )
        return evaluate(moments, signals.quality, sensor)

    # Assays and plant events

    def _take_import(self, event: events.HistoryImported) -> list[Effect]:
        self._tracker.watch.learn_from(event.imported)
        self._tracker.replace_history(event.history)
        self._assays = {assay.id: (assay, window) for assay, window in event.paired}
        return self._take_lab_inputs(event.lab_inputs)

    def _take_lab_inputs(self, changed: LabInputs) -> list[Effect]:
        self._lab_inputs = {**self._lab_inputs, **changed}
        self._window_revision += 1
        return [self._refit()]

    def _take_plant_event(self, changed: PlantEvent) -> list[Effect]:
        others = tuple(known for known in self._plant_events if known.id != changed.id)
        self._plant_events = others if changed.cancelled else (*others, changed)
        self._window_revision += 1
        return [self._refit()]

    # Models

    def _refit(self) -> effects.Refit:
        return effects.Refit(self._snapshot_in_use(), self._lifecycle.model)

    def _snapshot_in_use(self) -> TrainingSnapshot:
        inputs = self._inputs
        entries = tuple((assay, inputs.window_in_use(assay.id, window)) for assay, window in self._assays.values())
        return replace(self.snapshot(), settings=inputs.in_use, entries=entries)

    def _adopt(self, event: events.ModelsSaved) -> list[Effect]:
        self._lifecycle.adopt(event.registry, event.serving)
        if model := self._lifecycle.model:
            self._tracker = self._inputs.use(model.record.inputs, self._tracker, self._plant_events)
        for assay_id in event.retired:
            self._assays.pop(assay_id, None)
        return [self._refit()]

    def _start_schedule(self, at: float) -> list[Effect]:
        is_new = self._schedule.start(at)
        return [effects.SaveSchedule(at)] if is_new else []

    def _queue_retune_if_due(self) -> list[Effect]:
        return [effects.QueueRetune()] if self._schedule.is_due(self._lifecycle.retune_is_urgent) else []

    def _begin_retune(self, at: float) -> list[Effect]:
        if reason := self._lifecycle.why_not_retune():
            self._schedule.finish(started_at=at)
            return [effects.DropRetune(reason), effects.SaveSchedule(at)]
        self._schedule.begin()
        return [effects.Retune(self._lifecycle.plan_retune(self.snapshot(), at))]

    def _judge_retune(self, event: events.RetuneDone) -> list[Effect]:
        job = event.job
        if self._lifecycle.has_overtaken(job):
            self._schedule.abandon()
            return [effects.DropRetune("A rollback, an import or a reload overtook this retune.")]
        trained, registry = self._lifecycle.judge(job, event.result, event.at, event.seconds)
        self._schedule.finish(job.started_at)
        return [effects.SaveModels(registry, trained, event.result.retired), effects.SaveSchedule(job.started_at)]

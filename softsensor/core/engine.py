"""One sensor, as both the daemon and a backtest run it.

The driver tells it what has arrived and asks for predictions. Slow work leaves as a frozen job (`ledger` for
`refit`, `plan_retune` for `retune`), and its result comes back when the driver has it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.lifecycle.refit import Fitted, Model
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.lifecycle.retune import RetuneJob, RetuneResult, is_rescaled, setup
from softsensor.core.output.status import Assessment, Situation, judge
from softsensor.core.records import Assay, ModelRecord, PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events as events
from softsensor.core.signals.history import TagHistory, project, window_step
from softsensor.core.signals.jumps import Jump, Suspect, suspects
from softsensor.core.signals.readings import Codes, Quality, Readings
from softsensor.core.signals.watch import InputWatch
from softsensor.model import Estimate
from softsensor.numerics.types import Floats

# A young model does not wait for the schedule once it has half as many assays again.
_OUTGROWN = 1.5


@dataclass(frozen=True)
class Evaluation:
    """An assessment, with what it was made from."""

    at: float
    assessment: Assessment
    quality: Codes
    window: Window  # as the model saw it
    fitted: Fitted
    basis: object  # changes when the window may have, for a reason other than new readings


def estimate_from(fitted: Fitted, window: Window, at: float) -> Estimate | None:
    if fitted.fit is None or fitted.model is None:
        return None
    estimate = fitted.fit.predict(project(window, fitted.model.record.inputs, fitted.model.record.step), at)
    if not math.isfinite(estimate.value + estimate.lower + estimate.upper):
        raise FloatingPointError("the model gave no finite estimate")
    return estimate


class Engine:
    def __init__(self, settings: SensorSettings) -> None:
        self.settings = settings
        self.inputs = tuple(settings.inputs)
        self.watch = InputWatch(settings)
        self.history = TagHistory(settings)
        self.assays: dict[int, tuple[Assay, Window]] = {}
        self.events: tuple[PlantEvent, ...] = ()
        self.roster = ModelRegistry()
        self.model: Model | None = None  # the one that the next refit uses
        self.fitted = Fitted()
        self.refit_failed = False
        self._generation = 0
        self._setup = setup(settings)
        self._step = window_step(settings)

    def observe(self, readings: Readings) -> Readings:
        """Takes readings later than all before them, and returns them with their quality marked."""
        quality = readings.quality.copy()
        for event in self._recent(self.events, float(readings.times[0])):
            if event.kind == "maintenance" and event.input in self.inputs:
                quality[events.during(event, readings.times), self.inputs.index(event.input)] = Quality.MAINTENANCE
        screened = self.watch.screen(Readings(readings.times, readings.values, quality))
        self.history.extend(screened, self.watch.holds)
        return screened

    def put_assay(self, assay: Assay, window: Window) -> None:
        """A new assay or a revision. It counts from the next refit."""
        self.assays[assay.id] = assay, window

    def put_event(self, event: PlantEvent) -> None:
        others = tuple(known for known in self.events if known.id != event.id)
        self.events = others if event.cancelled else (*others, event)

    def ledger(self) -> TrainingSnapshot:
        suspected = tuple(self._suspects(self.watch.jumps.found))
        return TrainingSnapshot(
            self.settings, tuple(self.assays.values()), self.events, tuple(self.watch.stops), suspected
        )

    def _suspects(self, jumps: list[Jump]) -> list[Suspect]:
        if self.model is None:
            return []
        return suspects(jumps, self.model.record, self.watch.stops, self.events, self.settings.lag_range)

    def _unchecked_jumps(self) -> list[str]:
        """The inputs that may have shifted, with no assay drawn since to tell."""
        since = self.fitted.last_drawn_at or np.inf
        jumps = [jump for jump in self.watch.jumps.found if jump.at > since - 2 * self.settings.lag_range]
        return sorted({suspect.input for suspect in self._suspects(jumps) if suspect.at > since})

    def outlook(self, at: float, clock_is_wrong: bool = False) -> Evaluation:
        holds = self.watch.holds
        quality, cells = self.history.quality(at, holds), self.history.cells(at, holds)
        # Readings must be in the fit's terms, so an instrument change counts only once the fit has it.
        recent = [event for event in self._recent(self.events, at) if event.kind != "instrument_changed"]
        recent += [event for event in self._recent(self.fitted.events, at) if event.kind == "instrument_changed"]
        stop, settling = "", False
        if recent or self.settings.running:
            in_stop = events.apply_events(recent, self.settings, self.inputs, self._step, np.array([at]), cells[None])[
                0
            ]
            settling = bool(in_stop.any())
            stop = "the plant is not running" if in_stop[0] else ""
            for event in events.lasting(recent, at):
                if event.kind == "cleaning":
                    stop = "the plant is being cleaned"
                elif event.kind == "maintenance" and event.input in self.inputs:
                    quality[self.inputs.index(event.input)] = Quality.MAINTENANCE
        faults = {self.inputs[column]: Quality(quality[column]) for column in np.flatnonzero(quality)}
        if len(faults) == len(self.inputs):
            cells[:] = np.nan
        model = self.fitted.model
        situation = Situation(
            at=at,
            faults=faults,
            stop=stop,
            settling=settling,
            sparse=[name for name in self._mostly_missing(cells) if name not in faults],
            jumped=self._unchecked_jumps(),
            settings_changed=model is not None and not self._suits(model),
            clock_is_wrong=clock_is_wrong,
            refit_failed=self.refit_failed,
        )
        window = Window(self.inputs, self._step, cells)
        assessment = judge(situation, estimate_from(self.fitted, window, at), self.fitted, self.roster, self.settings)
        basis = self.events, self.fitted.events, self.history
        return Evaluation(at, assessment, quality, window, self.fitted, basis)

    def _mostly_missing(self, cells: Floats) -> list[str]:
        return [self.inputs[column] for column in np.flatnonzero(np.isnan(cells).sum(axis=0) > len(cells) / 2)]

    def _recent(self, declared: tuple[PlantEvent, ...], at: float) -> list[PlantEvent]:
        """Those that can touch a window that ends at `at`."""
        since = at - self.settings.lag_range
        return [
            event
            for event in declared
            if (event.start if event.kind == "instrument_changed" else event.end or np.inf) >= since
        ]

    def _suits(self, model: Model) -> bool:
        return model.record.details["setup"] == self._setup and not is_rescaled(model.record, self.events)

    def _training_key(self, digest: str, declared: tuple[PlantEvent, ...]) -> str:
        parts = digest, self._setup, self.settings.tuner, self.settings.seed, *events.rescalings(declared)
        return " ".join(map(str, parts))

    def why_not_retune(self) -> str:
        """Empty when a retune could change something."""
        if self.roster.held:
            return f"Model {self.roster.serving} is held after a rollback. Release it to retune."
        if self.fitted.paired < self.settings.min_assays:
            return f"Too few assays to train: {self.fitted.paired} of {self.settings.min_assays}."
        if self.roster.trained_on == self._training_key(self.fitted.digest, self.fitted.events):
            return f"Nothing has changed since model {self.roster.latest} was trained."
        return ""

    @property
    def retune_is_urgent(self) -> bool:
        """Whether to retune without waiting for the schedule."""
        lacks_model = self.model is None or not self._suits(self.model)
        outgrown = self.fitted.paired >= _OUTGROWN * self.roster.trained_assays
        return ((lacks_model and not self.roster.shadow) or outgrown) and not self.why_not_retune()

    def plan_retune(self) -> RetuneJob:
        model = self.model
        is_rival = model is not None and self._suits(model) and model.record.inputs == self.inputs
        return RetuneJob(self.ledger(), model.recipe if model and is_rival else None, self._generation)

    def judge_retune(
        self, job: RetuneJob, result: RetuneResult, at: float, seconds: float
    ) -> tuple[ModelRecord, ModelRegistry] | None:
        """The record and the roster to store and `adopt`; None if a rollback or reload has overtaken the job."""
        if job.generation != self._generation or job.ledger.settings is not self.settings:
            return None
        verdict = result.verdict
        record = ModelRecord(
            version=self.roster.latest + 1,
            trained_at=at,
            inputs=self.inputs,
            step=self._step,
            seed=self.settings.seed,
            assays=result.assays,
            C=result.recipe.C,
            sigma=result.recipe.sigma,
            recipe=result.recipe.to_json(),
            outcome="promoted" if verdict.promote else "rejected",
            verdict=verdict.reason,
            error=verdict.error,
            serving_error=verdict.serving_error,
            seconds=seconds,
            details=result.details,
        )
        if verdict.promote and self.settings.approval:
            record = replace(record, outcome="shadow", verdict=f"{verdict.reason} It waits for an engineer's approval.")
        left = len(self.fitted.outcomes.keys() - result.retired)
        return record, self.roster.after_training(
            record, self._training_key(result.digest, job.ledger.events), min(left, self.fitted.paired)
        )

    def adopt(self, roster: ModelRegistry, model: Model | None, retired: frozenset[int] = frozenset()) -> None:
        """`model` is the roster's serving one. The old fit serves until the next refit is back."""
        if roster.serving != self.roster.serving:
            self._generation += 1
        self.roster, self.model = roster, model
        for assay_id in retired:
            self.assays.pop(assay_id, None)

"""Replays history in arrival order through the daemon's engine."""

import time
from dataclasses import dataclass, field

import numpy as np

from softsensor.adapters.schedule import next_retune
from softsensor.core.assays.intake import check_result
from softsensor.core.engine import Engine
from softsensor.core.lifecycle.refit import Model, refit
from softsensor.core.lifecycle.retune import RetuneJob, retune
from softsensor.core.output.status import Assessment
from softsensor.core.records import Assay, AssayOutcome, LabResult, ModelRecord, Window
from softsensor.core.signals.history import cut_window
from softsensor.core.signals.readings import Readings
from softsensor.errors import UserError
from softsensor.numerics.types import Progress, no_progress
from softsensor.studies.plant import Plant

TRAINING_DELAY = 10.0
# At equal times, in this order. An assay that is reported the moment it is drawn comes after its own prediction.
_EVENT, _REPORT, _DRAW, _INSTANT_REPORT = range(4)


@dataclass(frozen=True)
class Draw:
    """An assay, and what the engine said when it was drawn."""

    result: LabResult
    assessment: Assessment
    window: Window


@dataclass
class Backtest:
    draws: list[Draw] = field(default_factory=list)
    outcomes: dict[int, AssayOutcome] = field(default_factory=dict)  # by place in draws, as last judged
    models: list[ModelRecord] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # of retunes


class Replay:
    """The driver that the daemon is when live: it hands the engine what has arrived, and runs its jobs."""

    def __init__(self, plant: Plant, training_delay: float = TRAINING_DELAY) -> None:
        # Nobody is there to approve a model.
        self.engine = Engine(plant.settings.model_copy(update={"approval": False}))
        self.result = Backtest()
        self._zone, self._delay = plant.zone, training_delay
        self._due = np.inf
        self._training: tuple[float, RetuneJob] | None = None

    def run_timers(self, until: float) -> None:
        while (at := min(self._due, self._training[0] if self._training else np.inf)) <= until:
            if self._training and at == self._training[0]:
                self._finish_retune(*self._training)
            else:
                self._due = next_retune(self.engine.settings, self._zone, at)
                if not self.engine.why_not_retune():
                    self._start_retune(at)

    def report(self, assay: Assay, window: Window) -> None:
        self.engine.put_assay(assay, window)
        self.refit()
        if self.engine.retune_is_urgent:
            self._start_retune(assay.reported_at)

    def refit(self) -> None:
        self.engine.fitted = refit(self.engine.ledger(), self.engine.model)
        self.result.outcomes |= self.engine.fitted.outcomes

    def _start_retune(self, at: float) -> None:
        if not self._training:
            self._training = at + self._delay, self.engine.plan_retune()
            self._due = next_retune(self.engine.settings, self._zone, at)

    def _finish_retune(self, at: float, job: RetuneJob) -> None:
        self._training = None
        started = time.perf_counter()
        try:
            result = retune(job)
        except UserError as error:
            self.result.failures.append(str(error))
            return
        if judged := self.engine.judge_retune(job, result, at, time.perf_counter() - started):
            record, roster = judged
            self.result.models.append(record)
            model = Model(record, result.recipe) if record.outcome == "promoted" else self.engine.model
            self.engine.adopt(roster, model, result.retired)
            self.refit()


def backtest(plant: Plant, progress: Progress = no_progress, training_delay: float = TRAINING_DELAY) -> Backtest:
    replay = Replay(plant, training_delay)
    engine, raw = replay.engine, plant.readings
    screened = Readings(raw.times, raw.values, raw.quality.copy())
    agenda = [(event.start, _EVENT, index) for index, event in enumerate(plant.events)]
    for index, result in enumerate(plant.results):
        reported_at = result.reported_at or result.drawn_at
        agenda += [(result.drawn_at, _DRAW, index)]
        agenda += [(reported_at, _REPORT if reported_at > result.drawn_at else _INSTANT_REPORT, index)]
    seen = 0
    for done, (at, kind, index) in enumerate(sorted(agenda)):
        replay.run_timers(at)
        if kind == _EVENT:
            engine.put_event(plant.events[index])
        arrived = int(raw.times.searchsorted(at, side="right"))
        if arrived > seen:
            screened.quality[seen:arrived] = engine.observe(raw[seen:arrived]).quality
            seen = arrived
        if kind == _EVENT:
            replay.refit()
            continue
        result = plant.results[index]
        if kind == _DRAW:
            outlook = engine.outlook(at)
            replay.result.draws.append(Draw(result, outlook.assessment, outlook.window))
            progress(done / len(agenda), f"assay {index + 1} of {len(plant.results)}")
            continue
        try:
            check_result(result, plant.settings, at)
        except UserError as error:
            replay.result.outcomes[index] = AssayOutcome("unused", str(error))
            continue
        window = cut_window(plant.settings, screened[:seen], result.drawn_at, engine.watch.holds)
        replay.report(Assay(index, result.drawn_at, at, result.value, "import", result.sample_id), window)
    return replay.result

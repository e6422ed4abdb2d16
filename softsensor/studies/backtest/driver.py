"""Carries out the engine's effects at once, in this process, with no store and no clock but the history's."""

import time
from functools import partial
from math import inf
from typing import Protocol
from zoneinfo import ZoneInfo

from softsensor.adapters.schedule import next_retune
from softsensor.core import effects, events
from softsensor.core.engine import Engine, EngineState
from softsensor.core.lifecycle.model import Model
from softsensor.core.lifecycle.refit import refit
from softsensor.core.lifecycle.retune import RetuneJob, RetuneResult, retune
from softsensor.core.records import AssayOutcome
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.candidates import InputChoice
from softsensor.errors import UserError
from softsensor.model import Workings

TRAINING_DELAY = 10.0


class Retuner(Protocol):
    def __call__(self, job: RetuneJob, *, workings: Workings) -> RetuneResult: ...


class OfflineDriver:
    """A retune is taken to last `training_delay`, and the old model serves meanwhile.

    With no `retuner`, nothing is trained or fitted, and the engine only gathers its tags and assays.
    """

    def __init__(
        self,
        settings: SensorSettings,
        zone: ZoneInfo,
        start: float,
        training_delay: float = TRAINING_DELAY,
        state: EngineState | None = None,
        choice: InputChoice | None = None,
        retuner: Retuner | None = retune,
    ) -> None:
        self.engine = Engine(settings, state or EngineState(), partial(next_retune, settings, zone), choice)
        self.models: dict[int, Model] = {}  # by version
        self.outcomes: dict[int, AssayOutcome] = {}  # of every assay, as it was last judged
        self.failures: list[str] = []  # of retunes
        self._retuner = retuner
        self._delay = training_delay
        self._now = start
        self._workings = Workings()
        self._training: RetuneJob | None = None
        self.send(events.Started(start))

    @property
    def next_timer(self) -> float:
        """The next time at which something happens by itself."""
        training_ends = self._training.started_at + self._delay if self._training else inf
        return min(training_ends, max(self.engine.next_timer, self._now))

    def run_until(self, until: float) -> None:
        """Lets time pass, and runs the retunes that fall in it."""
        while (at := self.next_timer) <= until:
            self._now = at
            if self._training:
                self._finish_training(self._training)
            else:
                self.send(events.TimePassed(at))
        self._now = until
        self.send(events.TimePassed(until))

    def send(self, event: events.Event) -> list[effects.Publish]:
        """Returns what is published."""
        published = []
        for effect in self.engine.handle(event):
            match effect:
                case effects.Publish():
                    published.append(effect)
                case effects.Refit(snapshot, model) if self._retuner:
                    fitted = refit(snapshot, model, self._workings)
                    self.outcomes |= fitted.outcomes
                    self.send(events.RefitDone(fitted))
                case effects.QueueRetune():
                    self.send(events.RetuneTurnCame(self._now))
                case effects.Retune(job):
                    self._training = job
                case effects.SaveModels(registry, trained, retired):
                    if trained:
                        self.models[trained.record.version] = trained
                    self.send(events.ModelsSaved(registry, self.models.get(registry.serving), retired))
        return published

    def _finish_training(self, job: RetuneJob) -> None:
        assert self._retuner
        self._training = None
        started = time.perf_counter()
        try:
            result = self._retuner(job, workings=self._workings)
        except UserError as error:
            self.failures.append(str(error))
            self.send(events.RetuneFailed(self._now))
        else:
            self.send(events.RetuneDone(self._now, job, result, time.perf_counter() - started))

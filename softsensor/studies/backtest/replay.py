"""Replays history in arrival order through the daemon's engine."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from softsensor.adapters.schedule import next_retune
from softsensor.core import effects, events
from softsensor.core.assays.intake import check_result
from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.engine import Engine
from softsensor.core.lifecycle.retune import retune
from softsensor.core.output.status import Assessment
from softsensor.core.records import Assay, AssayOutcome, LabResult, ModelRecord, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.detectors.stops import Stop, found_stops
from softsensor.core.signals.history import cut_window
from softsensor.core.signals.readings import Readings
from softsensor.core.times import iso, rough_duration
from softsensor.errors import UserError
from softsensor.numerics.types import Progress, no_progress
from softsensor.studies.backtest.ahead import training_ahead, useful_workers
from softsensor.studies.backtest.control_time import ControlTime
from softsensor.studies.backtest.driver import TRAINING_DELAY, OfflineDriver, Retuner
from softsensor.studies.plant import Plant

_ROWS_FOR_THE_PERIOD = 15
DRAW_COLUMNS = ("sampled_at", "assay", "prediction", "lower", "upper", "status")

OnPublish = Callable[[effects.Publish], None]
_Actions = list[tuple[float, events.Event]]


class _Kind(IntEnum):
    """At equal times, things happen in this order. The sample is taken just before a draw."""

    ACTION = 0
    REPORT = 1
    DRAW = 2
    # An assay that is reported the moment it is drawn must come after its own prediction.
    INSTANT_REPORT = 3


class _Item(NamedTuple):
    at: float
    kind: _Kind
    place: int  # among the plant's results, or among the actions


@dataclass(frozen=True)
class Draw:
    """An assay, and what the engine said when it was drawn."""

    result: LabResult
    assessment: Assessment
    window: Window  # of all the plant's inputs
    inputs: tuple[str, ...]  # those that were in use

    @property
    def row(self) -> tuple[float, float, float, float, float, str]:
        """In the order of DRAW_COLUMNS."""
        estimate = self.assessment.estimate
        numbers = (estimate.value, estimate.lower, estimate.upper) if estimate else (nan, nan, nan)
        return self.result.drawn_at, self.result.value, *numbers, self.assessment.status.value


@dataclass
class Backtest:
    control_time: ControlTime
    engine: Engine  # as it stands at the end
    found_stops: list[Stop] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)
    outcomes: dict[int, AssayOutcome] = field(default_factory=dict)  # by place in draws, as last judged
    models: list[ModelRecord] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # of retunes

    @property
    def last_to_serve(self) -> ModelRecord | None:
        return next((model for model in reversed(self.models) if model.outcome == "promoted"), None)

    @property
    def stops_in_words(self) -> str:
        """The stops that were found from the tags; empty if there was none."""
        if not self.found_stops:
            return ""
        inputs = dict.fromkeys(name for stop in self.found_stops for name in stop.collapsed)
        length = sum(min(stop.end, self.engine.watch.last_at) - stop.start for stop in self.found_stops)
        return (
            f"Stops found from the tags: {len(self.found_stops)}, the first at {iso(self.found_stops[0].start)}, "
            f"{rough_duration(length)} in all. They were shown by {', '.join(inputs)} falling to zero. "
            "If the plant was running then, set `running` in the config."
        )


class Replay:
    """Each row of the plant's readings is a sample. With no `retuner`, nothing is trained or predicted."""

    def __init__(
        self,
        plant: Plant,
        on_publish: OnPublish | None = None,
        training_delay: float = TRAINING_DELAY,
        retuner: Retuner | None = retune,
    ) -> None:
        self._plant = plant
        self._on_publish = on_publish
        self._predicts = retuner is not None
        raw = plant.readings
        first_draws = [result.drawn_at for result in plant.results[:1]]
        start = min([raw.times[0], *first_draws, *(at for at, _ in lab_input_reports(plant))])
        # Nobody is there to approve a model.
        settings = plant.settings.model_copy(
            update={"approval": False, "sample_period": sample_period(plant.settings, raw)}
        )
        self.control_time = ControlTime(settings.sample_period, plant.periods)
        self.driver = OfflineDriver(
            settings, plant.zone, float(start), training_delay, choice=plant.choice, retuner=retuner
        )
        self._screened = Readings(raw.times, raw.values, raw.quality.copy())
        self._sampled = 0  # rows

    def run_until(self, at: float, with_sample: bool) -> None:
        """`with_sample` says whether to take a sample that falls exactly at `at`."""
        while (timer := self.driver.next_timer) <= at:
            self._take_samples(timer, "left")
            self.driver.run_until(timer)
        self._take_samples(at, "right" if with_sample else "left")
        self.driver.run_until(at)

    def draw(self, result: LabResult) -> Draw:
        evaluation = self.driver.engine.evaluate(result.drawn_at)
        window = evaluation.window
        settings = self._plant.settings
        in_use = tuple(name for name in window.inputs if name in settings.inputs)
        if len(in_use) < len(settings.inputs):
            window = self._window(result.drawn_at)
            if settings.derived_inputs:
                at = np.array([result.drawn_at])
                cells, _ = self.driver.engine.snapshot().as_seen([window], at, settings.signals, window.step)
                window = Window(settings.signals, window.step, cells[0])
        return Draw(result, evaluation.assessment, window, in_use)

    def report(self, *assays: Assay) -> None:
        self.driver.send(events.AssaysChanged([(assay, self._window(assay.drawn_at)) for assay in assays]))

    def _window(self, at: float) -> Window:
        return cut_window(self._plant.settings, self._screened[: self._sampled], at, self.driver.engine.stale_after)

    def _take_samples(self, until: float, side: Literal["left", "right"]) -> None:
        raw = self._plant.readings
        end = int(raw.times.searchsorted(until, side=side))
        for published in self.driver.send(events.SamplesTaken(raw[self._sampled : end], predicts=self._predicts)):
            count = len(published.readings)
            of_the_tags = published.readings.quality[:, : raw.quality.shape[1]]
            self._screened.quality[self._sampled : self._sampled + count] = of_the_tags
            self._sampled += count
            self.control_time.add(published)
            if self._on_publish:
                self._on_publish(published)


class _Scout:
    """Runs ahead of the backtest with no model, which is quick, to see what the next retunes will have."""

    def __init__(self, plant: Plant, actions: _Actions, agenda: list[_Item]) -> None:
        self._plant = plant
        self._actions = actions
        self._agenda = agenda
        self._seen: dict[float, TrainingSnapshot] = {}  # by time
        self._start_again()

    def snapshots_after(self, at: float) -> Iterator[TrainingSnapshot]:
        self._seen = {time: snapshot for time, snapshot in self._seen.items() if time > at}
        while (at := next_retune(self._plant.settings, self._plant.zone, at)) <= _end(self._plant, self._agenda):
            if at not in self._seen:
                self._run_until(at)
            yield self._seen[at]

    def _start_again(self) -> None:
        self._replay = Replay(self._plant, retuner=None)
        self._to_do = deque(item for item in self._agenda if item.kind is not _Kind.DRAW)
        self._seen = {}

    def _run_until(self, until: float) -> None:
        if any(at > until for at in self._seen):
            # A retune that came before its time has moved the schedule.
            self._start_again()
        reported = []
        while self._to_do and self._to_do[0].at < until:
            at, kind, place = self._to_do.popleft()
            if kind is _Kind.ACTION:
                self._replay.run_until(at, with_sample=False)
                self._replay.driver.send(self._actions[place][1])
            else:
                with suppress(UserError):
                    reported.append(_checked_assay(self._plant, place, at))
        self._replay.run_until(until, with_sample=False)
        self._replay.report(*reported)
        self._seen[until] = self._replay.driver.engine.snapshot()


def backtest(
    plant: Plant,
    progress: Progress = no_progress,
    on_publish: OnPublish | None = None,
    training_delay: float = TRAINING_DELAY,
    actions: Mapping[float, events.Event] | None = None,
    workers: int | None = None,
) -> Backtest:
    """`actions` are things that people do, by their time, besides declaring the plant's events as each starts.

    `workers` are further processes, which train ahead. They change nothing but the time that it takes.
    """
    all_actions: _Actions = [
        *((event.start, events.PlantEventChanged(event)) for event in plant.events),
        *lab_input_reports(plant),
        *(actions or {}).items(),
    ]
    agenda = _agenda(plant, [at for at, _ in all_actions])
    workers = useful_workers(len(plant.results)) if workers is None else workers
    with training_ahead(_Scout(plant, all_actions, agenda).snapshots_after, workers) as retuner:
        return _play(Replay(plant, on_publish, training_delay, retuner), plant, all_actions, agenda, progress)


def _play(replay: Replay, plant: Plant, actions: _Actions, agenda: list[_Item], progress: Progress) -> Backtest:
    result = Backtest(replay.control_time, replay.driver.engine)
    for done, (at, kind, place) in enumerate(agenda):
        replay.run_until(at, with_sample=kind >= _Kind.DRAW)
        if kind is _Kind.ACTION:
            replay.driver.send(actions[place][1])
            continue
        if kind is _Kind.DRAW:
            result.draws.append(replay.draw(plant.results[place]))
            progress(done / len(agenda), f"assay {place + 1} of {len(plant.results)}")
            continue
        try:
            assay = _checked_assay(plant, place, at)
        except UserError as error:
            result.outcomes[place] = AssayOutcome("unused", str(error))
        else:
            replay.report(assay)
    replay.run_until(_end(plant, agenda), with_sample=True)
    result.outcomes |= replay.driver.outcomes
    result.models = [model.record for model in replay.driver.models.values()]
    result.failures = replay.driver.failures
    result.found_stops = found_stops(plant.settings, replay.driver.engine.watch.stops)
    return result


def _checked_assay(plant: Plant, place: int, at: float) -> Assay:
    """Raises UserError if the daemon would refuse the result."""
    lab = plant.results[place]
    check_result(lab, plant.settings, at)
    return Assay(place, lab.drawn_at, at, lab.value, "import", lab.sample_id)


def _end(plant: Plant, agenda: list[_Item]) -> float:
    return max(agenda[-1].at, float(plant.readings.times[-1]))


def lab_input_reports(plant: Plant) -> Iterator[tuple[float, events.LabInputChanged]]:
    end = max([plant.readings.times[-1], *(result.drawn_at for result in plant.results[-1:])])
    for name, series in plant.lab_inputs.items():
        for assay in series.assays.values():
            if assay.reported_at <= end:
                yield assay.reported_at, events.LabInputChanged(name, [assay])


def sample_period(settings: SensorSettings, readings: Readings) -> float:
    """An export's rows may be further apart than live samples. Only its first rows count, to avoid a look-ahead."""
    gaps = np.diff(readings.times[:_ROWS_FOR_THE_PERIOD])
    return max(settings.sample_period, float(np.median(gaps)) if len(gaps) else 0.0)


def _agenda(plant: Plant, action_times: list[float]) -> list[_Item]:
    agenda = [_Item(at, _Kind.ACTION, place) for place, at in enumerate(action_times)]
    for place, result in enumerate(plant.results):
        reported_at = result.reported_at or result.drawn_at
        agenda.append(_Item(result.drawn_at, _Kind.DRAW, place))
        agenda.append(
            _Item(reported_at, _Kind.REPORT if reported_at > result.drawn_at else _Kind.INSTANT_REPORT, place)
        )
    return sorted(agenda)

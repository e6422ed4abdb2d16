"""One sensor's period beside the one before, and what needs attention."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from softsensor.adapters.store.samples.trend import Trend
from softsensor.adapters.store.sensor.published import fresh_for
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.adapters.store.store import Store
from softsensor.commissioning.weekly.figures import Figures, Tally
from softsensor.core.advice.spec import limits_of
from softsensor.core.output.performance import MIN_AVAILABILITY
from softsensor.core.records import Assay, Status
from softsensor.core.settings import GRADE, SensorSettings
from softsensor.core.times import rough_duration
from softsensor.numerics.types import Floats

_TREND_POINTS = 600
_LEAST_ON_SPEC = 0.95
# A notice needs attention once it has stood for this share of the period.
_LASTING_NOTICE = 0.05
_NOTICES_NAMED = 3


@dataclass(frozen=True)
class SensorSummary:
    name: str
    settings: SensorSettings
    now: Figures | None  # None if nothing was published
    before: Figures | None
    attention: list[str]
    trend: Trend
    assays: list[Assay]  # those that were taken


def summarise(store: Store, sensor: str, settings: SensorSettings, start: float, end: float) -> SensorSummary:
    repository = SensorRepository(store, sensor, settings)

    def figures(first: float, last: float) -> Figures | None:
        tally = Tally(fresh_for(settings))
        for block in store.samples.prediction_blocks(sensor, first, last):
            tally.add(block, limits_of(settings, _grades_at(store, sensor, settings, block.times)))
        return tally.figures(repository.published.period_performance(first, last))

    now = figures(start, end)
    attention = [*_faults_of_period(now, settings), *_faults_at_end(store, sensor, settings, end)]
    attention += _open_decisions(repository)
    outcomes = repository.lab.outcomes()
    assays = repository.lab.assays(start, end, include_retired=True)
    return SensorSummary(
        name=sensor,
        settings=settings,
        now=now,
        before=figures(2 * start - end, start),
        attention=attention,
        trend=store.samples.trend(sensor, start, end, _TREND_POINTS, inputs=()),
        assays=[assay for assay in assays if assay.id in outcomes and outcomes[assay.id].state == "taken"],
    )


def _grades_at(store: Store, sensor: str, settings: SensorSettings, times: Floats) -> Floats:
    """NaN where the grade is not known, or does not matter."""
    if not settings.spec_by_grade:
        return np.full(len(times), np.nan)
    readings = store.samples.readings(sensor, (GRADE,), times[0], times[-1])
    return np.asarray(readings.good_values[readings.times.searchsorted(times), 0])


def _faults_of_period(figures: Figures | None, settings: SensorSettings) -> Iterator[str]:
    if figures is None:
        yield "Nothing was published in this period. Check that the daemon runs."
        return
    scores, performance = figures.scores, figures.scores.performance
    if scores.ok_for_control < MIN_AVAILABILITY and figures.shed_by:
        yield f"It was in control {scores.ok_for_control:.0%} of the time. Deal with what shed it most."
    if figures.on_spec is not None and figures.on_spec < _LEAST_ON_SPEC:
        yield f"The product was off spec {1 - figures.on_spec:.0%} of the time. Look at the set point."
    if performance.held:
        yield f"Assays held back: {performance.held}. Correct or retract each, or force it in."
    if performance.rmse is None:
        yield "No assay could be compared with a published value. Check that lab results are arriving."
    elif settings.tolerance and performance.rmse > settings.tolerance:
        yield "The error against the lab is larger than the tolerance. Check the instruments and the draw times."
    elif performance.rmse > (performance.last_lab_rmse or 0):
        yield "The last lab value was the better guess. Check the instruments and the draw times."
    for notice, seconds in list(figures.notices.items())[:_NOTICES_NAMED]:
        if seconds > _LASTING_NOTICE * (scores.end - scores.start):
            yield f"For {rough_duration(seconds)}: {notice}."


def _faults_at_end(store: Store, sensor: str, settings: SensorSettings, end: float) -> Iterator[str]:
    [last] = store.samples.predictions_at(sensor, [end])
    if last is None:
        return
    # A running daemon may not have stored its newest samples yet.
    if end - last.at > 2 * fresh_for(settings):
        yield f"Its last sample was {rough_duration(end - last.at)} before the end. Check that the daemon runs."
    elif last.status is not Status.GOOD:
        yield f"At the end its status was {last.status.replace('_', ' ')}: {last.reason}."


def _open_decisions(repository: SensorRepository) -> Iterator[str]:
    registry = repository.state.registry()
    if registry.shadow:
        yield f"Model {registry.shadow} waits for approval."
    if registry.pinned:
        yield f"Model {registry.serving} is held after a rollback, so no retune runs. Release it."
    for batch in repository.lab.files.held():
        yield f"The lab file {batch.name} is not used: {batch.doubt}. Accept it or undo it."

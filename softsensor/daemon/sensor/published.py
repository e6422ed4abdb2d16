"""Sets what was really published beside the assays."""

from dataclasses import dataclass
from math import inf

import numpy as np

from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.core.output.performance import Performance, Published, assess
from softsensor.core.records import Assay, Status
from softsensor.core.settings import SensorSettings

_RECENT_ASSAYS = 30


@dataclass(frozen=True)
class PeriodPerformance:
    start: float
    end: float
    performance: Performance
    availability: float  # this and the next are shares of the time in service
    ok_for_control: float


def published_at(repository: SensorRepository, assays: list[Assay]) -> list[Published]:
    # Just before the draw, so that an assay entered at that very moment has no part in it.
    predictions = repository.samples.predictions_at(
        repository.sensor, [min(a.drawn_at, a.reported_at - 0.001) for a in assays]
    )
    outcomes, longest = repository.records.outcomes(repository.sensor), fresh_for(repository.settings)
    return [
        Published(assay, outcomes.get(assay.id), shown if shown and assay.drawn_at - shown.at <= longest else None)
        for assay, shown in zip(assays, predictions, strict=True)
    ]


def recent_performance(repository: SensorRepository) -> Performance:
    assays = repository.records.assays(repository.sensor)[-_RECENT_ASSAYS - 1 :]
    return assess(published_at(repository, assays), start=assays[1].drawn_at if len(assays) > _RECENT_ASSAYS else -inf)


def period_performance(repository: SensorRepository, start: float, end: float) -> PeriodPerformance:
    good = for_control = excused = 0.0
    previous = None
    for block in repository.samples.prediction_blocks(repository.sensor, start, end):
        if previous is None:
            previous = block.times[0]
            # Time before the sensor's first sample is no fault of its own.
            start = start if repository.samples.predictions_at(repository.sensor, [start])[0] else float(previous)
        # Each sample stands for the time since the one before it, but not for a time when none was made.
        spans = np.diff(block.times, prepend=previous)
        spans[spans > fresh_for(repository.settings)] = 0
        good += spans[block.status == Status.GOOD.code].sum()
        for_control += spans[block.ok_for_control].sum()
        excused += spans[block.status == Status.OUT_OF_SERVICE.code].sum()
        previous = block.times[-1]
    assays = repository.records.assays(repository.sensor, end=end, include_retired=True)
    first = max(sum(assay.drawn_at < start for assay in assays) - _RECENT_ASSAYS, 0)
    in_service = max(end - start - excused, 0.001)
    performance = assess(published_at(repository, assays[first:]), start)
    return PeriodPerformance(start, end, performance, good / in_service, for_control / in_service)


def fresh_for(settings: SensorSettings) -> float:
    """How long a sample stands for the present."""
    return max(3 * settings.sample_period, 10)

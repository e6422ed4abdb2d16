"""Sets what was really published beside the assays."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import numpy as np

from softsensor.adapters.store.samples.samples import Samples
from softsensor.adapters.store.sensor.lab_record import LabRecord
from softsensor.core.output.performance import Performance, Published, assess
from softsensor.core.records import Assay, Prediction, Status
from softsensor.core.settings import SensorSettings
from softsensor.errors import DeclinedError

_RECENT_ASSAYS = 30


@dataclass(frozen=True)
class PeriodPerformance:
    start: float
    end: float
    performance: Performance
    availability: float  # this and the next are shares of the time in service
    ok_for_control: float


class PublishedRecord:
    def __init__(self, samples: Samples, sensor: str, settings: SensorSettings, lab: LabRecord) -> None:
        self._samples = samples
        self._sensor = sensor
        self._fresh_for = fresh_for(settings)
        self._lab = lab

    def at_draws(self, assays: list[Assay]) -> list[Published]:
        # Just before the draw, so that an assay entered at that very moment has no part in it.
        times = [min(assay.drawn_at, assay.reported_at - 0.001) for assay in assays]
        rows = []
        for assay, shown in zip(assays, self._samples.predictions_at(self._sensor, times), strict=True):
            is_fresh = shown is not None and assay.drawn_at - shown.at <= self._fresh_for
            rows.append(Published(assay, self._lab.outcome(assay.id), shown if is_fresh else None))
        return rows

    def first_and_last_value(self, start: float, end: float) -> tuple[Prediction, Prediction]:
        """The values that stood at either end of the period; or, where none did, the nearest inside it."""
        at_start, at_end = self._samples.predictions_at(self._sensor, [start, end])
        first = at_start if self._stands(at_start, start) else next(self._ends_of_values(start, end), None)
        last = at_end if self._stands(at_end, end) else next(reversed([*self._ends_of_values(start, end)]), None)
        if first is None or last is None or first.at >= last.at:
            raise DeclinedError("fewer than two values were published in that period; choose a longer one")
        return first, last

    def _stands(self, shown: Prediction | None, at: float) -> bool:
        return shown is not None and shown.value is not None and at - shown.at <= self._fresh_for

    def _ends_of_values(self, start: float, end: float) -> Iterator[Prediction]:
        """The first and the last sample with a value, of each block."""
        for block in self._samples.prediction_blocks(self._sensor, start, end):
            if rows := np.flatnonzero(~np.isnan(block.value)).tolist():
                yield block[rows[0]]
                yield block[rows[-1]]

    def recent_performance(self) -> Performance:
        # One assay more supplies the last lab value for the first that is scored.
        assays = self._lab.assays()[-_RECENT_ASSAYS - 1 :]
        start = assays[1].drawn_at if len(assays) > _RECENT_ASSAYS else -inf
        return assess(self.at_draws(assays), start)

    def period_performance(self, start: float, end: float) -> PeriodPerformance:
        good = for_control = excused = 0.0
        previous = None
        for block in self._samples.prediction_blocks(self._sensor, start, end):
            if previous is None:
                previous = float(block.times[0])
                if self._samples.predictions_at(self._sensor, [start]) == [None]:
                    # The time before the sensor's first sample is no fault of its own.
                    start = previous
            # Each sample stands for the time since the one before it, but not for a time when none was made.
            spans = np.diff(block.times, prepend=previous)
            spans[spans > self._fresh_for] = 0
            good += spans[block.status == Status.GOOD.code].sum()
            for_control += spans[block.ok_for_control].sum()
            excused += spans[block.status == Status.OUT_OF_SERVICE.code].sum()
            previous = float(block.times[-1])
        assays = self._lab.assays(end=end, include_retired=True)
        first = max(sum(assay.drawn_at < start for assay in assays) - _RECENT_ASSAYS, 0)
        in_service = max(end - start - excused, 0.001)
        performance = assess(self.at_draws(assays[first:]), start)
        return PeriodPerformance(start, end, performance, good / in_service, for_control / in_service)


def fresh_for(settings: SensorSettings) -> float:
    """How long a sample stands for the present."""
    return max(3 * settings.sample_period, 10)

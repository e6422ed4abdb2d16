"""The simulated evaporator with an analyser or grades, recorded once and replayed through an engine."""

import copy
from functools import cache

import numpy as np

from softsensor.core.records import Assay
from softsensor.core.settings import SensorSettings
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.sources import LivePlant
from softsensor.studies.plant import input_readings
from tests.support import toy

PERIOD = 180.0
HOUR = 20  # rows
DAY = 24 * HOUR


@cache
def recording(signals, days):
    plant = Evaporator(1, DEFAULT_START, cleaning=False, signals=signals)
    return LivePlant(plant).settings | {"sample_period": PERIOD}, plant.record(days, PERIOD)


class Site:
    """The sensor has a model of the first `trained_on` rows. A test may alter the readings that are still to come."""

    def __init__(self, signals, days, trained_on, **changes):
        table, self.history = recording(signals, days)
        self.settings = SensorSettings.model_validate(table | changes)
        self.readings = input_readings(self.history.tags, self.settings)
        self.sensor = toy.Sensor(self.settings)
        self.row = trained_on
        self.sensor.feed(self.readings[:trained_on])
        self.sensor.report(*toy.assays(self.history.assays, self.sensor.now))
        self.sensor.retune()

    def copy(self):
        return copy.deepcopy(self, {id(self.history): self.history})

    def column(self, tag):
        """The values to come."""
        return self.readings.values[self.row :, list(self.settings.read_tags).index(tag)]

    def run(self, rows, at_once=True):
        """Returns what is published, and the errors against the truth. Assays are reported as they come."""
        start, end, times = self.row, self.row + rows, self.readings.times
        shown = []
        for place, result in enumerate(self.history.assays):
            if times[start - 1] < result.reported_at <= times[end - 1]:
                shown += self._feed(int(times.searchsorted(result.reported_at)) + 1, at_once)
                self.sensor.report(Assay(place, result.drawn_at, result.reported_at, result.value, "import"))
        shown += self._feed(end, at_once)
        return shown, np.array([one.value for one in shown], dtype=float) - self.history.truth[start:end]

    def _feed(self, end, at_once):
        starts = [self.row] if at_once else range(self.row, end)
        parts = [self.readings[start : end if at_once else start + 1] for start in starts]
        self.row = end
        return [one for part in parts if len(part) for one in self.sensor.feed(part)]

    @property
    def causes(self):
        return self.sensor.assess().causes

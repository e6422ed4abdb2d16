"""The simulated evaporator with a sensor on it, both in this process, a minute at a time."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np

from softsensor.core.records import Assay
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.readings import Readings
from softsensor.simulator.evaporator import DEFAULT_START, TAGS, Evaporator
from softsensor.simulator.sources import LivePlant
from softsensor.studies.backtest.replay import Replay
from softsensor.studies.plant import Plant

MINUTE, DAY = 60.0, 86400.0
HISTORY_DAYS = 30
MOST_DAYS = 33


def commissioned_plant(seed, days=HISTORY_DAYS):
    """The plant after its days of history under the operators, and that history."""
    plant = Evaporator(seed, DEFAULT_START - days * DAY)
    return plant, plant.record(days)


class SensedPlant:
    """`time_error` is the most by which each assay's stated draw time is wrong, in seconds."""

    def __init__(self, seed, time_error=0.0, history_days=HISTORY_DAYS, settings=None):
        self.plant, history = commissioned_plant(seed, history_days)
        table = LivePlant(self.plant).settings | {"sample_period": "1min"} | (settings or {})
        self._settings = SensorSettings.model_validate(table)
        self._rng, self._time_error = np.random.default_rng(seed), time_error
        times = history.times[0] + MINUTE * np.arange((history_days + MOST_DAYS) * 1440)
        shape = len(times), len(TAGS)
        self._log = Readings(times, np.zeros(shape), np.zeros(shape, np.uint8))
        self._rows = len(history.times)
        self._log.values[: self._rows] = np.column_stack([tag.values for tag in history.tags.values()])
        self._published = []
        self._replay = Replay(Plant("evaporator", self._settings, self._log, [], ZoneInfo("UTC")), self._note)
        self.engine = self._replay.driver.engine
        self.assays = []
        self._replay.run_until(self.plant.now, with_sample=True)
        self._replay.report(*map(self._assay, history.assays))

    @property
    def readings(self):
        """So far."""
        return self._log[: self._rows]

    def step(self, minutes=1):
        """Runs on, and returns what was published at each minute."""
        self._published = []
        for row in range(self._rows, self._rows + minutes):
            self.plant.step_to(self._log.times[row])
            self._log.values[row] = self.plant.read()
        self._rows += minutes
        self._replay.run_until(self.plant.now, with_sample=True)
        if results := self.plant.take_assays():
            self._replay.report(*map(self._assay, results))
        return self._published

    def _note(self, published):
        self._published += published.predictions

    def _assay(self, result):
        result = replace(result, drawn_at=result.drawn_at + self._time_error * self._rng.uniform(-1, 1))
        self.assays.append(result)
        return Assay(len(self.assays), result.drawn_at, result.reported_at, result.value, "opcua")

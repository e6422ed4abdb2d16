"""Another sensor's value in the past, which is found by replaying that sensor's own history."""

from collections.abc import Mapping

import numpy as np

from softsensor.core.records import Prediction, Status
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.alignment import align
from softsensor.core.signals.readings import Quality, Readings, TagSeries
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.plant import Plant


def replayed(plant: Plant) -> TagSeries:
    """As in the daemon, only a value whose status is good counts."""
    published: list[Prediction] = []
    backtest(plant, on_publish=lambda batch: published.extend(batch.predictions))
    values = [one.value if one.status is Status.GOOD else np.nan for one in published]
    return TagSeries(np.array([one.at for one in published]), np.array(values, dtype=float))


def with_other_sensors(readings: Readings, settings: SensorSettings, values: Mapping[str, TagSeries]) -> Readings:
    if not values:
        return readings
    columns = [list(settings.read_tags).index(name) for name in values]
    others = align(list(values.values()), readings.times)
    filled = Readings(readings.times, readings.values.copy(), readings.quality.copy())
    filled.values[:, columns] = others.values
    # It is missing, not bad, so that what the store already has of that time stands.
    filled.quality[:, columns] = np.where(np.isnan(others.values), Quality.MISSING, Quality.GOOD)
    return filled

"""Made-up samples and records to put in a store."""

from dataclasses import replace
from functools import cache

import numpy as np

from softsensor.adapters.store.settings import StoreSettings
from softsensor.adapters.store.store import Store
from softsensor.core.records import Assay, Prediction, Sample, Status
from softsensor.core.signals.readings import Quality, Readings
from tests.support import toy

T0 = 1_700_000_000.0
DAY = 86400.0
INPUTS = ("T1", "F1")


def open_store(folder, simulated=False, **settings):
    return Store(folder, StoreSettings(**settings), simulated)


def sample(at, value=50.0, readings=(1.0, 2.0), sensor="Lout", inputs=INPUTS, status=Status.GOOD, reason=""):
    values = np.array(readings, float)
    quality = np.where(np.isnan(values), Quality.MISSING, Quality.GOOD).astype(np.uint8)
    numbers = [None] * 5 if value is None else [value, value - 1, value + 1, 0.25, value]
    return Sample(sensor, inputs, values, quality, Prediction(at, status, reason, *numbers, status == Status.GOOD, 3))


def noisy_samples(count, start=T0, step=5.0, sensor="Lout", inputs=INPUTS):
    noise = np.random.default_rng(int(start)).normal(50, 1, (count, 1 + len(inputs)))
    return [sample(start + step * k, float(row[0]), row[1:], sensor, inputs) for k, row in enumerate(noise)]


def readings(times, values):
    table = np.array(values, float).reshape(len(times), -1)
    return Readings(np.array(times, float), table, np.where(np.isnan(table), Quality.MISSING, 0).astype(np.uint8))


def assay(id=1, drawn_at=T0, value=48.5, **changes):
    return Assay(id, drawn_at, drawn_at + 1800, value, "hand", **changes)


@cache
def _trained():
    return toy.trained(toy.plant(assays=22)).fitted.model


def model(version=1, trained_at=T0):
    figures = {"assays": 40, "C": 10, "sigma": 0.5, "verdict": "better", "error": 0.3, "seconds": 2.0}
    return replace(_trained(), record=replace(_trained().record, version=version, trained_at=trained_at, **figures))

"""A simulated export of many tags, of which five make the product."""

from zoneinfo import ZoneInfo

import numpy as np
from scipy.signal import lfilter

from softsensor.core.records import LabResult
from softsensor.core.settings import InputSettings, SensorSettings
from softsensor.core.signals.alignment import align
from softsensor.core.signals.readings import TagSeries
from softsensor.studies.plant import Plant

START, PERIOD, ROWS_PER_ASSAY, RUN_IN = 1.7e9, 60.0, 30, 60


def wide_plant(seed: int, tags: int = 50, assays: int = 400, noise: float = 0.3) -> tuple[Plant, list[int]]:
    """The plant and the places of its five true inputs.

    Tags move at speeds from minutes to hours, and share a third of their variance in groups. The true ones act
    after dead times of up to 20 minutes: one linearly through a lag, one saturating, one as a square, and two only
    as a product. The product also drifts.
    """
    rng = np.random.default_rng(seed)
    rows = RUN_IN + assays * ROWS_PER_ASSAY

    def wandering(minutes: float) -> np.ndarray:
        keep = np.exp(-1 / minutes)
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.standard_normal(rows))

    groups = [wandering(60) for _ in range(6)]
    x = [0.8 * wandering(10 ** rng.uniform(0.7, 2.5)) + 0.6 * groups[tag % 6] for tag in range(tags)]
    true = rng.choice(tags, 5, replace=False).tolist()
    a, b, c, d, e = (np.roll(x[tag], rng.integers(21)) for tag in true)
    product = lfilter([0.2], [1, -0.8], a) + 1.5 * np.tanh(b) + 0.6 * c**2 + d * e + 0.4 * wandering(1500)
    times = START + PERIOD * np.arange(rows)
    drawn = np.arange(RUN_IN, rows, ROWS_PER_ASSAY)
    values = 240 + 5 * (product[drawn] + noise * rng.standard_normal(assays))
    results = [
        LabResult(at, value, at + 1200) for at, value in zip(times[drawn].tolist(), values.tolist(), strict=True)
    ]
    series = [TagSeries(times, 10 ** rng.uniform(-1, 2) * (tag + rng.uniform(5, 50))) for tag in x]
    settings = SensorSettings(inputs={"any": InputSettings()}, sample_period=PERIOD, lag_range=40 * PERIOD)
    settings = settings.model_copy(update={"inputs": {f"TI{100 + tag}": InputSettings() for tag in range(tags)}})
    return Plant("product", settings, align(series), results, ZoneInfo("UTC")), sorted(true)

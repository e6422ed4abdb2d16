"""A small simulated plant whose truth is known: y = 50 + 4 a(t − 3 min) − 2 b(t − 1 min)."""

from zoneinfo import ZoneInfo

import numpy as np

from softsensor.core.engine import Engine
from softsensor.core.lifecycle.refit import Model, refit
from softsensor.core.lifecycle.retune import retune
from softsensor.core.records import Assay, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import cut_window
from softsensor.core.signals.readings import Readings
from softsensor.studies.plant import Plant

START = 1_700_000_040.0
MINUTE = 60.0
TABLE = {"sample_period": "1min", "lag_range": "40min", "min_assays": 20, "retune_every": "5h"}


def settings(inputs=None, **changes):
    tags = {name: {} for name in "abc"} | (inputs or {})
    return SensorSettings.model_validate(TABLE | {"inputs": tags} | changes)


def readings(times, values):
    values = np.array(values, dtype=float).reshape(len(times), -1)
    return Readings(np.array(times, dtype=float), values, np.isnan(values).astype(np.uint8))


def plant(assays=50, seed=0, **changes):
    """Rows each minute; an assay every 15 minutes, reported 10 minutes late."""
    rng = np.random.default_rng(seed)
    minutes = np.arange(60 + 15 * assays)
    periods = rng.uniform(40, 150, (3, 3))
    values = np.sin(2 * np.pi * minutes[:, None, None] / periods + rng.uniform(0, 6, (3, 3))).sum(axis=2) + 10
    truth = 50 + 4 * (np.roll(values[:, 0], 3) - 10) - 2 * (np.roll(values[:, 1], 1) - 10)
    times = START + MINUTE * minutes
    rows = minutes[45::15][:assays]
    results = [LabResult(times[row], truth[row] + rng.normal(0, 0.2), times[row] + 10 * MINUTE) for row in rows]
    return Plant("toy", settings(**changes), readings(times, values), results, ZoneInfo("UTC"))


def trained(toy, rows=None):
    """An engine that has seen the first `rows` of the plant, and has a model of the assays reported by then."""
    engine = Engine(toy.settings)
    screened = engine.observe(toy.readings[:rows])
    for index, result in enumerate(toy.results):
        if result.reported_at <= screened.times[-1]:
            window = cut_window(toy.settings, screened, result.drawn_at, engine.watch.holds)
            engine.put_assay(Assay(index, result.drawn_at, result.reported_at, result.value, "import"), window)
    refresh(engine)
    train_now(engine)
    return engine


def refresh(engine):
    engine.fitted = refit(engine.ledger(), engine.model)


def train_now(engine):
    job = engine.plan_retune()
    result = retune(job)
    record, roster = engine.judge_retune(job, result, engine.watch.last_at, 0.0)
    engine.adopt(roster, Model.load(record) if record.outcome == "promoted" else engine.model, result.retired)
    refresh(engine)
    return record

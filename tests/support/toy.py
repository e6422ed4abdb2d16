"""A small simulated plant whose truth is known: y = 50 + 4 a(t − 3 min) − 2 b(t − 1 min)."""

from zoneinfo import ZoneInfo

import numpy as np

from softsensor.core import effects, events
from softsensor.core.lifecycle.retune import retune
from softsensor.core.records import Assay, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import cut_window
from softsensor.core.signals.readings import Readings
from softsensor.studies.backtest.driver import OfflineDriver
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


class Sensor(OfflineDriver):
    """An engine that a test drives by hand. A retune ends only when the test calls `retune`."""

    def __init__(self, settings, state=None):
        super().__init__(settings, ZoneInfo("UTC"), START, training_delay=0, state=state)
        self.readings = None  # all that it has been fed, with their quality

    @property
    def now(self):
        return self.engine.watch.last_at

    @property
    def fitted(self):
        return self.engine.fitted

    def feed(self, rows):
        """Returns the predictions."""
        published = self.send(events.SamplesTaken(rows))
        if self.now >= self.fitted.first_future_draw:
            self.send(events.TimePassed(self.now))
        tags = rows.values.shape[1]
        parts = [self.readings] * bool(self.readings)
        for signals in (part.readings for part in published):
            parts.append(Readings(signals.times, signals.values[:, :tags], signals.quality[:, :tags]))
        columns = ([getattr(part, name) for part in parts] for name in ("times", "values", "quality"))
        self.readings = Readings(*map(np.concatenate, columns))
        return [prediction for part in published for prediction in part.predictions]

    def report(self, *assays):
        engine = self.engine
        windows = [cut_window(engine.settings, self.readings, assay.drawn_at, engine.stale_after) for assay in assays]
        self.send(events.AssaysChanged(list(zip(assays, windows, strict=True))))

    def declare(self, event):
        self.send(events.PlantEventChanged(event))

    def decide(self, decision):
        self.send(events.ModelDecided(decision))

    def assess(self, at=None):
        return self.engine.evaluate(at or self.now).assessment

    def retune(self):
        """Returns the new model's record; or the reason why there is none."""
        self._training = None
        effect, *_ = self.engine.handle(events.RetuneTurnCame(self.now))
        if isinstance(effect, effects.DropRetune):
            return effect.reason
        self.send(events.RetuneDone(self.now, effect.job, retune(effect.job), 0.0))
        return self.models[effect.job.version].record

    @property
    def wants_a_retune(self):
        return self._training is not None


def assays(results, until):
    """Those that have been reported by then."""
    return [
        Assay(place, result.drawn_at, result.reported_at, result.value, "import")
        for place, result in enumerate(results)
        if result.reported_at <= until
    ]


def trained(toy, rows=None):
    """A sensor that has seen the first `rows` of the plant, and has a model of the assays reported by then."""
    sensor = Sensor(toy.settings)
    sensor.feed(toy.readings[:rows])
    sensor.report(*assays(toy.results, sensor.now))
    sensor.retune()
    return sensor

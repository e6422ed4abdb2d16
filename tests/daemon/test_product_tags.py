"""An analyser and grades give the same live, after restarts and in a backtest, and show wherever values do."""

import asyncio
from dataclasses import replace
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.store import Store
from softsensor.config import Config
from softsensor.core.signals.readings import Quality
from softsensor.core.signals.words import number_of
from softsensor.daemon.housekeeping import Housekeeping
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.training.retunes import Retunes
from softsensor.studies.plant import Plant
from tests.daemon.test_one_engine import SetClock, SlowTrainer, assert_same, published_by_a_backtest
from tests.support import toy

TABLE = {"analyser": {"dead_time": "5min", "valid": {}}, "grade": {"transition": "10min"}, "retune_every": "100h"}
CONFIG = Config.model_validate({"sensors": {"toy": toy.settings(**TABLE).model_dump()}})
LEVELS = {"Fine": 0.0, "Coarse": 30.0}
GRADES = np.array(list(LEVELS))[np.arange(810) // 140 % 2]


@cache
def plant():
    """The toy, with a disturbance that only the analyser sees. The analyser is invalid for a while, and spikes once."""
    plain = toy.plant(assays=50)
    times, (a, b, _) = plain.readings.times, plain.readings.values.T
    rows = np.arange(len(times))
    added = np.array([LEVELS[grade] for grade in GRADES]) + 0.6 * np.sin(rows / 9) + 0.6 * np.sin(rows / 23)
    truth = 50 + 4 * (np.roll(a, 3) - 10) - 2 * (np.roll(b, 1) - 10) + added
    analyser = (truth + 2 + np.random.default_rng(0).normal(0, 0.1, len(rows)))[rows // 5 * 5 - 5]
    analyser[640:645] += 20
    valid = (rows < 600) | (rows >= 612)
    values = np.column_stack([plain.readings.values, analyser, valid, [number_of(grade) for grade in GRADES]])
    results = [replace(one, value=one.value + added[times.searchsorted(one.drawn_at)]) for one in plain.results]
    return Plant("toy", CONFIG.sensors["toy"], toy.readings(times, values), results, ZoneInfo("UTC"))


async def run_live(folder, restart_at=()):
    clock, runners, shown = SetClock(), {}, []
    trainer = SlowTrainer(clock)
    retunes = Retunes(runners, lambda: CONFIG.training, trainer)
    training = asyncio.create_task(retunes.run())
    readings, store = plant().readings, None
    for row, clock.time in enumerate(readings.times.tolist()):
        if row == 0 or row in restart_at:
            if store:
                store.close()
            store = Store(folder, CONFIG.store)
            runner = SensorRunner("toy", CONFIG.sensors["toy"], CONFIG.zone, store, clock, retunes.queue)
            runners["toy"] = runner
            await runner.start()
        for result in (result for result in plant().results if result.reported_at == clock.time):
            await actions.take_results(runner, [result], "opcua", runner.entry("test"))
        runner.note_time(clock.time)
        while retunes.latest("toy").is_active and not clock.time < (trainer.ready_at or 0):
            await asyncio.sleep(0.002)
        tags = [TagValue(value, Quality.GOOD) for value in readings.values[row, :-1]]
        word = TagValue(np.nan, Quality.BAD, "is text, not a number", str(GRADES[row]))
        sample = runner.sample(clock.time, [*tags, word])
        store.samples.append([sample])
        await Housekeeping(store, clock, runners).save_state(older_than=600)
        shown.append((sample.prediction, runner.latest.assessment.correction))
    training.cancel()
    await asyncio.wait([training])
    store.close()
    return [prediction for prediction, _ in shown], np.array([correction for _, correction in shown])


def test_the_daemon_with_restarts_publishes_what_a_backtest_does(tmp_path):
    # Before the first model, in a transition, with the analyser invalid, after its spike, and between two results.
    live, corrections = asyncio.run(run_live(tmp_path, restart_at={200, 564, 606, 647, 752}))
    assert {"good", "transition", "collecting"} <= {shown.status for shown in live}
    assert (abs(corrections[[606, 647, 752]]) > 0.01).all()
    assert_same(live, published_by_a_backtest(plant(), {}))


@pytest.mark.parametrize("row", [558, 702])
def test_a_later_analyser_or_grade_never_changes_an_earlier_prediction(row):
    readings = plant().readings
    values = readings.values.copy()
    values[row + 1 :, -3:] = np.random.default_rng(row).integers(0, 3, values[row + 1 :, -3:].shape)
    other = replace(plant(), readings=toy.readings(readings.times, values))
    assert_same(published_by_a_backtest(other, {})[: row + 1], published_by_a_backtest(plant(), {})[: row + 1])

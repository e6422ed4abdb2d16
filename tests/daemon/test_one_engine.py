"""A backtest figure is a promise about the live system."""

import asyncio
from dataclasses import astuple, replace
from functools import cache

import numpy as np
import pytest

from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.store import Store
from softsensor.config import Config
from softsensor.core.signals.readings import Quality, Readings
from softsensor.daemon.housekeeping import Housekeeping
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.training.retunes import Retunes
from softsensor.studies.backtest.replay import backtest
from tests.support import toy

CONFIG = Config.model_validate({"sensors": {"toy": toy.settings().model_dump()}})


@cache
def troubled_plant():
    """With a spell of bad readings, a freeze and a mistyped assay."""
    plant = toy.plant(assays=56)
    values = plant.readings.values.copy()
    values[500:530, 0] = np.nan
    values[690:740, 1] = values[690, 1]
    results = list(plant.results)
    results[40] = replace(results[40], value=10 * results[40].value)
    return replace(plant, readings=toy.readings(plant.readings.times, values), results=results)


class SetClock:
    ahead, time = 0.0, toy.START

    def now(self):
        return self.time

    pace = now


async def run_live(folder, restart_at=()):
    plant, clock, predictions = troubled_plant(), SetClock(), []
    retunes = Retunes(lambda: CONFIG)
    training = asyncio.create_task(retunes.run())

    async def start():
        store = Store(folder, CONFIG.store)
        runner = SensorRunner("toy", CONFIG.sensors["toy"], store, clock)
        await runner.start()
        retunes.schedule(runner)
        return store, runner

    async def retune_if_due():
        retunes.start_if_due(runner, clock.time)
        while runner.retrain.is_active:
            await asyncio.sleep(0.01)

    store, runner = await start()
    for row, (clock.time, values) in enumerate(zip(plant.readings.times.tolist(), plant.readings.values, strict=True)):
        if row in restart_at:
            store.close()
            store, runner = await start()
        await retune_if_due()
        for result in (result for result in plant.results if result.reported_at == clock.time):
            await runner.take([result], "opcua", runner.entry("test"))
            await retune_if_due()
        sample = runner.sample(clock.time, [TagValue(v, Quality.BAD if np.isnan(v) else Quality.GOOD) for v in values])
        store.samples.append([sample])
        await Housekeeping(store, clock, {"toy": runner}).save_state(older_than=600)
        predictions.append(sample.prediction)
    training.cancel()
    await asyncio.wait([training])
    store.close()
    return predictions


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    return asyncio.run(run_live(tmp_path_factory.mktemp("live")))


def test_the_daemon_and_a_backtest_give_the_same_predictions(live):
    result, by_time = backtest(troubled_plant(), training_delay=0), {shown.at: shown for shown in live}
    assert len(result.models) > 1
    assert {"good", "uncertain", "collecting"} <= {draw.assessment.status for draw in result.draws}
    for draw in result.draws:
        shown, estimate = by_time[draw.result.drawn_at], draw.assessment.estimate
        assert (shown.status, shown.reason) == (draw.assessment.status, draw.assessment.reason)
        expected = (estimate.value, estimate.lower, estimate.upper) if estimate else (None, None, None)
        assert (shown.value, shown.lower, shown.upper) == pytest.approx(expected, abs=1e-4)


def test_a_restart_gives_what_an_uninterrupted_run_gives(live, tmp_path):
    # While collecting, in a bad spell, in a ramp, and on each side of a freeze being noticed.
    restarted = asyncio.run(run_live(tmp_path, restart_at={100, 515, 612, 697, 720}))
    for got, expected in zip(restarted, live, strict=True):
        assert astuple(got) == pytest.approx(astuple(expected), abs=1e-4)


@pytest.mark.parametrize("row", [450, 705])
def test_changing_later_data_never_changes_an_earlier_prediction(row):
    plant = troubled_plant()
    cut, values = plant.readings.times[row], plant.readings.values.copy()
    values[row + 1 :] = np.random.default_rng(row).normal(size=values[row + 1 :].shape)
    results = [
        replace(r, value=-r.value) if r.reported_at > cut else r for r in plant.results if r.drawn_at < cut + 3600
    ]
    other = replace(plant, readings=Readings(plant.readings.times, values, plant.readings.quality), results=results)
    before, after = ([d.assessment for d in backtest(p).draws if d.result.drawn_at <= cut] for p in (plant, other))
    assert before[-1].estimate
    assert before == after

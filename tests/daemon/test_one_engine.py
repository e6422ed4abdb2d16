"""A backtest figure is a promise about the live system."""

import asyncio
from dataclasses import astuple, replace
from functools import cache
from itertools import cycle

import numpy as np
import pytest

from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.store import Store
from softsensor.config import Config
from softsensor.core.events import ModelDecided
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.records import Assay, LabResult, PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.lab import LabSeries
from softsensor.core.signals.readings import Quality
from softsensor.daemon.housekeeping import Housekeeping
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.training.retunes import Retunes
from softsensor.daemon.training.trainer import Trainer
from softsensor.studies.backtest.replay import backtest
from tests.support import toy

TRAINING_DELAY = 150.0


def minute(row):
    return toy.START + 60.0 * row


# What people do to the models, by its time.
DECISIONS = {minute(655): ModelRegistry.rolled_back, minute(668): ModelRegistry.released}


@cache
def troubled_plant():
    """With bad readings, a freeze, a mistyped assay, a maintenance, and an instrument that changes its unit."""
    plant = toy.plant(assays=60)
    values = plant.readings.values.copy()
    values[500:530, 0] = np.nan
    values[690:740, 1] = values[690, 1]
    values[800:, 0] *= 1000
    results = list(plant.results)
    results[40] = replace(results[40], value=10 * results[40].value)
    declared = [
        PlantEvent(1, "maintenance", minute(560), minute(566), "b"),
        PlantEvent(2, "instrument_changed", minute(800), input="a", gain=1000),
    ]
    return replace(plant, readings=toy.readings(plant.readings.times, values), results=results, events=declared)


@cache
def site_plant():
    """With a lab input, calculated inputs, another sensor's value, and a pump that stops the plant."""
    plant = toy.plant(assays=40)
    times, (a, b, c) = plant.readings.times, plant.readings.values.T
    inputs = {"a": {"lab": True}, "ratio": {"expression": "bc / c"}, "load": {"expression": "a * upstream"}}
    tags = {"bc": {}, "c": {}, "pump": {}}
    settings = SensorSettings.model_validate(toy.TABLE | {"inputs": inputs, "tags": tags, "running": "pump == On"})
    values = np.column_stack([b * c, c, np.ones(len(times)), 1 + np.sin(times / 3000) / 100])
    values[470:474, 1] = 0
    values[520:540, 2] = 0
    values[600:605, 3] = np.nan
    # Some are reported before the product's assay of the same draw, some after it, and some after the next draw.
    delays = cycle([4, 12, 7, 22])
    feed = [Assay(row, times[row], times[row] + 60 * next(delays), a[row], "opcua") for row in range(30, 630, 15)]
    return replace(plant, settings=settings, readings=toy.readings(times, values), lab_inputs={"a": LabSeries(feed)})


class SetClock:
    ahead, time = 0.0, toy.START

    def now(self):
        return self.time

    pace = now


class SlowTrainer(Trainer):
    """The real training process, whose result is kept back until the test's clock says that it is ready."""

    def __init__(self, clock):
        super().__init__()
        self.ready_at, self._clock = None, clock

    async def retune(self, job, limits, progress):
        result = await super().retune(job, limits, progress)
        self.ready_at = job.started_at + TRAINING_DELAY
        while self._clock.time < self.ready_at:
            await asyncio.sleep(0)
        self.ready_at = None
        return result


async def run_live(folder, plant, decisions, restart_at=()):
    clock, runners, predictions = SetClock(), {}, []
    config = Config.model_validate({"sensors": {"toy": plant.settings.model_dump(), "upstream": {"inputs": {"x": {}}}}})
    trainer = SlowTrainer(clock)
    retunes = Retunes(runners, lambda: config.training, trainer)
    training = asyncio.create_task(retunes.run())

    async def start():
        store = Store(folder, config.store)
        runners["toy"] = SensorRunner("toy", config.sensors["toy"], config.zone, store, clock, retunes.queue)
        await runners["toy"].start()
        return store, runners["toy"]

    async def let_retunes_run():
        runner.note_time(clock.time)
        while retunes.latest("toy").is_active and not clock.time < (trainer.ready_at or 0):
            await asyncio.sleep(0.002)

    store, runner = await start()
    for row, (clock.time, values) in enumerate(zip(plant.readings.times.tolist(), plant.readings.values, strict=True)):
        if row in restart_at:
            assert not retunes.latest("toy").is_active
            store.close()
            store, runner = await start()
        await let_retunes_run()
        for event in (event for event in plant.events if event.start == clock.time):
            await actions.add_event(runner, event, runner.entry("test"))
        if decision := decisions.get(clock.time):
            await actions.decide_on_model(runner, decision, runner.entry("test", "decide"))
        for name, series in plant.lab_inputs.items():
            for assay in (assay for assay in series.assays.values() if assay.reported_at == clock.time):
                result = LabResult(assay.drawn_at, assay.value, assay.reported_at)
                await actions.take_results(runner, [result], "opcua", runner.entry("test"), analysis=name)
        for result in (result for result in plant.results if result.reported_at == clock.time):
            await actions.take_results(runner, [result], "opcua", runner.entry("test"))
        await let_retunes_run()
        sample = runner.sample(clock.time, [TagValue(v, Quality.BAD if np.isnan(v) else Quality.GOOD) for v in values])
        store.samples.append([sample])
        await Housekeeping(store, clock, runners).save_state(older_than=600)
        predictions.append(sample.prediction)
    training.cancel()
    await asyncio.wait([training])
    store.close()
    return predictions


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    return asyncio.run(run_live(tmp_path_factory.mktemp("live"), troubled_plant(), DECISIONS))


def published_by_a_backtest(plant, decisions=DECISIONS):
    predictions = []
    backtest(
        plant,
        on_publish=lambda published: predictions.extend(published.predictions),
        training_delay=TRAINING_DELAY,
        actions={at: ModelDecided(decision) for at, decision in decisions.items()},
    )
    return predictions


def assert_same(predictions, expected):
    for got, wanted in zip(predictions, expected, strict=True):
        assert astuple(got) == pytest.approx(astuple(wanted), abs=1e-4)


def test_the_daemon_and_a_backtest_publish_the_same_at_every_sample(live):
    assert {"good", "uncertain", "collecting"} <= {shown.status for shown in live}
    versions = [shown.model_version for shown in live]
    assert versions[655] == versions[654] - 1, "the rollback"
    assert versions[802] < versions[803], "the retune that follows the instrument change, when its delay is over"
    assert_same(published_by_a_backtest(troubled_plant()), live)


def test_a_restart_gives_what_an_uninterrupted_run_gives(live, tmp_path):
    # While collecting, in a bad spell, in a ramp, under a rollback, and on each side of a freeze being noticed.
    assert_same(
        asyncio.run(run_live(tmp_path, troubled_plant(), DECISIONS, restart_at={100, 515, 612, 660, 697, 720, 815})),
        live,
    )


@pytest.mark.parametrize("row", [450, 705])
def test_changing_later_data_never_changes_an_earlier_prediction(row):
    plant = troubled_plant()
    cut, values = plant.readings.times[row], plant.readings.values.copy()
    values[row + 1 :] = np.random.default_rng(row).normal(size=values[row + 1 :].shape)
    results = [
        replace(r, value=-r.value) if r.reported_at > cut else r for r in plant.results if r.drawn_at < cut + 3600
    ]
    values[row + 1 :: 7] = np.nan
    other = replace(plant, readings=toy.readings(plant.readings.times, values), results=results)
    assert_same(published_by_a_backtest(other, {})[: row + 1], published_by_a_backtest(plant, {})[: row + 1])


@cache
def published_at_the_site():
    return published_by_a_backtest(site_plant(), {})


def test_with_every_kind_of_input_a_daemon_that_restarts_publishes_what_a_backtest_does(tmp_path):
    expected = published_at_the_site()
    assert {"good", "out_of_service", "settling"} <= {shown.status for shown in expected}
    assert "c has fallen to zero, ratio is bad" in expected[471].reason
    assert "load is bad" in expected[601].reason
    # While collecting, between a draw and its report, in a division by zero, and in the stop.
    assert_same(asyncio.run(run_live(tmp_path, site_plant(), {}, restart_at={100, 440, 472, 530})), expected)


def test_a_lab_input_changes_nothing_before_its_report_and_the_estimate_from_then_on():
    plant = site_plant()
    late = plant.lab_inputs["a"].assays[435]
    row = int(plant.readings.times.searchsorted(late.reported_at))
    changed = {"a": plant.lab_inputs["a"].revised([replace(late, value=late.value + 1)])}
    other = published_by_a_backtest(
        replace(plant, readings=plant.readings[:470], results=plant.results[:28], lab_inputs=changed), {}
    )
    assert_same(other[:row], published_at_the_site()[:row])
    assert other[row].value != pytest.approx(published_at_the_site()[row].value, abs=0.1)

"""One sensor on a real store, through restarts, reloads and failures."""

import asyncio
import logging
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.database import StoreError
from softsensor.adapters.store.store import Store
from softsensor.adapters.systemd import SayOnce
from softsensor.commissioning.importing import import_history
from softsensor.config import Config
from softsensor.core import events
from softsensor.core.lifecycle.retune import retune
from softsensor.core.records import LabResult, Prediction, Status
from softsensor.core.signals.readings import Quality
from softsensor.daemon.housekeeping import Housekeeping
from softsensor.daemon.problems import StatusLog
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.training.retunes import Retunes
from softsensor.errors import UserError
from tests.support import toy

PLANT, ROWS = toy.plant(assays=40), 641


class Sensor:
    """The toy plant with its history imported, on a clock that the test sets."""

    def __init__(self, folder):
        table = toy.settings().model_dump() | {"lab_files": {"folder": folder / "lab"}}
        self.config = Config.model_validate({"sensors": {"toy": table}})
        self.settings, self.store = self.config.sensors["toy"], Store(folder / "state", self.config.store)
        import_history(self.store, "toy", self.settings, PLANT.readings[:ROWS], PLANT.results, "test", "simulated")
        self.row, self.error = ROWS - 1, 0.0
        self.clock = SimpleNamespace(now=self.now, pace=self.now, ahead=0.0)

    def now(self):
        return float(PLANT.readings.times[self.row]) + self.error

    async def start(self):
        self.runner = SensorRunner("toy", self.settings, self.config.zone, self.store, self.clock, lambda _: None)
        await self.runner.start()
        return self.runner

    async def train(self):
        runner = await self.start()
        [asked] = await runner.send(events.RetuneTurnCame(self.now()))
        await runner.send(events.RetuneDone(self.now(), asked.job, retune(asked.job), 0.0))
        return runner

    async def sample(self, quality=Quality.GOOD):
        self.row += 1
        sample = self.runner.sample(self.now(), [TagValue(value, quality) for value in PLANT.readings.values[self.row]])
        self.store.samples.append([sample])
        await Housekeeping(self.store, self.clock, {"toy": self.runner}).save_state(older_than=600)
        return sample.prediction


@pytest.fixture
def sensor(tmp_path):
    sensor = Sensor(tmp_path)
    yield sensor
    sensor.store.close()


def test_a_restart_in_a_spell_with_no_value_still_starts_from_the_last_one_written(sensor):
    async def run():
        await sensor.train()
        last = await sensor.sample()
        for _ in range(5):
            assert (await sensor.sample(Quality.BAD)).value is None
        await sensor.start()
        first = await sensor.sample()
        assert first.control_value == pytest.approx(last.control_value)
        assert first.value != pytest.approx(last.control_value, abs=0.05)

    asyncio.run(run())


def test_the_last_value_written_is_saved_again_after_a_save_that_failed(sensor, monkeypatch):
    def fail(_):
        raise sqlite3.OperationalError("database is locked")

    async def run():
        runner = await sensor.train()
        last = await sensor.sample()
        with monkeypatch.context() as patch:
            patch.setattr(runner.repository.state, "save_live", fail)
            with pytest.raises(StoreError):
                await sensor.sample(Quality.BAD)
        for _ in range(4):
            await sensor.sample(Quality.BAD)
        await sensor.start()
        assert (await sensor.sample()).control_value == pytest.approx(last.control_value)

    asyncio.run(run())


def test_a_fit_that_could_not_take_in_a_change_is_uncertain_until_one_can(sensor, monkeypatch):
    def fail(*_):
        raise MemoryError

    async def run():
        runner = await sensor.train()
        with monkeypatch.context() as patch:
            patch.setattr("softsensor.daemon.sensor.runner.refit", fail)
            await actions.revise_assay(runner, 40, "retracted", runner.entry("ann"))
        assert "could not take in" in (await sensor.sample()).reason
        await runner.reload_history()
        assert (await sensor.sample()).status is Status.GOOD

    asyncio.run(run())


def test_after_a_clock_that_was_a_year_ahead_its_samples_and_assays_are_set_aside(sensor):
    async def run():
        runner = await sensor.train()
        kept = await sensor.sample()
        sensor.error = 365 * 86400.0
        await sensor.sample()
        await actions.take_results(runner, [LabResult(sensor.now(), kept.value)], "opcua", runner.entry("lab"))
        runner.repository.state.save_last_retune(sensor.now())
        sensor.error = 0.0
        assert "clock is behind" in (await sensor.sample()).reason
        assert sensor.store.samples.set_aside_after(sensor.now()) == 2
        await runner.start_afresh()
        assert runner.engine.retune_due_at == sensor.now() + sensor.settings.retune_every
        shown = await sensor.sample()
        assert (shown.at, shown.status, shown.reason) == (
            sensor.now(),
            "good",
            "assays with draw times in the future are set aside",
        )
        assert sensor.store.samples.predictions("toy").times.tolist() == [kept.at, shown.at]

    asyncio.run(run())


def test_assays_that_a_slow_clock_set_aside_count_again_once_it_is_put_right(sensor):
    async def run():
        await sensor.train()
        sensor.error = -365 * 86400.0
        runner = await sensor.start()
        assert runner.engine.fitted.paired == 0
        sensor.error = 0.0
        await sensor.sample()
        await runner.refit_if_due()
        assert runner.engine.fitted.paired == 40

    asyncio.run(run())


def test_the_retune_of_a_sensor_that_a_reload_has_removed_stores_nothing(sensor):
    async def run():
        runner, retunes = await sensor.start(), Retunes({}, lambda: sensor.config.training)
        training, retrain = asyncio.create_task(retunes.run()), retunes.ask(runner, "ann")
        while retrain.is_active:
            await asyncio.sleep(0.01)
        training.cancel()
        await asyncio.wait([training])
        assert "overtook" in retrain.message

    asyncio.run(run())
    assert sensor.store.records.models("toy") == []


def test_a_flickering_status_does_not_flood_the_log_and_its_last_line_comes_true(caplog):
    caplog.set_level(logging.INFO)
    caplog.handler.addFilter(once := SayOnce())
    log, good, doubtful = StatusLog("toy"), Prediction(0, Status.GOOD, ""), Prediction(0, Status.UNCERTAIN, "a is bad")
    for second in range(720):
        log.note(doubtful if second % 2 and second < 590 else good, second)
    caplog.handler.removeFilter(once)
    assert caplog.messages[:3] == ["toy is good", "toy is uncertain: a is bad", "toy is good"]
    assert (caplog.messages[-1], len(caplog.messages)) == ("toy is good", 15)


def test_taking_it_out_of_service_works_while_nothing_can_be_stored(sensor):
    async def run():
        runner = await sensor.train()
        with closing(sqlite3.connect(sensor.store.state_dir / "records.db", isolation_level=None)) as other:
            other.execute("CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'disk is full'); END")
            await runner.service.take_out(runner.entry("ann", "take out of service"))
            assert (await sensor.sample()).status is Status.OUT_OF_SERVICE
            assert "not stored yet" in runner.problems.messages[0]
            with pytest.raises(UserError, match="disk is full"):
                await runner.service.put_back(runner.entry("ann", "return to service"))
            other.execute("DROP TRIGGER full")
        await sensor.sample()
        assert (runner.problems.messages, sensor.store.records.audit()[0].who) == ([], "ann")
        await sensor.start()
        assert (await sensor.sample()).status is Status.OUT_OF_SERVICE

    asyncio.run(run())


def test_an_import_that_could_not_be_loaded_is_tried_again(sensor, monkeypatch):
    async def fail():
        raise OSError("the disk is busy")

    async def run():
        runner = await sensor.start()
        housekeeping = Housekeeping(sensor.store, sensor.clock, {"toy": runner})
        with Store(sensor.store.state_dir, sensor.config.store) as other:
            result = LabResult(sensor.now() - 300, 50.0, sensor.now())
            import_history(other, "toy", sensor.settings, None, [result], "test", "late.csv")
        with monkeypatch.context() as patch:
            patch.setattr(runner, "reload_history", fail)
            await housekeeping.step()
        assert runner.engine.fitted.paired == 40
        await housekeeping.step()
        assert (runner.engine.fitted.paired, runner.problems.messages) == (41, [])

    asyncio.run(run())

"""A store from each release, written by its daemon on the simulated evaporator, opens whole."""

import json
import tarfile
from dataclasses import replace

import pytest

from softsensor.adapters.influx.lines import to_lines
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.config import Config
from tests.support import toy
from tests.support.released_store import FOLDER, INPUTS, SENSOR, contents
from tests.support.stored import DAY, open_store, sample


def unpack(release, folder):
    with tarfile.open(FOLDER / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    expected = json.loads((folder / "expected.json").read_text())
    return expected, Config.model_validate({"sensors": {SENSOR: expected["sensor"]}}).sensors[SENSOR]


def first_prediction(repository, settings, last_at):
    """After a restart, with the plant where it was."""
    now, row = last_at + settings.sample_period, repository.tags.after(last_at - 0.001, last_at)
    sensor = toy.Sensor(settings, repository.engine_state(now))
    return sensor.feed(toy.readings([now], row.values))[0]


@pytest.mark.parametrize("release", sorted(path.name.removesuffix(".tar.xz") for path in FOLDER.glob("*.tar.xz")))
def test_a_released_store_opens_whole_and_its_model_serves_from_the_first_sample(release, tmp_path):
    expected, settings = unpack(release, tmp_path)
    with open_store(tmp_path, simulated=True) as store:
        assert contents(store) == expected["contents"]
        assert all(count for count, _ in expected["contents"].values())
        repository = SensorRepository(store, SENSOR, settings)
        for record in store.records.models(SENSOR):
            assert repository.models.model(record.version).hyperparameters.sigma == record.sigma
        assert repository.state.registry().serving == store.records.activations(SENSOR)[-1].version
        last = store.samples.predictions(SENSOR)[-1]
        first = first_prediction(repository, settings, last.at)
        assert (first.status, first.model_version) == (last.status, last.model_version)
        assert first.value == pytest.approx(last.value, abs=(last.upper - last.lower) / 10)
        for take in (store.outbox.live, store.outbox.changes, store.outbox.backlog):
            assert to_lines(take().items, store.simulated)


def test_a_rollback_and_being_out_of_service_survive_from_the_first_format(tmp_path):
    _, settings = unpack("0.1.0", tmp_path)
    with open_store(tmp_path, simulated=True) as store:
        stored = store.records.get_state(SENSOR, "roster")
        store.records.put_state(SENSOR, "roster", stored | {"held": True, "out_of_service": True})
        state = SensorRepository(store, SENSOR, settings).state
        for _ in range(2):
            registry = state.registry()
            assert (list(registry.lineage), registry.pinned, state.in_service()) == (stored["lineage"], True, False)
            state.save_registry(registry)


def test_rows_of_the_first_format_are_read_and_packed_together_with_new_ones(tmp_path):
    unpack("0.1.0", tmp_path)
    with open_store(tmp_path, simulated=True) as store:
        old = store.samples.predictions(SENSOR)
        new = sample(old.times[-1] + 60, 240.0, [1.0] * len(INPUTS), SENSOR, tuple(INPUTS))
        advised = replace(new.prediction, off_spec=0.25, ahead=241.0, settled=243.0)
        store.samples.append([replace(new, prediction=advised)])
        for _ in ("recent", "packed"):
            assert list(store.samples.predictions(SENSOR)) == [*old, advised]
            store.samples.maintain(advised.at + 2 * DAY)
        assert {(one.off_spec, one.ahead, one.settled) for one in old} == {(None, None, None)}
        lines = to_lines(store.outbox.backlog().items, store.simulated)
        assert sum("off_spec=0.25,ahead=241.0,settled=243.0" in line for line in lines) == 1

"""A store from each release, written by its daemon on the simulated evaporator, opens whole."""

import json
import tarfile

import pytest

from softsensor.adapters.influx.lines import to_lines
from softsensor.adapters.store.sensor.repository import SensorRepository
from softsensor.config import Config
from softsensor.model import Hyperparameters
from tests.support.released_store import FOLDER, SENSOR, contents
from tests.support.stored import open_store


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_released_store_opens_whole_and_its_model_serves(release, tmp_path):
    with tarfile.open(FOLDER / f"{release}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "expected.json").read_text())
    settings = Config.model_validate({"sensors": {SENSOR: expected["sensor"]}}).sensors[SENSOR]

    with open_store(tmp_path, simulated=True) as store:
        assert contents(store) == expected["contents"]
        assert all(count for count, _ in expected["contents"].values())
        for model in store.records.models(SENSOR):
            assert Hyperparameters.from_json(model.recipe).sigma == model.sigma
        engine, _ = SensorRepository(store, SENSOR, settings).load(store.samples.last_time(SENSOR))
        assert engine.roster.serving == store.records.activations(SENSOR)[-1].version
        for take in (store.outbox.live, store.outbox.changes, store.outbox.backlog):
            assert to_lines(take().items, store.simulated)

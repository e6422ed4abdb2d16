from dataclasses import replace

import pytest

from softsensor.adapters.store.records.tokens import add_token
from softsensor.core.records import Status
from softsensor.core.times import iso
from softsensor.simulator import nodes
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.sources import LivePlant
from softsensor.studies.plant import input_readings
from tests.daemon.page.plant import MARKUP, ODD, ZONE
from tests.support.browser import chromium
from tests.support.daemon import Daemon, Simulator
from tests.support.stored import DAY, sample


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def daemon(tmp_path_factory):
    """No test changes the sensor "steady". Each of the others is for the tests of one subject."""
    folder = tmp_path_factory.mktemp("page")
    plant = Evaporator(0, DEFAULT_START - 10 * DAY)
    history = plant.record(10)
    with Simulator(folder, "--lockstep", "--speed=60", f"--start={iso(DEFAULT_START)}") as simulator:
        document = nodes.daemon_config(LivePlant(plant), simulator.url, folder / "state")
        usual = document["sensors"]["evaporator"] | {"sample_period": "1min"}
        del usual["assay_nodes"]
        slow_to_trust = usual | {"control": usual.get("control", {}) | {"ok_delay": "3h"}}
        advised = usual | {"spec": [230, 250], "look_ahead": "15min"}
        with_history = {
            "steady": usual,
            "advised": advised,
            "lab": usual,
            "works": slow_to_trust,
            "shadow": usual | {"approval": True},
        }
        with_history["shifted"] = usual
        sensors = with_history | {"files": usual, "stop": usual, ODD: odd_sensor()}
        by_grade = {"grade": {"node": nodes.node_id("gone")}, "spec_by_grade": {"1": [234, 246], "2": {"low": 238}}}
        sensors["graded"] = usual | by_grade
        daemon = Daemon(folder, document | {"timezone": ZONE.key, "sensors": sensors})
        for name in with_history:
            daemon.import_history(input_readings(history.tags, daemon.config.sensors[name]), history.assays, name)
        with daemon.open_store() as store:
            store.samples.append(samples_with_a_stop(tuple(usual["inputs"])))
            store.samples.append(samples_of_two_grades())
            daemon.tokens = {
                role: add_token(store.records, f"a {role}", role, "test", 0) for role in ("lab", "engineer")
            }
        with daemon:
            daemon.wait_for(lambda view: view["value"])
            yield daemon


def odd_sensor():
    """It has markup in every name, and 40 inputs, of which the last is missing, as is the node for its value."""
    inputs = {f"{ODD}{number}": {"node": nodes.node_id("T1"), "unit": MARKUP} for number in range(40)}
    inputs[f"{ODD}39"]["node"] = nodes.node_id("gone")
    write_back = {"value": nodes.node_id("gone too")}
    return {"sample_period": "1min", "unit": MARKUP, "inputs": inputs, "write_back": write_back}


def samples_with_a_stop(inputs):
    """Two made-up days between 235 and 245. For four hours after a stop the value is far off, and very unsure."""
    samples = []
    for step in range(288):
        at = DEFAULT_START - 2 * DAY + 600 * step
        good = sample(at, 235.0 + step % 11, [1.0] * len(inputs), "stop", inputs)
        settling = replace(good.prediction, status=Status.SETTLING, value=90.0, lower=-400.0, upper=580.0)
        samples.append(replace(good, prediction=settling) if 100 <= step < 124 else good)
    return samples


def samples_of_two_grades():
    """Two made-up days, each of one grade."""
    start = DEFAULT_START - 2 * DAY
    return [
        sample(start + 600 * step, 235.0 + step % 11, [1 + step // 144], "graded", ("grade",)) for step in range(288)
    ]

"""One flipped bit inside a row, which SQLite's own check passes."""

import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from softsensor.adapters.store.integrity import find_damage
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.core.records import Window
from tests.support.command_line import softsensor, write_config
from tests.support.daemon import Simulator, evaporator_daemon
from tests.support.stored import INPUTS, T0, model, noisy_samples, open_store

WINDOW = "records.db", "windows", "cells"
MODEL = "records.db", "models", "json"
BLOCK = "samples.db", "contents", "data"
SERVICE = "records.db", "state", "json"


def flip(folder, place, bit):
    """In the table's last row. A second call mends it."""
    file, table, column = place
    with closing(sqlite3.connect(folder / file)) as db, db:
        query = f"SELECT max(rowid), typeof({column}), CAST({column} AS BLOB) FROM {table}"
        row, kind, stored = db.execute(query).fetchone()
        data = bytearray(stored)
        data[bit // 8 % len(data)] ^= 1 << bit % 8
        db.execute(f"UPDATE {table} SET {column} = CAST(? AS {kind}) WHERE rowid = ?", (data, row))


@pytest.fixture
def state(tmp_path):
    with open_store(tmp_path / "state") as store:
        for id in (1, 2):
            store.records.set_window("Lout", id, Window(INPUTS, 60, np.random.default_rng(id).normal(size=(40, 2))))
        store.records.add_model("Lout", model())
        SensorState(store.records, "Lout").save_service(True)
        store.samples.append(noisy_samples(600))
        store.samples.maintain(T0)
    return tmp_path / "state"


@pytest.mark.parametrize(
    ("place", "words", "outcome"),
    [
        (WINDOW, "before assay 2 is damaged", "warning"),
        (("records.db", "windows", "inputs"), "before assay 2 is damaged", "warning"),
        (MODEL, "model 1 is damaged", "warning"),
        (BLOCK, "samples from 2023-11-14T22:13:20Z", "warning"),
        (SERVICE, "in service is damaged", "failed"),
    ],
)
def test_backup_check_and_restore_name_the_damage(state, tmp_path, place, words, outcome):
    config = write_config(tmp_path, {"http": {"port": 0}, "sensors": {"Lout": {"inputs": {"T1": {}}}}})
    softsensor("backup", tmp_path / "sound", "--config", config)
    flip(state, place, 7)  # in text, this bit also spoils the UTF-8
    assert words in softsensor("backup", tmp_path / "damaged", "--config", config, code=4).out
    findings = softsensor("check", "--config", config, "--json", code=1).json()["findings"]
    [finding] = [finding for finding in findings if finding["subject"] == "Store"]
    assert (finding["outcome"], words in finding["detail"], bool(finding["remedy"])) == (outcome, True, True)
    assert words in softsensor("restore", tmp_path / "damaged", "--config", config, code=4).out
    softsensor("restore", tmp_path / "sound", "--config", config)
    assert find_damage(state) == []


@pytest.mark.parametrize("place", [WINDOW, BLOCK], ids=["window", "block"])
def test_any_flipped_bit_in_a_window_or_block_is_found(state, place):
    for bit in random.Random(0).sample(range(5000), 25):
        flip(state, place, bit)
        assert len(find_damage(state)) == 1, bit
        flip(state, place, bit)


def test_a_damaged_model_does_not_hold_up_delivery(state):
    flip(state, MODEL, 7)
    with open_store(state) as store:
        store.records.add_model("Lout", model(2))
        assert [change.record.version for change in store.outbox.changes().items] == [2]


def test_the_daemon_cuts_a_damaged_window_again_and_replaces_a_damaged_model(tmp_path):
    with Simulator(tmp_path) as simulator:
        daemon = evaporator_daemon(tmp_path, simulator)
        with daemon:
            daemon.wait_for(lambda view: view["value"])
            daemon.stop()
        with daemon.open_store() as store:
            before = store.records.windows(daemon.sensor)
        for place in (WINDOW, MODEL):
            flip(daemon.config.state_dir, place, 807)
        assert len(find_damage(daemon.config.state_dir)) == 2
        with daemon:
            daemon.wait_for(lambda view: view["value"] and view["model"]["version"] == 2)
    assert "Traceback" not in daemon.log()
    with daemon.open_store() as store:
        after = store.records.windows(daemon.sensor)
    for id, window in before.items():
        np.testing.assert_array_equal(after[id].cells, window.cells)

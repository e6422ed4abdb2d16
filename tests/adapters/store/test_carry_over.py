"""A restore revives no token, and returns no sensor to service."""

import shutil

import pytest

from softsensor.adapters.store.records.tokens import add_token, remove_token
from softsensor.adapters.store.sensor.state import SensorState
from tests.support.command_line import softsensor, write_config
from tests.support.stored import T0, open_store


@pytest.fixture
def run(tmp_path):
    config = write_config(tmp_path, {"sensors": {"A": {"inputs": {"T": {}}}}})
    return lambda command, folder: softsensor(command, tmp_path / folder, "--config", config).out


@pytest.fixture
def state(tmp_path, run):
    """A state folder that has changed since `backup`, and more since the `older` one."""
    folder = tmp_path / "state"
    open_store(folder).close()
    run("backup", "older")
    with open_store(folder) as store:
        for name in ("kept", "left", "renewed"):
            add_token(store.records, name, "operator", "me", T0)
        SensorState(store.records, "B").save_service(False)
        run("backup", "backup")
        for name in ("left", "renewed"):
            remove_token(store.records, name, "me", T0 + 1)
        add_token(store.records, "renewed", "operator", "me", T0 + 2)
        SensorState(store.records, "A").save_service(False)
        SensorState(store.records, "B").save_service(True)
    return folder


def tokens_and_service(folder):
    with open_store(folder) as store:
        names = [token.name for token in store.records.tokens()]
        return names, [SensorState(store.records, sensor).in_service() for sensor in "ABC"]


def test_decisions_since_the_backup_stand_and_are_named_however_often_it_is_restored(state, run):
    said = run("restore", "backup")
    for words in ("left was removed", "renewed is not in the backup", "A was taken out", "B is out of service"):
        assert words in said
    assert "kept" not in said
    for folder in ("backup", "older", "backup"):
        assert set(tokens_and_service(state)[0]) <= {"kept"}
        run("restore", folder)
    assert tokens_and_service(state) == (["kept"], [False, False, True])
    with open_store(state) as store:
        assert [entry.action for entry in store.records.audit("A")] == ["take out of service"]


def test_they_are_read_from_a_store_that_is_too_damaged_to_open(state, run):
    with open_store(state) as store:
        store.records.retire("A", range(50_000))
    with open(state / "records.db", "r+b") as file:
        file.seek(-8192, 2)
        file.write(b"\xff" * 8192)
    with pytest.raises(ValueError, match="damaged"):
        open_store(state)
    run("restore", "backup")
    assert tokens_and_service(state) == (["kept"], [False, False, True])


def test_with_no_former_store_to_read_it_says_which_tokens_work(state, run):
    (state / "records.db").write_text("ruined" * 99)
    assert "even if they were removed after the backup: kept, left, renewed" in run("restore", "backup")


def test_a_new_store_on_a_rebuilt_machine_takes_no_token_away(state, run):
    shutil.rmtree(state)
    open_store(state).close()
    run("restore", "backup")
    assert tokens_and_service(state) == (["kept", "left", "renewed"], [True, False, True])

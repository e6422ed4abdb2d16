import subprocess
import sys
import threading

import numpy as np
import pytest

from softsensor.adapters.store.backup import back_up, restore
from softsensor.adapters.store.database import StoreError
from tests.support.stored import T0, assay, noisy_samples, open_store


def softsensor(folder, *arguments):
    (folder / "plant.toml").write_text('[sensors.Lout.inputs.T1]\nunit = "°C"\n', encoding="utf-8")
    command = [sys.executable, "-m", "softsensor", *arguments, "--config", "plant.toml"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_backup_taken_under_load_restores_over_a_ruined_store(store, tmp_path):
    store.lock()
    store.records.add_assay("Lout", assay(), T0, "lab")
    (store.state_dir / "pki").mkdir()
    (store.state_dir / "pki/client.key").write_text("key")
    (store.state_dir / "endpoint.json").write_text("the running daemon's token")
    done = threading.Event()

    def keep_writing():
        while not done.wait(0.01):
            store.samples.append(noisy_samples(50, (store.samples.last_time("Lout") or T0) + 5))
            store.samples.maintain(T0)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    backed_up, too_soon = softsensor(tmp_path, "backup", "copy"), softsensor(tmp_path, "restore", "copy")
    done.set()
    writer.join()
    assert backed_up.returncode == 0, backed_up.stderr
    assert "already running" in too_soon.stderr
    assert {path.name for path in (tmp_path / "copy").iterdir()} == {"records.db", "samples.db", "pki"}

    store.records.add_assay("Lout", assay(2), T0, "lab")
    leftover = (store.state_dir / "records.db-wal").read_bytes()
    store.close()
    (store.state_dir / "records.db").write_text("ruined")
    (store.state_dir / "records.db-wal").write_bytes(leftover)
    (store.state_dir / "pki/client.key").unlink()
    assert softsensor(tmp_path, "restore", "copy").returncode == 0

    with open_store(store.state_dir) as restored:
        assert restored.records.assays("Lout") == [assay()]
        assert set(np.diff(restored.samples.predictions("Lout").times)) == {5}
    assert (store.state_dir / "pki/client.key").read_text() == "key"
    assert [path.read_text() for path in store.state_dir.glob("replaced-*/records.db")] == ["ruined"]


def test_a_backup_overwrites_nothing_and_needs_a_store(store, tmp_path):
    back_up(store.state_dir, tmp_path / "copy")
    for source, destination, message in [
        (store.state_dir, tmp_path / "copy", "exists"),
        (store.state_dir, store.state_dir / "copy", "inside the state folder"),
        (tmp_path / "typo", tmp_path / "new", "holds no store"),
    ]:
        with pytest.raises(StoreError, match=message):
            back_up(source, destination)
    assert {path.name for path in tmp_path.iterdir()} == {"state", "copy"}


def test_a_damaged_backup_replaces_nothing(store, tmp_path):
    store.records.add_assay("Lout", assay(), T0, "lab")
    back_up(store.state_dir, tmp_path / "copy")
    assert restore(tmp_path / "copy", tmp_path / "new machine", "me", T0).replaced is None
    (tmp_path / "copy/samples.db").write_text("ruined" * 99)
    with pytest.raises(StoreError, match="damaged"):
        restore(tmp_path / "copy", tmp_path / "new machine", "me", T0)
    with open_store(tmp_path / "new machine") as restored:
        assert restored.records.assays("Lout") == [assay()]

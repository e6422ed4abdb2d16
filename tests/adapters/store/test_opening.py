"""Refusals at the door, migration, and what survives a crash or a full disk."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from softsensor.adapters.store.database import RECORDS, Database, Schema, StoreError
from tests.support.stored import T0, assay, noisy_samples, open_store

ROOT = Path(__file__).parents[3]


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def scribble(path):
    with open(path, "r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 8192)


def make_foreign(path):
    path.unlink()
    execute(path, "CREATE TABLE invoices (total)")


HARMS = {
    "scribbled": (scribble, "damaged"),
    "cut short": (lambda path: os.truncate(path, 10_000), "damaged"),
    "text": (lambda path: path.write_text("time,value\n" * 99), "damaged"),
    "foreign": (make_foreign, "another program"),
    "newer": (lambda path: execute(path, "PRAGMA user_version = 99"), "newer release"),
}


@pytest.mark.parametrize("name", ["records.db", "samples.db"])
@pytest.mark.parametrize("harm", HARMS)
def test_a_bad_file_is_refused_and_the_folder_is_untouched(tmp_path, name, harm):
    with open_store(tmp_path) as store:
        store.samples.append(noisy_samples(100))
    spoil, message = HARMS[harm]
    spoil(tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(StoreError, match=f"{name} .*{message}"):
        open_store(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_lost_records_are_not_silently_begun_again_but_samples_are(tmp_path):
    with open_store(tmp_path) as store:
        store.records.add_assay("Lout", assay(), T0, "lab")
    (tmp_path / "samples.db").unlink()
    with open_store(tmp_path) as store:
        assert store.records.assays("Lout") == [assay()]
    (tmp_path / "records.db").write_bytes(b"")
    with pytest.raises(StoreError, match="missing or empty"):
        open_store(tmp_path)


def test_a_second_daemon_is_refused_until_the_first_ends(store):
    store.lock()
    with open_store(store.state_dir) as second:
        with pytest.raises(StoreError, match="already running"):
            second.lock()
        store.close()
        second.lock()


def test_simulated_and_real_data_never_mix(tmp_path):
    open_store(tmp_path, simulated=None).close()
    open_store(tmp_path, simulated=True).close()
    with pytest.raises(StoreError, match="holds simulated data"):
        open_store(tmp_path, simulated=False)
    with open_store(tmp_path, simulated=None) as store:
        assert store.simulated


def test_files_are_private_whatever_the_folder_is_called(tmp_path):
    with open_store(tmp_path / "plant #1?%20 温度") as store:
        store.lock()
        store.outbox.set_aside(["bad line"], 1, "refused")
        assert {path.stat().st_mode & 0o077 for path in (store.state_dir, *store.state_dir.iterdir())} == {0}
        assert len(list(tmp_path.iterdir())) == 1


def test_a_migration_is_all_or_nothing(tmp_path, monkeypatch):
    with open_store(tmp_path) as store:
        store.records.add_token("lab", "lab", "abc")
    later, script = replace(RECORDS, version=RECORDS.version + 1), "ALTER TABLE tokens ADD COLUMN expires REAL;\n"
    monkeypatch.setattr(Schema, "script", lambda *_: script + "nonsense;\n")
    with pytest.raises(StoreError):
        Database(tmp_path, later)
    assert execute(tmp_path / "records.db", "SELECT * FROM tokens, pragma_user_version") == [
        ("lab", "lab", "abc", RECORDS.version)
    ]
    monkeypatch.setattr(Schema, "script", lambda *_: script)
    Database(tmp_path, later).close()
    assert execute(tmp_path / "records.db", "SELECT expires, user_version FROM tokens, pragma_user_version") == [
        (None, later.version)
    ]


def child(code, folder):
    start = "import sys, pathlib\nfrom tests.support.stored import *\nstore = open_store(pathlib.Path(sys.argv[1]))\n"
    return subprocess.Popen([sys.executable, "-uc", start + code, folder], stdout=subprocess.PIPE, text=True, cwd=ROOT)


WRITER = """
store.lock()
while True:
    id = store.records.next_assay_id("Lout")
    store.samples.append(noisy_samples(200, (store.samples.last_time("Lout") or T0 - 5) + 5))
    store.records.add_assay("Lout", assay(id), T0, "lab")
    print(id, store.samples.last_time("Lout"))
    store.samples.maintain(T0)
"""


def test_all_that_was_acknowledged_survives_kill_9(tmp_path):
    rng = random.Random(0)
    for _ in range(5):
        with child(WRITER, tmp_path) as writer:
            said = [writer.stdout.readline() for _ in range(rng.randint(1, 9))]
            writer.kill()
            id, last = [line for line in said + writer.stdout.readlines() if line.endswith("\n")][-1].split()
        with open_store(tmp_path) as store:
            times = store.samples.predictions("Lout").times
            assert store.records.assay("Lout", int(id)) == assay(int(id))
            assert (times[0], set(np.diff(times))) == (T0, {5})
            assert times[-1] >= float(last)


def test_when_files_cannot_grow_the_loop_goes_on_and_nothing_stored_is_harmed(tmp_path):
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, resource.RLIM_INFINITY))
for tick in range(100):
    store.samples.append(noisy_samples(200, T0 + 1000 * tick))
    store.samples.maintain(T0)
store.records.add_assay("Lout", assay(), T0, "lab")
problem = store.samples.problem
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
store.samples.append([sample(T0 + 1e6)])
print(problem)
"""
    with child(code, tmp_path) as writer:
        assert "free space" in writer.stdout.read()
    with open_store(tmp_path) as store:
        assert 0 < store.outbox.counts().lost == 20_001 - len(store.samples.predictions("Lout"))
        assert store.records.assays("Lout") == [assay()]


def test_an_sqlite_that_is_too_old_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.7.17")
    with pytest.raises(StoreError, match=r"needs SQLite 3\.26 or later, and this Python has 3\.7\.17; update"):
        open_store(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_checkpoint_never_runs_beside_the_write_of_another_connection(tmp_path):
    with closing(Database(tmp_path, RECORDS)) as database, closing(Database(tmp_path, RECORDS)) as other:
        database.set_patient(False)
        with other.write(), pytest.raises(StoreError, match="held by another program"):
            database.checkpoint()
        assert database.path.stat().st_size == 4096
        database.checkpoint()
        assert database.path.stat().st_size > 4096


def test_the_log_stays_short_though_sqlite_does_not_fold_it_by_itself(tmp_path):
    with closing(Database(tmp_path, RECORDS)) as database:
        for key in range(40):
            with database.write() as db:
                assert db.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
                db.execute("INSERT INTO state VALUES ('', ?, ?)", (key, "x" * 500_000))
            assert (tmp_path / "records.db-wal").stat().st_size < 5e6

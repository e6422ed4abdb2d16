import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tests.support.stored import DAY, INPUTS, T0, noisy_samples, open_store, readings, sample


def run_days(store, days, per_day=1000):
    for day in days:
        store.samples.append(noisy_samples(per_day, T0 + day * DAY, DAY / per_day))
        store.samples.maintain(T0 + (day + 1) * DAY)


def acknowledge_all(store):
    while batch := store.outbox.live() or store.outbox.backlog():
        batch.acknowledge()


def test_age_removes_what_is_delivered_and_spares_what_is_not(tmp_path):
    with open_store(tmp_path, simulated=True, keep="2d") as store:
        store.outbox.expect_delivery(True)
        run_days(store, range(6))
        assert store.outbox.counts().points == len(store.samples.predictions("Lout")) == 6000
        acknowledge_all(store)
        store.samples.maintain(T0 + 6 * DAY)
        assert store.samples.predictions("Lout").times[0] == T0 + 4 * DAY
        assert store.outbox.counts().lost == 0


def test_imported_history_ages_from_its_import(tmp_path):
    with open_store(tmp_path, simulated=True, keep="2d") as store:
        store.samples.import_readings("Lout", INPUTS, readings([0, 1], [[1, 2], [3, 4]]))
        left = []
        for day in (0, 1.9, 2.1):
            store.samples.maintain(T0 + day * DAY)
            left.append(len(store.samples.readings("Lout", INPUTS)))
    assert left == [2, 2, 0]


def test_a_real_store_ages_but_not_by_a_leap_of_the_clock(tmp_path):
    with open_store(tmp_path, keep="3d") as store:
        run_days(store, range(2))
    with open_store(tmp_path, keep="3d") as store:
        for wrong in (T0 + 9000 * DAY, 0.0):
            store.samples.maintain(wrong)
        assert len(store.samples.predictions("Lout")) == 2000
        for _ in range(60):
            store.samples.maintain(T0 + 4 * DAY)
        assert store.samples.predictions("Lout").times[0] == T0 + DAY


def test_at_the_cap_the_file_levels_off_and_every_dropped_sample_is_counted(tmp_path):
    with open_store(tmp_path, max_megabytes=1) as store:
        store.outbox.expect_delivery(True)
        run_days(store, range(60), per_day=600)
        counts, kept = store.outbox.counts(), store.samples.predictions("Lout")
        assert 0.7e6 < (tmp_path / "samples.db").stat().st_size <= 1e6
        assert counts.points == len(kept) == 36_000 - counts.lost
        assert counts.lost > 0
        assert set(np.diff(kept.times)) == {144}
        assert kept.times[-1] == T0 + 60 * DAY - 144


def test_the_cap_takes_delivered_samples_first_even_if_they_are_newer(tmp_path):
    with open_store(tmp_path, max_megabytes=1) as store:
        store.outbox.expect_delivery(True)
        run_days(store, [0])
        for day in range(1, 40):
            store.samples.append(noisy_samples(600, T0 + day * DAY))
            store.outbox.live().acknowledge()
            store.samples.maintain(T0 + (day + 1) * DAY)
        assert len(store.samples.predictions("Lout")) < 1000 + 39 * 600
        assert (store.outbox.counts().lost, store.samples.predictions("Lout").times[0]) == (0, T0)


def test_without_influxdb_nothing_waits_and_nothing_is_lost(tmp_path):
    with open_store(tmp_path, max_megabytes=1) as store:
        run_days(store, range(25))
        assert len(store.samples.predictions("Lout")) < 25_000
        assert (store.outbox.counts().points, store.outbox.counts().lost) == (0, 0)


def test_the_default_cap_holds_years_of_one_sensor(store):
    store.outbox.expect_delivery(True)
    store.samples.append(noisy_samples(10, inputs=tuple("abcde")))
    assert 4 * 365 < store.outbox.counts().room_days < 6 * 365


def test_on_a_nearly_full_disk_the_file_stops_growing(store, monkeypatch):
    run_days(store, range(15))
    size, disk = (store.state_dir / "samples.db").stat().st_size, shutil.disk_usage(store.state_dir)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk._replace(free=1_000_000))
    run_days(store, range(15, 45), per_day=200)
    assert (store.state_dir / "samples.db").stat().st_size <= size
    assert store.samples.last_time("Lout") > T0 + 44 * DAY


def test_samples_that_cannot_be_stored_are_counted_and_logged_once(store, caplog):
    store.samples.append([sample(T0)])
    store.samples._database.set_patient(False)
    with closing(sqlite3.connect(store.state_dir / "samples.db")) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        for tick in (1, 2, 3):
            store.samples.append([sample(T0 + tick)])
        assert "held by another program" in store.samples.problem
        assert (store.outbox.counts().lost, len(caplog.records)) == (3, 1)
        assert store.outbox.unstored().points == 3
    store.samples.append([sample(T0 + 4)])
    assert store.samples.problem == ""
    with open_store(store.state_dir) as reopened:
        assert reopened.outbox.counts().lost == store.outbox.counts().lost == 3


def test_losses_are_still_counted_after_a_restart(store):
    store.samples._database.set_patient(False)
    with closing(sqlite3.connect(store.state_dir / "samples.db")) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        store.samples.append([sample(T0)])
    store.close()
    with open_store(store.state_dir) as reopened:
        assert reopened.outbox.counts().lost == 1


def test_a_damaged_block_is_a_counted_gap_and_holds_up_nothing(store, caplog):
    store.outbox.expect_delivery(True)
    run_days(store, range(2))
    with closing(sqlite3.connect(store.state_dir / "samples.db")) as db, db:
        data = bytearray(db.execute("SELECT data FROM contents WHERE id = 1").fetchone()[0])
        data[500] ^= 1
        db.execute("UPDATE contents SET data = ? WHERE id = 1", [data])
    damaged = 2000 - len(store.samples.predictions("Lout"))
    acknowledge_all(store)
    assert damaged == store.outbox.counts().lost > 0
    assert ["damaged" in record.message for record in caplog.records] == [True]


@pytest.mark.parametrize("is_overwritten", [False, True])
def test_samples_that_were_set_aside_come_back_unless_others_have_taken_their_place(tmp_path, is_overwritten):
    with open_store(tmp_path) as store:
        store.samples.append(noisy_samples(100))
        assert store.samples.set_aside_after(T0 + 200) == 59
        assert store.samples.last_time("Lout") == T0 + 200
        store.samples.append(noisy_samples(10, T0 + (300 if is_overwritten else 600)))
        store.samples.maintain(T0 + 700)
        times = store.samples.predictions("Lout").times
        assert (len(times), bool((times[1:] > times[:-1]).all())) == (51 if is_overwritten else 110, True)

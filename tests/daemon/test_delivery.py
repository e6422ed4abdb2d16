import asyncio
import time
from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.records import AssayOutcome, PlantEvent, Status
from softsensor.daemon.delivery import Delivery
from tests.support.scripted_influx import scripted_influx
from tests.support.servers import InfluxDB, VictoriaMetrics, wait_until
from tests.support.stored import DAY, T0, assay, model, noisy_samples, open_store, sample

MS = round(T0 * 1000)


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "state", simulated=True) as store:
        yield store


@pytest.fixture
def influx(tmp_path):
    with InfluxDB(tmp_path) as server:
        yield server


def drain(store, settings):
    delivery = Delivery(store, settings)
    emptied = asyncio.run(delivery.drain(120))
    assert emptied == (not delivery.state.problem)
    return delivery.state


def count(influx, measurement="prediction"):
    return sum(row["count"] for row in influx.query(f"SELECT count(value) FROM {measurement}"))


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


def test_samples_and_models_arrive_in_the_documented_schema(store, influx):
    store.samples.append(
        [sample(T0 + 0.001, 1 / 3), sample(T0 + 5, None, (np.inf, np.nan), status=Status.BAD, reason="F1")]
    )
    store.records.add_model("Lout", model())
    store.records.add_activation("Lout", T0, 1, "promoted")
    assert drain(store, influx.settings()).delivered == 4

    good, bad = influx.query("SELECT * FROM prediction")
    assert good == {
        "time": MS + 1,
        "sensor": "Lout",
        "simulated": "true",
        "model_version": 3,
        "ok_for_control": True,
        "value": 1 / 3,
        "lower": 1 / 3 - 1,
        "upper": 1 / 3 + 1,
        "bias": 0.25,
        "control_value": 1 / 3,
        "status": "good",
        "status_code": 0,
        "reason": "",
    }
    assert [bad[key] for key in ("value", "status", "status_code", "reason")] == [None, "bad", 5, "F1"]
    inputs = [
        (row["input"], row["value"], row["quality"]) for row in influx.query("SELECT * FROM input GROUP BY input")
    ]
    assert inputs == [("F1", 2, "good"), ("F1", None, "missing"), ("T1", 1, "good"), ("T1", None, "good")]
    changes = {row["change"]: (row["text"], row["C"]) for row in influx.query("SELECT * FROM model")}
    assert changes == {"retune": ("Model 1 promoted: better", 10), "activation": ("Model 1 serves: promoted", None)}
    assert {"fieldKey": "C", "fieldType": "float"} in influx.query("SHOW FIELD KEYS FROM model")


def test_users_text_stays_text(store, influx):
    rng = np.random.default_rng(0)
    names = sorted({"x" + "".join(rng.choice(list(" ,=\"'\\#ж;"), 4)) for _ in range(150)})
    reason = 'a "b" \\ c\\"\nprediction,sensor=forged value=1 1\\'
    store.samples.append([sample(T0 + k, 1, [1], name, (name,), reason=reason) for k, name in enumerate(names)])
    drain(store, influx.settings())
    assert store.outbox.counts().set_aside == 0
    predictions = influx.query("SELECT * FROM prediction")
    assert [row["sensor"].replace("⧵", "\\") for row in predictions] == names
    assert [row["input"].replace("⧵", "\\") for row in influx.query("SELECT * FROM input")] == names
    assert {row["reason"] for row in predictions} == {reason.replace("\n", " ")}


def test_no_stale_assay_or_event_stays_on_show(store, influx):
    records = store.records

    def shown(query="SELECT value, state FROM assay"):
        drain(store, influx.settings())
        return [((row.pop("time") - MS) / 1000, *row.values()) for row in influx.query(f"{query} WHERE shown = true")]

    records.add_assay("Lout", assay(1, T0, 480), T0, "lab")
    records.set_outcomes("Lout", {1: AssayOutcome("held", "far off")})
    assert shown() == [(0, 480, "held")]
    records.add_assay("Lout", assay(1, T0, 48), T0, "lab")
    records.set_outcomes("Lout", {1: AssayOutcome("taken")})
    assert shown() == [(0, 48, "taken")]
    records.add_assay("Lout", assay(1, T0 + 60, 48), T0, "lab")
    assert shown() == [(60, 48, "taken")]
    records.add_assay("Lout", assay(2, T0 + 60, 49), T0, "lab")
    records.add_assay("Lout", assay(2, T0 + 60, 49, decision="retracted"), T0, "lab")
    assert shown() == [(60, 48, "taken")]
    records.add_assay("Lout", assay(1, T0 + 60, 48, decision="retracted"), T0, "lab")
    assert shown() == []

    event, query = PlantEvent(1, "maintenance", T0, input="T1", note="new probe"), "SELECT text FROM event"
    records.put_event("Lout", event)
    records.put_event("Lout", PlantEvent(2, "cleaning", T0))
    assert sorted(shown(query)) == [(0, "Cleaning"), (0, "Maintenance T1: new probe")]
    records.put_event("Lout", replace(event, start=T0 - 9))
    records.put_event("Lout", PlantEvent(2, "cleaning", T0, cancelled=True))
    assert shown(query) == [(-9, "Maintenance T1: new probe")]


def test_an_outage_loses_nothing_and_is_logged_once(store, influx, caplog):
    async def scenario():
        delivery = Delivery(store, influx.settings())
        running = asyncio.create_task(delivery.run())
        store.samples.append(noisy_samples(100))
        delivery.wake()
        await until(lambda: delivery.state.delivered == 100)
        influx.kill()
        for day in (1, 2):
            store.samples.append(noisy_samples(1500, T0 + day * DAY))
            store.samples.maintain(T0)
            await until(lambda day=day: delivery.state.waiting == 1500 * day)
        assert "cannot be reached" in delivery.state.problem
        influx.start()
        await until(lambda: not delivery.state.waiting)
        running.cancel()
        return delivery.state

    state = asyncio.run(scenario())
    assert (count(influx), count(influx, "input"), state.delivered, state.problem) == (3100, 6200, 3100, "")
    assert len(caplog.records) == 1


def test_a_frozen_server_holds_up_neither_the_loop_nor_the_exit(store, influx):
    store.samples.append([sample(T0)])
    influx.freeze()
    delivery = Delivery(store, influx.settings(timeout="1h"))
    assert not asyncio.run(delivery.drain(0.3))
    influx.thaw()
    assert asyncio.run(delivery.drain(30))
    assert count(influx) == 1


def test_a_wrong_password_or_a_missing_database_keeps_the_data_until_mended(store, tmp_path):
    store.samples.append(noisy_samples(10))
    secret = tmp_path / "password"
    with InfluxDB(tmp_path, password="right") as influx:
        delivery = Delivery(store, influx.settings(username="admin", password_file=secret, bucket="later"))
        for password, problem in [("wrong", "401"), ("right", "404")]:
            secret.write_text(password)
            assert not asyncio.run(delivery.drain(30))
            assert (problem in delivery.state.problem, delivery.state.waiting) == (True, 10)
        influx.query("CREATE DATABASE later")
        assert asyncio.run(delivery.drain(30))
        assert len(influx.query("SELECT value FROM prediction", "later")) == 10


def test_points_beyond_retention_are_set_aside_and_can_be_sent_by_hand(store, influx, caplog):
    influx.query("CREATE DATABASE short WITH DURATION 1d")
    store.samples.append([sample(T0), sample(time.time())])
    state = drain(store, influx.settings(bucket="short"))
    assert (store.outbox.counts().set_aside, state.waiting, "retention" in state.refusal) == (3, 0, True)
    assert len(influx.query("SELECT value FROM prediction", "short")) == len(caplog.records) == 1
    influx.write((store.state_dir / "set-aside.lp").read_text())
    assert count(influx) == 2


def test_a_type_conflict_costs_only_the_conflicting_points_and_their_file_is_bounded(store, influx, monkeypatch):
    monkeypatch.setattr("softsensor.adapters.store.outbox.SET_ASIDE_BYTES", 500_000)
    influx.write(f'input value="text" {MS}')
    store.samples.append(noisy_samples(4000))
    drain(store, influx.settings())
    assert store.outbox.counts().set_aside == 8000
    assert count(influx) == 4000
    assert [path.stat().st_size <= 500_000 for path in store.state_dir.glob("*.lp")] == [True, True]


def test_a_live_sample_goes_ahead_of_the_backlog(store):
    store.samples.append(noisy_samples(6000))
    store.samples.maintain(T0)
    batches = []

    def answer(lines):
        batches.append(any("sensor=live" in line for line in lines))
        if len(batches) == 2:
            store.samples.append([sample(T0 + DAY, sensor="live")])
        return 204, ""

    with scripted_influx(answer) as server:
        drain(store, server.settings)
    assert batches.index(True) <= 3 < len(batches) - 2
    assert len(server.stored) == len(set(server.stored)) == 3 * 6001


def test_packing_while_a_batch_is_under_way_skips_nothing(store):
    store.samples.append(noisy_samples(2500))

    def answer(_):
        store.samples.maintain(T0 + 2 * DAY)
        return 204, ""

    with scripted_influx(answer) as server:
        drain(store, server.settings)
    assert len(set(server.stored)) == 3 * 2500


def test_a_sample_that_the_disk_refused_still_reaches_influxdb(store, influx):
    delivery = Delivery(store, influx.settings())
    store.samples._database._writer.execute("PRAGMA max_page_count = 1")
    store.samples.append(noisy_samples(500))
    assert "full" in store.samples.problem
    assert asyncio.run(delivery.drain(30))
    assert (count(influx), store.outbox.counts().lost) == (500, 500)


def test_the_v2_api_takes_everything(store, tmp_path):
    rows = noisy_samples(1500, sensor="L out,1")
    store.samples.append(rows)
    store.samples.maintain(T0)
    store.records.add_assay("L out,1", assay(), T0, "lab")
    with VictoriaMetrics(tmp_path) as server:
        drain(store, server.settings())
        [assays] = wait_until(lambda: server.export("assay_value"))
        wait_until(lambda: sum(len(part["values"]) for part in server.export("prediction_value")) == 1500)
        [series] = server.export("prediction_value")
    assert series["metric"] == {"__name__": "prediction_value", "sensor": "L out,1", "simulated": "true"}
    assert series["timestamps"] == [MS + 5000 * k for k in range(1500)]
    assert series["values"] == pytest.approx([row.prediction.value for row in rows])
    assert assays["values"] == [48.5]

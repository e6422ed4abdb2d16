"""kill -9 while the daemon starts, retunes, and stores samples, assays and models."""

import itertools
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import httpx

from softsensor.core.times import iso
from tests.support import live_toy
from tests.support.daemon import COMMAND
from tests.support.servers import InfluxDB, wait_until

SENSORS = ("one", "two", "three")  # the first one retunes all the time
# The kills go through these in turn. A daemon that is killed only at random never lives to finish a retune.
MOMENTS = ("after a retune", "at random", "in a retune", "at random", "in start-up")
_BETWEEN_ASSAYS = 0.05
_LONGEST_RETUNE = 180.0


@dataclass
class Tally:
    """What the daemon acknowledged before the kills, and what was found after them."""

    kills: int
    interrupted_retunes: int = 0
    failed_starts: int = 0
    assays: set = field(default_factory=set)  # of sensor, draw time and value
    kept_assays: set = field(default_factory=set)
    models: set = field(default_factory=set)  # of version, C and σ
    kept_models: set = field(default_factory=set)
    has_serving_model: bool = False
    predictions: list = field(default_factory=list)  # of sensor and time, in the store
    points: list = field(default_factory=list)  # the same, in InfluxDB

    def figures(self):
        absent = len(set(self.predictions) - set(self.points))
        extra = len(self.points) - len(set(self.points) & set(self.predictions))
        return (
            f"{self.kills} kills, {self.interrupted_retunes} of them in a retune: "
            f"{len(self.assays - self.kept_assays)} of {len(self.assays)} acknowledged assays lost, and "
            f"{len(self.models - self.kept_models)} of {len(self.models)} models; of {len(self.predictions)} stored "
            f"predictions, {absent} are not in InfluxDB, which has {extra} duplicate or unknown points"
        )

    def verdicts(self):
        rounds = max(1, self.kills // len(MOMENTS))
        return {
            "assays and predictions are stored": bool(self.assays and self.predictions),
            "retunes finish": len(self.models) >= rounds,
            "retunes are interrupted": self.interrupted_retunes >= rounds,
            "no start fails": self.failed_starts == 0,
            "no assay is lost": self.assays <= self.kept_assays,
            "no model is lost": self.models <= self.kept_models and self.has_serving_model,
            "InfluxDB has each prediction once": sorted(self.points) == sorted(self.predictions),
        }


def kills(folder, count=100):
    rng, tally, assays = random.Random(0), Tally(count), _assays()
    with live_toy.server(folder) as plc, InfluxDB(folder) as influx, ThreadPoolExecutor(1) as load:
        settings = live_toy.settings_table(influx.settings())
        daemon = live_toy.daemon(folder, plc, SENSORS, {"retune_every": "1s"}, influxdb=settings)
        for moment in itertools.islice(itertools.cycle(MOMENTS), count):
            if moment == "in start-up":
                _kill_in_start_up(daemon, rng.uniform(0.5, 2), tally)
                continue
            # Leaving this block kills the daemon. A retune that never comes is left for the verdicts to report.
            with daemon, suppress(TimeoutError):
                sending = load.submit(_send, assays, daemon, tally)
                if moment == "after a retune":
                    _wait_for_a_new_model(daemon, tally)
                elif moment == "in a retune":
                    _wait_for_a_running_retune(daemon, tally)
                else:
                    time.sleep(rng.uniform(0.1, 1.5))
            sending.result()
        with daemon:
            wait_until(lambda: daemon.get("/status")["outbox"]["points"] < 100, 120)
            tally.kept_models = _models(daemon)
            tally.has_serving_model = bool(daemon.get()["model"])
            daemon.stop()
        _read_store(daemon, tally)
        rows = influx.query("SELECT status FROM prediction GROUP BY *")
        tally.points = [(row["sensor"], row["time"]) for row in rows]
    return tally.figures(), tally.verdicts()


def _assays():
    """Sensor, draw time and value. They are drawn inside the imported history, so that each one changes the fit."""
    rng, first_draw = random.Random(1), time.time() // 1 - 8 * 3600.0 - 0.25
    for number, sensor in enumerate(itertools.cycle(SENSORS)):
        yield sensor, iso(first_draw + number), round(rng.gauss(50, 5), 3)


def _send(assays, daemon, tally):
    """Goes on until the daemon is killed."""
    with suppress(httpx.TransportError):
        for sensor, drawn_at, value in assays:
            # With no ids of their own, results that are seconds apart could be one result and its correction.
            result = {"value": value, "drawn_at": drawn_at, "sample_id": f"S{drawn_at}"}
            answer = daemon.http.post(f"/api/v1/sensors/{sensor}/assays", json=result)
            # One that is drawn within a minute of an imported assay is taken to be that sample.
            assert answer.is_success or "this sample already" in answer.text, answer.text
            if answer.is_success and answer.json()["drawn_at"] == drawn_at:
                tally.assays.add((sensor, drawn_at, value))
            time.sleep(_BETWEEN_ASSAYS)


def _kill_in_start_up(daemon, seconds, tally):
    with subprocess.Popen([*COMMAND, "run", "-c", daemon.config_file], stderr=subprocess.DEVNULL) as process:
        time.sleep(seconds)
        if process.poll() is not None:
            tally.failed_starts += 1
        process.kill()


def _wait_for_a_new_model(daemon, tally):
    before = _models(daemon)
    tally.models |= wait_until(lambda: _models(daemon) - before, _LONGEST_RETUNE)


def _wait_for_a_running_retune(daemon, tally):
    def is_training():
        retune = daemon.get("retrain")
        return retune["state"] == "running" and retune["progress"] > 0

    wait_until(is_training, _LONGEST_RETUNE)
    tally.interrupted_retunes += 1


def _models(daemon):
    return {(model["version"], model["C"], model["sigma"]) for model in daemon.get("models", limit=1000)}


def _read_store(daemon, tally):
    with daemon.open_store() as store:
        for sensor in SENSORS:
            assays = store.records.assays(sensor, include_retired=True)
            tally.kept_assays |= {(sensor, iso(assay.drawn_at), assay.value) for assay in assays}
            tally.predictions += [(sensor, round(at * 1000)) for at in store.samples.predictions(sensor).times]

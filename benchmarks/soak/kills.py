"""kill -9 at random moments, while samples, assays and retunes are being stored."""

import itertools
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from softsensor.core.times import iso
from tests.support import live_toy
from tests.support.daemon import COMMAND
from tests.support.servers import InfluxDB, wait_until

SENSORS = ("one", "two", "three")
_BETWEEN_ASSAYS = 0.05


def kills(folder, count=100):
    rng, acknowledged, numbers = random.Random(0), {}, itertools.count()
    # Inside the imported history, so that each assay is paired and changes the fit.
    first_draw = time.time() // 1 - 3600.25

    def send_assays():
        with suppress(httpx.TransportError):
            for number in numbers:
                sensor, drawn_at = SENSORS[number % len(SENSORS)], iso(first_draw + number)
                value = round(rng.gauss(50, 5), 3)
                body = {"value": value, "drawn_at": drawn_at}
                answer = daemon.http.post(f"/api/v1/sensors/{sensor}/assays", json=body)
                # One that is drawn within a minute of an imported assay is taken to be that sample.
                assert answer.is_success or "this sample already" in answer.text, answer.text
                if answer.is_success and answer.json()["drawn_at"] == drawn_at:
                    acknowledged[sensor, drawn_at] = value
                time.sleep(_BETWEEN_ASSAYS)

    with live_toy.server(folder) as plc, InfluxDB(folder) as influx, ThreadPoolExecutor(1) as load:
        settings = live_toy.settings_table(influx.settings())
        daemon = live_toy.daemon(folder, plc, SENSORS, {"retune_every": "1s"}, influxdb=settings)
        for turn in range(count):
            if turn % 5 == 4:  # while it starts
                with subprocess.Popen(
                    [*COMMAND, "run", "-c", daemon.config_file], stderr=subprocess.DEVNULL
                ) as process:
                    time.sleep(rng.uniform(0.5, 2))
                    process.kill()
                continue
            with daemon:
                sending = load.submit(send_assays)
                time.sleep(rng.uniform(0.1, 1.5))
            sending.result()
        with daemon:
            wait_until(lambda: daemon.get("/status")["outbox"]["points"] < 100, 120)
            daemon.stop()
        with daemon.open_store() as store:
            kept = {
                (s, iso(a.drawn_at)): a.value for s in SENSORS for a in store.records.assays(s, include_retired=True)
            }
            stored = [(s, round(at * 1000)) for s in SENSORS for at in store.samples.predictions(s).times]
            models = sum(len(store.records.models(sensor)) for sensor in SENSORS)
        points = [(row["sensor"], row["time"]) for row in influx.query("SELECT status FROM prediction GROUP BY *")]
    lost = len(acknowledged.items() - kept.items())
    absent, extra = len(set(stored) - set(points)), len(points) - len(set(points) & set(stored))
    figures = (
        f"{count} kills, {models} retunes: {lost} of {len(acknowledged)} acknowledged assays lost; of {len(stored)} "
        f"stored predictions, {absent} are not in InfluxDB, which has {extra} duplicate or unknown points"
    )
    checks = {
        "no load was applied": not acknowledged or not stored,
        "assays were lost": lost,
        "InfluxDB differs from the store": absent or extra or len(set(stored)) < len(stored),
    }
    return figures, [miss for miss, failed in checks.items() if failed]

"""InfluxDB is away while the daemon makes predictions, and then comes back."""

import time

import psutil

from softsensor.simulator import nodes
from softsensor.simulator.evaporator import TAGS, Evaporator
from softsensor.simulator.sources import LivePlant
from tests.support.daemon import Daemon, Simulator
from tests.support.live_toy import settings_table
from tests.support.servers import InfluxDB

SENSORS = 50
MOST_GROWTH = 25.0  # MB, after the first fifth of the outage
_GIVE_UP_AFTER = 3600.0


def outage(folder, points=1_000_000):
    options = "--lockstep", "--speed=0", "--start=2026-01-01", f"--copies={SENSORS}"
    with Simulator(folder, *options) as plant, InfluxDB(folder) as influx:
        document = nodes.daemon_config(LivePlant(Evaporator()), plant.url, folder / "state", SENSORS)
        influx.stop()
        with Daemon(folder, document | {"influxdb": settings_table(influx.settings())}) as daemon:
            away = _memory_until(daemon, lambda waiting: waiting >= points)
            # From here the plant's time is real time, so that few new points join those that wait.
            plant.stop()
            influx.start()
            started = time.monotonic()
            draining = _memory_until(daemon, lambda waiting: waiting <= 2 * SENSORS)
            seconds = time.monotonic() - started
            daemon.stop()
        with daemon.open_store() as store:
            stored = sum(len(part) for name in document["sensors"] for part in store.samples.prediction_blocks(name))
        delivered = influx.query("SELECT count(status_code) FROM prediction")[0]["count"]
        readings = influx.query("SELECT count(quality_code) FROM input")[0]["count"]
    settled = max(away[: len(away) // 5 + 1])
    most = max(away + draining)
    figures = (
        f"{delivered:,} of {stored:,} predictions delivered, with {readings:,} readings, in {seconds:.0f} s; memory "
        f"{settled:.0f} MB early in the outage and at most {most:.0f} MB"
    )
    return figures, {
        "every prediction is delivered": stored >= points and delivered == stored,
        "every reading is delivered": readings == stored * len(TAGS),
        "no growth of memory": most <= settled + MOST_GROWTH,
    }


def _memory_until(daemon, is_done):
    """The daemon's memory in MB, each second, until `is_done` accepts the number of points that wait."""
    process = psutil.Process(daemon.process.pid)
    deadline = time.monotonic() + _GIVE_UP_AFTER
    megabytes = []
    while True:
        time.sleep(1)
        megabytes.append(process.memory_info().rss / 1e6)
        if is_done(daemon.get("/status")["outbox"]["points"]) or time.monotonic() > deadline:
            return megabytes

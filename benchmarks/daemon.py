"""Times the daemon and its commands on the simulated evaporator: python -m benchmarks.daemon [JOB ...]

It exits with 1 if a target is missed. Memory is the resident size of the daemon and its children together.
"""

import argparse
import compileall
import re
import statistics
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import softsensor
from benchmarks.verdicts import exit_code
from softsensor.core.times import iso
from softsensor.simulator import nodes
from softsensor.simulator.evaporator import Evaporator
from softsensor.simulator.process.campaign import seed_with_no_stop
from softsensor.simulator.sources import LivePlant
from softsensor.studies.plant import input_readings
from tests.support.daemon import Daemon, Simulator, command
from tests.support.live_toy import settings_table
from tests.support.servers import InfluxDB, wait_until

ASSAYS, DAYS = 300, 54
# The plant runs in real time, and a sensor has less to do in a stop.
SEED = seed_with_no_stop(time.time() - 86400, time.time() + 86400, least=7)
STEADY_FOR = 60.0
# A fully used sensor also predicts a look-ahead and a chance of off spec, and has a calculated input.
FEATURES = {"sample_period": "1s", "spec": [215, 265], "look_ahead": "30min", "tolerance": 15}
CALCULATED = {"steam_per_feed": {"expression": "F2 / F1"}}


def megabytes(pid):
    """Of a process and all below it."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += member.memory_info().rss
    return total / 1e6


@contextmanager
def memory_readings(pid):
    """A list that gains a reading of `megabytes` five times a second."""
    readings, done = [megabytes(pid)], threading.Event()

    def watch():
        while not done.wait(0.2):
            readings.append(megabytes(pid))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield readings
    finally:
        done.set()
        thread.join()


def commissioned(folder, plant, influx, copies):
    """A daemon in real time at 1 Hz, whose sensors each have 300 assays."""
    evaporator = Evaporator(SEED, time.time() // 60 * 60 - DAYS * 86400)
    history = evaporator.record(DAYS, period=180)
    document = nodes.daemon_config(LivePlant(evaporator), plant.url, folder / "state", copies)
    for table in document["sensors"].values():
        table |= FEATURES
        table["inputs"] |= CALCULATED
    daemon = Daemon(folder, document | {"simulated": False, "influxdb": settings_table(influx.settings())})
    readings = input_readings(history.tags, daemon.config.sensors[daemon.sensor])
    for name in daemon.config.sensors:
        daemon.import_history(readings, history.assays[-ASSAYS:], name)
    return daemon


def whole_plant(folder, sensors=200):
    with Simulator(folder, f"--seed={SEED}", f"--copies={sensors}") as plant, InfluxDB(folder) as influx:
        with commissioned(folder, plant, influx, sensors) as daemon, memory_readings(daemon.process.pid) as readings:
            started = time.monotonic()
            while not all(view["model"] for view in daemon.get("/status")["sensors"]):
                assert time.monotonic() - started < 3600, daemon.log()
                time.sleep(5)
            minutes = (time.monotonic() - started) / 60
            for view in daemon.get("/status")["sensors"]:
                daemon.post(f"/sensors/{view['name']}/assays", value=view["value"] or 240, drawn_at="now")
            retuning = cycle_milliseconds(daemon)
            process = psutil.Process(daemon.process.pid)
            wait_until(lambda: not process.children())
            process.cpu_percent()
            time.sleep(STEADY_FOR)
            share, memory, steady = (
                process.cpu_percent() / 100,
                megabytes(daemon.process.pid),
                cycle_milliseconds(daemon),
            )
            status = daemon.get("/status")
        missed, cycle = sum(view["missed_samples"] for view in status["sensors"]), max(retuning, steady)
        delivered = sum(row["count"] for row in influx.query("SELECT count(value) FROM prediction"))
    name = f"{sensors} sensors at 1 Hz"
    yield f"{name}: {share:.2f} of a core between retunes [0.3; the limit is 0.5]", share <= 0.3
    yield f"{name}: {max(readings):.0f} MB at the peak [600], {memory:.0f} MB between retunes", max(readings) <= 600
    yield f"{name}: all retuned in {minutes:.1f} minutes [under 10]", minutes < 10
    yield f"{name}: {missed} samples missed [none]", not missed
    # A daemon that predicts or delivers nothing would meet every other target.
    least = sensors * STEADY_FOR
    yield f"{name}: {delivered:,} values in InfluxDB [at least {least:,.0f}]", delivered >= least
    yield (
        f"{name}: p99 from read to stored {cycle:.0f} ms, retunes and a round of assays included [under 100]",
        cycle < 100,
    )


def cycle_milliseconds(daemon):
    return 1000 * float(re.search(r"^softsensor_cycle_seconds (.+)", daemon.http.get("/metrics").text, re.M)[1])


def one_sensor(folder):
    with (
        Simulator(folder, f"--seed={SEED}") as plant,
        InfluxDB(folder) as influx,
        commissioned(folder, plant, influx, 0) as daemon,
    ):
        with memory_readings(daemon.process.pid) as readings:
            value = daemon.wait_for(lambda view: view["value"])["value"]
        config, restarts = ("--config", daemon.config_file), []
        for _ in range(3):
            daemon.stop()
            started = time.monotonic()
            daemon.start().wait_for(lambda view: view["value"])
            restarts.append(time.monotonic() - started)
        commands = {
            "--help": lambda _: command("--help"),
            "status": lambda _: answered("status", *config),
            "assay add": lambda n: answered("assay", "add", value, "--drawn-at", iso(time.time() - n), *config),
        }
        for name, run in commands.items():
            seconds = median_seconds(run)
            yield f"softsensor {name}: {seconds:.2f} s [under 0.4]", seconds < 0.4
        for path in ("/", "/metrics", "/api/v1/sensors/evaporator/trend", "/api/v1/sensors/evaporator/assays"):
            daemon.http.get(path)
        time.sleep(2)
        memory = megabytes(daemon.process.pid)
    yield f"one sensor: {max(readings):.0f} MB at the peak of a retune [300]", max(readings) <= 300
    yield f"one sensor: {memory:.0f} MB between retunes [150]", memory <= 150
    yield f"one sensor: first prediction {max(restarts):.1f} s after a restart [under 3]", max(restarts) < 3


def answered(*arguments):
    """Runs a command that must do its work, since one that fails is quick. Code 4 means done, with a warning."""
    done = command(*arguments, code=None)
    assert done.returncode in (0, 4), done.stdout + done.stderr


def median_seconds(run):
    seconds = []
    for number in range(7):
        started = time.perf_counter()
        run(number)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main():
    jobs = {"one-sensor": one_sensor, "whole-plant": whole_plant}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(jobs)}; all by default")
    # As pip does when it installs the package.
    compileall.compile_dir(Path(softsensor.__file__).parent, quiet=1)
    verdicts = []
    for name in parser.parse_args().jobs or jobs:
        print(f"{name}...", flush=True)
        with TemporaryDirectory() as folder:
            verdicts += jobs[name](Path(folder))
    return exit_code(verdicts)


if __name__ == "__main__":
    sys.exit(main())

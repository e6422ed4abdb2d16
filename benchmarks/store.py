"""Times the store and the outbox on simulated samples. `python -m benchmarks.store [--scale 10] [JOB ...]`

It exits with 1 if a target is missed.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from softsensor.adapters.store.store import Store
from softsensor.daemon.delivery import Delivery
from tests.support.servers import InfluxDB
from tests.support.stored import DAY, T0, noisy_samples, open_store, readings

INPUTS = ("T1", "F1", "Lin", "T2", "F2")

Figure = tuple[str, float, float | None]  # what, its value, and the most that it may be


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def fill(store: Store, count: int) -> None:
    for done in range(0, count, 10_000):
        store.samples.append(noisy_samples(min(10_000, count - done), T0 + 5 * done, inputs=INPUTS))
        store.samples.maintain(T0)


def append(store: Store, scale: int) -> Iterator[Figure]:
    """200 sensors at 1 Hz, for twenty minutes."""
    sensors, ticks = 200, 1200 * scale
    commits, upkeep = [], 0.0
    for tick in range(ticks):
        rows = noisy_samples(sensors, T0 + tick, 0, inputs=INPUTS)
        rows = [replace(s, sensor=f"sensor{k}") for k, s in enumerate(rows)]
        wall = time.perf_counter()
        upkeep += cpu_seconds(lambda rows=rows: store.samples.append(rows))
        commits.append(time.perf_counter() - wall)
        if tick % 60 == 59:
            upkeep += cpu_seconds(lambda tick=tick: store.samples.maintain(T0 + tick))
    yield "200 sensors at 1 Hz, packing included: % of a core", 100 * upkeep / ticks, 3
    yield "one tick's commit, 99th percentile: ms (wall)", 1000 * float(np.percentile(commits, 99)), 100
    last_hours = [lambda k=k: store.samples.readings(f"sensor{k}", INPUTS, T0 + ticks - 7200) for k in range(sensors)]
    yield "reading back all 200 for a restart: s", sum(map(cpu_seconds, last_hours)), None


def query(store: Store, scale: int) -> Iterator[Figure]:
    """One sensor at 5 s."""
    days = 30 * scale
    count, samples = int(days * DAY / 5), store.samples
    fill(store, count)
    yield "bytes on disk for each sample", store.outbox.counts().store_bytes / count, None
    yield f"trend of {days} days: s", cpu_seconds(lambda: samples.trend("Lout", T0, T0 + days * DAY)), 0.4 * scale
    yield "trend of 8 hours: s", cpu_seconds(lambda: samples.trend("Lout", T0 + DAY, T0 + DAY + 8 * 3600)), None
    stream = samples.prediction_blocks("Lout")
    yield f"streaming {count:,} predictions: s", cpu_seconds(lambda: sum(map(len, stream))), None


def history(store: Store, scale: int) -> Iterator[Figure]:
    count = 500_000 * scale
    table = readings(T0 + 5 * np.arange(count), np.random.default_rng(0).normal(50, 1, (count, len(INPUTS))))
    for when in ("", " again"):
        seconds = cpu_seconds(lambda: store.samples.import_readings("Lout", INPUTS, table))
        yield f"importing {count:,} rows{when}: s", seconds, 2 * scale
    yield "reading them back: s", cpu_seconds(lambda: store.samples.readings("Lout", INPUTS)), None


def drain(store: Store, scale: int) -> Iterator[Figure]:
    """A backlog goes to real InfluxDB. Each sample is six points."""
    count, process = 100_000 * scale, psutil.Process()
    fill(store, count)

    async def deliver(delivery: Delivery) -> list[int]:
        draining, memory = asyncio.create_task(delivery.drain(3600)), []
        while not draining.done():
            await asyncio.sleep(0.1)
            if delivery.state.delivered:
                memory.append(process.memory_info().rss)
        return memory

    with InfluxDB(store.state_dir) as influx:
        wall, cpu = time.perf_counter(), time.process_time()
        memory = asyncio.run(deliver(Delivery(store, influx.settings())))
        yield f"draining {count:,} samples: s (wall)", time.perf_counter() - wall, None
        yield "of which our own: s", time.process_time() - cpu, None
        yield "growth of memory meanwhile: MB", (max(memory) - memory[0]) / 1e6, 20
        yield "samples not in InfluxDB", count - influx.query("SELECT count(value) FROM prediction")[0]["count"], 0


def main() -> int:
    jobs = {job.__name__: job for job in (append, query, history, drain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"some of {', '.join(jobs)}; all by default")
    parser.add_argument("--scale", type=int, default=1, help="times the usual size")
    options, missed = parser.parse_args(), False
    print("Simulated samples of 5 inputs; times are CPU time unless marked.")
    for name in options.jobs or jobs:
        with tempfile.TemporaryDirectory() as folder, open_store(Path(folder), simulated=True) as store:
            for what, value, most in jobs[name](store, options.scale):
                miss = most is not None and value > most
                missed |= miss
                print(f"{what:56} {value:9.3f}" + (f"  MISSED: at most {most:g}" if miss else ""), flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

"""Times the commands that work on files: python -m benchmarks.files [--reading ROWS]

The data is simulated. It exits with 1 if a target is missed.
With --reading it times only the reader, against pandas told the format.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import tomli_w
from pyarrow import csv

from benchmarks.store import fill
from benchmarks.verdicts import exit_code
from softsensor.simulator.evaporator import RUNNING_FEED, TAGS
from tests.support.daemon import COMMAND, command
from tests.support.stored import open_store

READER = "from softsensor.adapters.files import *; read_tags([sys.argv[1]], ReadOptions('Europe/Berlin'))"
PANDAS = {
    "wide": "table = pd.read_csv(sys.argv[1], na_values=['Bad']); pd.to_datetime(table['time'], format='ISO8601')",
    "long": "table = pd.read_csv(sys.argv[1], sep=';', decimal=',');"
    "table['time'] = pd.to_datetime(table['time'], format='%d.%m.%Y %H:%M:%S')",
}


def measured(*words):
    """Wall seconds, CPU seconds and peak megabytes of one process."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, words
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def timed(*arguments):
    """Wall seconds and peak megabytes of one command."""
    seconds, _, memory = measured(*COMMAND, *arguments)
    return seconds, memory


def write_exports(folder, rows):
    """Wide: ISO times and five tags, one cell in 1,000 bad. Long: ten tags, local times, decimal commas, quality."""
    random = np.random.default_rng(7)

    def numbers():
        return pd.Series(pa.array(random.normal(100, 10, rows).round(3)).cast(pa.string()), dtype="string[pyarrow]")

    def minutes(count, spelling):
        return pa.compute.strftime(pa.array(np.datetime64("2015-01-01", "s") + 60 * np.arange(count)), spelling)

    wide = {"time": minutes(rows, "%Y-%m-%dT%H:%M:%SZ")}
    wide |= {f"T{tag}": numbers().mask(random.random(rows) < 0.001, "Bad") for tag in range(5)}
    long = {
        "tag": pa.array([f"TI10{tag}" for tag in range(10)]).take(np.arange(rows) % 10),
        "time": minutes(rows // 10 + 1, "%d.%m.%Y %H:%M:%S").take(np.arange(rows) // 10),
        "value": numbers().str.replace(".", ","),
        "quality": np.where(random.random(rows) < 0.001, 0, 192),
    }
    for name, columns, separator in (("wide", wide, ","), ("long", long, ";")):
        options = csv.WriteOptions(delimiter=separator, quoting_style="none")
        csv.write_csv(pa.table(columns), folder / f"{name}.csv", options)


def reading_verdicts(scratch, rows):
    # A child's peak memory starts at its parent's, so the files are made in another process.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_exports, scratch, rows).result()
    for name, told in PANDAS.items():
        ours, theirs = (
            measured(sys.executable, "-c", f"import sys; {code}", scratch / f"{name}.csv")
            for code in (READER, f"import pandas as pd; {told}")
        )
        figures = ["{:.1f} s wall, {:.1f} s CPU, {:.0f} MB".format(*one) for one in (ours, theirs)]
        is_as_quick = ours[0] <= theirs[0] and ours[1] <= theirs[1]
        yield f"reading {rows:,} {name} rows: {figures[0]} [pandas: {figures[1]}]", is_as_quick


def files_of(folder):
    return "--tags", folder / "tags.csv", "--assays", folder / "assays.csv"


def simulated(folder, days):
    command("simulate", "--history", folder, "--days", days, "--seed", 7, "--start", "2026-01-01")
    sensor = {
        "sample_period": "1min",
        "retune_every": "7d",
        "running": {"input": "F1", "above": RUNNING_FEED},
        "inputs": {name: {"expected_sign": tag.sign} for name, tag in TAGS.items()},
    }
    (folder / "plant.toml").write_text(tomli_w.dumps({"simulated": True, "sensors": {"Lout": sensor}}))
    return *files_of(folder), "--config", folder / "plant.toml"


def published(folder, rows):
    """A config whose store holds this many samples."""
    folder.mkdir()
    (config := folder / "plant.toml").write_text(
        tomli_w.dumps({"sensors": {"Lout": {"inputs": {tag: {} for tag in TAGS}}}})
    )
    with open_store(folder / "state") as store:
        fill(store, rows)
    return config


def verdicts(scratch):
    year = simulated(scratch / "year", 365)
    for rows, arguments in ((525_600, year), (5_256_000, simulated(scratch / "decade", 3650))):
        seconds, memory = timed("import", *arguments)
        yield f"import of {rows:,} rows: {seconds:.1f} s, {memory:.0f} MB [60 s, 1 GB]", seconds < 60 and memory < 1000
    for rows in (518_400, 5_184_000):
        seconds, memory = timed("export", "predictions", "--config", published(scratch / str(rows), rows))
        print(f"export of {rows:,} predictions: {seconds:.1f} s, {memory:.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reading", type=int, metavar="ROWS")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        found = list(reading_verdicts(Path(scratch), given.reading or 5_000_000))
        if not given.reading:
            found += verdicts(Path(scratch))
        return exit_code(found)


if __name__ == "__main__":
    sys.exit(main())

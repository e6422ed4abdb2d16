"""Times the commands that work on files: python -m benchmarks.files [--plants DIR]

The data is simulated, but for the plant folders under DIR. It exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

from benchmarks.store import fill
from benchmarks.verdicts import exit_code
from softsensor.simulator.evaporator import RUNNING_FEED, TAGS
from tests.support.daemon import COMMAND, command
from tests.support.stored import open_store


def timed(*arguments):
    """Wall seconds and peak megabytes of one command."""
    started = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, usage.ru_maxrss / 1000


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


def verdicts(scratch, plants):
    for plant in sorted(plants.glob("*/tags.csv")) if plants else ():
        seconds, _ = timed("backtest", *files_of(plant.parent))
        yield f"backtest of {plant.parent.name}: {seconds:.0f} s [under 45]", seconds < 45
    year = simulated(scratch / "year", 365)
    seconds, memory = timed("backtest", *year)
    yield (
        f"backtest of a year, retuned weekly: {seconds:.0f} s, {memory:.0f} MB [300 s, 1 GB]",
        seconds < 300 and memory < 1000,
    )
    for rows, arguments in ((525_600, year), (5_256_000, simulated(scratch / "decade", 3650))):
        seconds, memory = timed("import", *arguments)
        yield f"import of {rows:,} rows: {seconds:.1f} s, {memory:.0f} MB [60 s, 1 GB]", seconds < 60 and memory < 1000
    for rows in (518_400, 5_184_000):
        seconds, memory = timed("export", "predictions", "--config", published(scratch / str(rows), rows))
        print(f"export of {rows:,} predictions: {seconds:.1f} s, {memory:.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plants", type=Path, default=os.environ.get("PLANTS"), metavar="DIR")
    with TemporaryDirectory() as scratch:
        return exit_code(list(verdicts(Path(scratch), parser.parse_args().plants)))


if __name__ == "__main__":
    sys.exit(main())

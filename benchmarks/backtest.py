"""Times `softsensor backtest` beside another checkout: python -m benchmarks.backtest [PLANT ...] [--against DIR]

A plant is a folder with tags.csv and assays.csv; with none, a simulated one stands in. The other checkout should be
release 0.1.0, which the targets refer to. It runs in this Python, and without it those targets are not judged. The long
history and the year are simulated. It exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory, TemporaryFile

import pandas as pd

from benchmarks.daemon import memory_readings
from benchmarks.files import files_of, simulated
from benchmarks.verdicts import exit_code
from softsensor.core.output.scores import rmse
from tests.support.daemon import command

HERE = Path(__file__).parents[1]
SPEED_UP = 3.0
MOST_WORSE = 1.03
# Time grows in proportion if each assay of a history twice as long takes at most this much longer.
MOST_GROWTH = 1.25
# The simulated lab misses some of its six assays a day.
ASSAYS_A_DAY = 5.75
UNSCORED = 0.3


def timed(checkout, *arguments):
    """Wall seconds, and peak megabytes over all its processes."""
    words = [sys.executable, "-m", "softsensor", "backtest", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    started = time.perf_counter()
    with TemporaryFile("w+") as log:
        process = subprocess.Popen(words, cwd=checkout, env=environment, stdout=log, stderr=log)
        with memory_readings(process.pid) as readings:
            process.wait()
            seconds = time.perf_counter() - started
        log.seek(0)
        assert process.returncode == 0, log.read()
    return seconds, max(readings)


def scored(checkout, plant, scratch):
    """Wall seconds, and the RMSE over the later assays."""
    seconds, _ = timed(checkout, *files_of(plant), "--predictions", scratch / "predictions.csv")
    table = pd.read_csv(scratch / "predictions.csv")
    misses = (table.prediction - table.assay)[int(UNSCORED * len(table)) :]
    return seconds, rmse(misses.dropna().to_numpy())


def side_by_side(title, plants, other, scratch):
    """Our seconds for each plant, and the verdicts."""
    times, speed_ups, error_ratios = [], [], []
    for plant in plants:
        seconds, error = scored(HERE, plant, scratch)
        line = f"{plant.name}: {seconds:.1f} s, RMSE {error:.4g}"
        if other:
            their_seconds, their_error = scored(other, plant, scratch)
            speed_ups.append(their_seconds / seconds)
            error_ratios.append(error / their_error)
            line += f"; the other checkout {their_seconds:.1f} s, RMSE {their_error:.4g}"
        print(line, flush=True)
        times.append(seconds)
    if not other:
        return times, []
    speed_up, worse = geometric_mean(speed_ups), geometric_mean(error_ratios)
    return times, [
        (f"{title}: {speed_up:.1f} times as fast as the other checkout [{SPEED_UP:g}]", speed_up >= SPEED_UP),
        (f"{title}: {worse:.3f} of its error [{MOST_WORSE}]", worse <= MOST_WORSE),
    ]


def history(scratch, assays):
    """With a row every 20 minutes, so that the time goes to the assays."""
    folder = scratch / f"simulated-{assays}-assays"
    days = round(1.1 * assays / ASSAYS_A_DAY)
    command("simulate", "--history", folder, "--days", days, "--seed", 11, "--start", "2020-01-01")
    lab = pd.read_csv(folder / "assays.csv")[:assays]
    tags = pd.read_csv(folder / "tags.csv")[::20]
    lab.to_csv(folder / "assays.csv", index=False)
    tags[tags.time <= lab.reported_at.max()].to_csv(folder / "tags.csv", index=False)
    return folder


def mid_sized(given, scratch):
    plants = [plant.resolve() for plant in given.plants] or [history(scratch, 400)]
    seconds, verdicts = side_by_side("mid-sized plants", plants, given.against, scratch)
    return [*verdicts, (f"the slowest mid-sized plant: {max(seconds):.0f} s [45]", max(seconds) <= 45)]


def long_history(given, scratch):
    assays = given.assays
    [seconds], verdicts = side_by_side(f"{assays:,} assays", [history(scratch, assays)], given.against, scratch)
    doubled, _ = timed(HERE, *files_of(history(scratch, 2 * assays)))
    growth = doubled / seconds / 2
    return [*verdicts, (f"twice as many: {growth:.2f} times as long for each [{MOST_GROWTH}]", growth <= MOST_GROWTH)]


def year(given, scratch):
    seconds, memory = timed(HERE, *simulated(scratch / "year", 365), "--published", scratch / "published.csv")
    text = f"a year of one-minute tags with --published: {seconds:.0f} s, {memory:.0f} MB [120 s, 1 GB]"
    return [(text, seconds < 120 and memory < 1000)]


def main():
    jobs = {"mid-sized": mid_sized, "long": long_history, "year": year}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plants", nargs="*", type=Path, metavar="PLANT")
    parser.add_argument("--against", type=lambda text: Path(text).resolve(), metavar="DIR")
    parser.add_argument("--only", choices=jobs)
    parser.add_argument("--assays", type=int, default=5000, help="of the long history; default: %(default)s")
    given = parser.parse_args()
    if given.against and not (given.against / "softsensor" / "__main__.py").exists():
        parser.error(f"{given.against} is not a checkout of softsensor")
    if not given.against:
        print("With no checkout to compare with, the speed-ups are not measured.")
    with TemporaryDirectory() as scratch:
        chosen = [job for name, job in jobs.items() if given.only in (None, name)]
        return exit_code([verdict for job in chosen for verdict in job(given, Path(scratch))])


if __name__ == "__main__":
    sys.exit(main())

"""`softsensor.tune` beside its peers. Exits with 1 on a miss.

Run as `python -m benchmarks.tune [PLANT ...] [--full] [--only GROUP]`. Times are CPU seconds on one thread. All data
is simulated, but for the plant folders, each of which has tags.csv and truth.csv with the same rows.
"""

import argparse
import subprocess
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tune_data import NORMAL, PROBLEMS, draw, real_rows
from benchmarks.tune_peers import PEERS, gaussian_process, neo_ls_svm, one_dense_solve
from benchmarks.verdicts import exit_code
from softsensor import tune
from softsensor.core.output.scores import rmse
from softsensor.numerics.distances import squared_distances
from softsensor.numerics.search import Budget

SIZES = (300, 1000, 3000, 30_000)
EQUAL = 1.02
PEAK_MEMORY = """
import sys, softsensor, benchmarks.tune_data
softsensor.tune(*benchmarks.tune_data.draw(sys.argv[1], 30_000)[:2])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def timed(work, most=5):
    """The result and the least time of several calls, as many as start within a second."""
    times = []
    while len(times) < most and sum(times) < 1:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def score(fit, x, y, later_x, later_y):
    model, seconds = timed(partial(fit, x, y))
    return seconds, rmse(model.predict(later_x) - later_y)


def race(group, problems, rows, full):
    """Prints a line for each problem. Returns our times and RMSEs, and the verdicts on speed and accuracy."""
    times, own_errors, leads, errors = {}, {}, [], []
    entered = [name for name, (_, usual, most) in PEERS.items() if rows <= (most if full else usual)]
    for problem, data in problems.items():
        times[problem], error = score(tune, *data)
        own_errors[problem] = error
        peers = {name: score(PEERS[name][0], *data) for name in entered}
        equals = [seconds / times[problem] for seconds, theirs in peers.values() if theirs <= EQUAL * error]
        leads += equals
        errors.append(error / min(theirs for _, theirs in peers.values()))
        cells = [(times[problem], error), *(peers.get(name) for name in PEERS)]
        figures = " | ".join("not run" if cell is None else f"{cell[0]:.3g} / {cell[1]:.4f}" for cell in cells)
        print(f"| {rows:,} | {problem} | {figures} | {f'{min(equals):.1f}×' if equals else 'no equal'} |", flush=True)
    title = f"{group}, {rows:,} rows"
    verdicts = []
    if leads:
        verdicts.append((f"{title}: least lead over an equal peer {min(leads):.1f}× (2)", min(leads) >= 2))
    else:
        # No peer was equal only if every one was less accurate, on every problem.
        verdicts.append((f"{title}: no peer is as accurate, so there is no lead to measure", True))
    mean = np.mean(errors)
    verdicts.append((f"{title}: RMSE ÷ the best peer's {mean:.3f} (1.02), at worst {max(errors):.3f}", mean <= EQUAL))
    return times, own_errors, verdicts


def on_the_cube(full):
    times, errors, verdicts = {}, {}, []
    for rows in SIZES if full else (300, 3000):
        times[rows], errors[rows], found = race("cube", {name: draw(name, rows) for name in PROBLEMS}, rows, full)
        verdicts += found
    return [*verdicts, full_run(), one_prediction(), *([growth(times), learning(errors)] if full else [])]


def against_every_peer(group, sources, full):
    """Each of the `sources` gives so many rows of its problem, or None."""
    verdicts = []
    for rows in SIZES[:-1]:
        if problems := {name: data for name, source in sources.items() if (data := source(rows))}:
            verdicts += race(group, problems, rows, full)[2]
    return verdicts


def full_run():
    x, y, *_ = draw("Friedman", 300)
    budget = Budget(population=60, generations=500, patience=500)
    model, ours = timed(partial(tune, x, y, one_width=True, budget=budget))
    solves = budget.population * len(model.history)
    recipe = solves * timed(partial(one_dense_solve, squared_distances(x, x), y), most=200)[1]
    estimate = f"{recipe:.1f} s that {solves:,} times one dense solve comes to"
    text = f"60 × {len(model.history)} run: {ours:.3f} s, {recipe / ours:.0f}× the {estimate} (50)"
    return text, recipe / ours >= 50


def one_prediction():
    x, y, later_x, _ = draw("Friedman", 300)
    model, (scaler, process) = tune(x, y), gaussian_process(x, y)
    _, ours = timed(lambda: [model.predict_interval(row) for row in later_x[:500, None]])
    scaled = scaler.transform(later_x[:500])
    _, theirs = timed(lambda: [process.predict(row, return_std=True) for row in scaled[:, None]])
    text = f"one prediction with its interval: {ours * 2000:.0f} µs, {theirs / ours:.1f}× the Gaussian process (3)"
    return text, theirs / ours >= 3


def growth(times):
    worst = max(times[30_000][problem] / times[3000][problem] for problem in PROBLEMS)
    child = [sys.executable, "-c", PEAK_MEMORY, max(PROBLEMS, key=times[30_000].get)]
    megabytes = int(subprocess.check_output(child)) / 1024
    text = f"3,000 to 30,000 rows: at most {worst:.1f}× the time (12), {megabytes:.0f} MB on the slowest (1,000)"
    return text, worst <= 12 and megabytes < 1000


def learning(errors):
    """Only one peer can run 30,000 rows, so the accuracy there is also judged by our own at 3,000."""
    mean = np.mean([errors[30_000][problem] / errors[3000][problem] for problem in PROBLEMS])
    return f"30,000 rows: RMSE ÷ that from 3,000 rows {mean:.3f} (1.02)", mean <= EQUAL


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="also the slow peers past 300 rows, and 30,000 rows")
    parser.add_argument("--only", choices=("cube", "normal", "real"), help="one group of problems")
    parser.add_argument("plants", nargs="*", type=Path, metavar="PLANT", help="one with no truth.csv is passed over")
    arguments = parser.parse_args()
    full = arguments.full
    warnings.simplefilter("ignore")
    for rows in (300, 1100):  # It compiles its two solvers at their first calls.
        neo_ls_svm(*draw("Friedman", rows)[:2])

    print("Seconds / held-out RMSE. A peer is not run at sizes where it is slow.\n")
    print(f"| Rows | Problem | softsensor | {' | '.join(PEERS)} | Lead |\n{'|---' * (len(PEERS) + 4)}|")
    real = {plant.name: partial(real_rows, plant) for plant in arguments.plants if (plant / "truth.csv").exists()}
    groups = {
        "cube": partial(on_the_cube, full),
        "normal": partial(against_every_peer, "normal", {name: partial(draw, name) for name in NORMAL}, full),
        "real": partial(against_every_peer, "real", real, full),
    }
    return exit_code([verdict for name, run in groups.items() if arguments.only in (None, name) for verdict in run()])


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())

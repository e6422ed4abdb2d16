"""What a lab input is worth, and how far a backtest that ignores its report times flatters. All simulated.

Run: python -m benchmarks.lab_inputs
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from softsensor.simulator import saving
from softsensor.simulator.evaporator import DEFAULT_START
from softsensor.simulator.signals import Signals
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.backtest.scoring import score
from softsensor.studies.data.choosing import DataChoice
from softsensor.studies.loading import Sources, load_plant

DAYS = 40
# Tags are thinned to every fifth minute, which makes the backtests quick.
EVERY = 5
CONFIG = """
[sensors.Lout]
sample_period = "5min"
min_assays = 30
retune_every = "10d"
running = "F1 > 250"
inputs = {{ T1 = {{}}, F1 = {{}}, T2 = {{}}, F2 = {{}}, Lin = {{ lab = {lab} }} }}
"""


def cases(folder):
    """The sources of each case, by its name."""
    rows = (folder / "tags.csv").read_text().splitlines()
    (folder / "tags.csv").write_text("\n".join([rows[0], *rows[1::EVERY]]))
    results = [row.split(",") for row in (folder / "Lin.csv").read_text().splitlines()]
    (folder / "at_draws.csv").write_text("\n".join(f"{drawn_at},{value}" for drawn_at, _, value in results))

    def sources(feed, lab):
        config = folder / f"{lab}.toml"
        config.write_text(CONFIG.format(lab=lab))
        return Sources([folder / "tags.csv", folder / feed], [folder / "assays.csv"], config)

    return {
        "known at its draw (the look-ahead)": sources("at_draws.csv", "false"),
        "a lab input": sources("Lin.csv", "true"),
        "a tag that changes at its report": sources("Lin.csv", "false"),
        "left out": replace(sources("Lin.csv", "true"), choice=DataChoice(drop=["Lin"])),
    }


def main(seeds=(0, 1)):
    figures = {}
    for seed in seeds:
        with TemporaryDirectory() as folder, threadpool_limits(1):
            saving.save_history(Path(folder), DAYS, seed, DEFAULT_START, signals=Signals(lab_input=True))
            for name, sources in cases(Path(folder)).items():
                result = backtest(load_plant(sources, lambda note: None)[0])
                scores = score(result)
                scores = scores.taken or scores
                row = scores.ours, result.last_to_serve.error, scores.coverage, result.control_time.share
                figures.setdefault(name, []).append(row)
                print(seed, name, np.round(row, 3), file=sys.stderr)
    print("| Lin is | RMSE | Error in the model's history | Interval held | OK for control |\n|---|---|---|---|---|")
    for name, rows in figures.items():
        print("| {} | {:.2f} | {:.2f} | {:.0%} | {:.0%} |".format(name, *np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()

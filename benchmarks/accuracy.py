"""Backtests against the linear baseline, and with useless tags: python -m benchmarks.accuracy [PLANT_FOLDER ...]

With no folder, it runs simulated plants that suit a linear model. With folders, it runs each as it is and again with
500 useless tags, and compares the errors over the last 70% of the assays. It exits with 1 on a miss.
"""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_plants import from_folder, simple_plants, with_useless_tags
from benchmarks.verdicts import exit_code
from softsensor.core.output.scores import rmse
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.backtest.scoring import score

MOST_WORSE = 1.03
MOST_SLOWER = 3.0
UNSCORED = 0.3


def against_the_baseline(name, scores):
    ratio = scores.ours / scores.linear
    text = f"{name}: {ratio:.3f} of the linear model's error [{MOST_WORSE}], {scores.coverage:.0%} in the interval"
    return text, ratio <= MOST_WORSE


def timed(plant):
    started = time.process_time()
    # The CPU time of other processes would not be counted.
    result = backtest(plant, workers=0)
    scores = score(result)
    later = [draw for draw in result.draws[int(UNSCORED * len(result.draws)) :] if draw.assessment.estimate]
    error = rmse(np.array([draw.assessment.estimate.value - draw.result.value for draw in later]))
    return scores, error, time.process_time() - started


def verdicts(folders):
    if not folders:
        for name, plant in simple_plants(seed=0).items():
            yield against_the_baseline(name, score(backtest(plant)))
    for folder in folders:
        plant = from_folder(folder)
        scores, error, seconds = timed(plant)
        _, wide_error, wide_seconds = timed(with_useless_tags(plant))
        worse = wide_error / error
        slower = wide_seconds / seconds
        yield against_the_baseline(folder.name, scores)
        yield f"  with useless tags: {worse:.3f} of its error of {error:.4g} [{MOST_WORSE}]", worse <= MOST_WORSE
        yield f"  and {slower:.1f} times its {seconds:.1f} CPU seconds [{MOST_SLOWER}]", slower <= MOST_SLOWER


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(exit_code(verdicts([Path(folder) for folder in sys.argv[1:]])))

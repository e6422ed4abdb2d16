"""The tuners when each point costs a real solve: python -m benchmarks.real_solves

In `softsensor.tune` they all search one table of errors that was worked out beforehand, so they can hardly differ.
Here each gets the same number of exact leave-one-out solves. All data is simulated, and there is no target.
"""

from contextlib import suppress

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.papers import PROBLEMS, dense_grid_error
from softsensor.numerics.distances import rbf, squared_distances
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.search import Budget
from softsensor.numerics.tables import training_table
from softsensor.numerics.tuners import TUNERS, search
from softsensor.numerics.tuning import search_box

SEEDS = 10
SOLVES = (60, 200)
# One generation of the grid has more points than that.
COMPARED = [tuner for tuner in TUNERS if tuner != "grid"]
BUDGET = Budget(population=20, generations=SOLVES[-1], patience=SOLVES[-1])


class OutOfSolves(Exception):
    pass


def least_errors(x, y, tuner, seed):
    """The least error that the tuner has found after each count of solves. A point that it repeats costs none."""
    distances = squared_distances(x, x)
    errors = {}

    def error_at(log_c, log_sigma):
        if (log_c, log_sigma) not in errors:
            if len(errors) == SOLVES[-1]:
                raise OutOfSolves
            errors[log_c, log_sigma] = Solution.of(rbf(distances, 10**log_sigma), y, 10**log_c).error
        return errors[log_c, log_sigma]

    def objective(points):
        return np.array([error_at(*point) for point in points.tolist()])

    with suppress(OutOfSolves):
        search(objective, search_box(x), tuner, seed, budget=BUDGET)
    return [np.nanmin(list(errors.values())[:count]) for count in SOLVES]


def main():
    print(f"Leave-one-out RMSE above the dense grid's best, in %: the median and the worst of {SEEDS} seeds.\n")
    print(f"| Problem | Solves | {' | '.join(COMPARED)} |\n{'|---' * (len(COMPARED) + 2)}|")
    for problem in ("sinc, deviation 0.1", "evaporator"):
        ratios = []
        for seed in range(SEEDS):
            _, x, y = training_table(*PROBLEMS[problem](seed)[:2])
            ratios.append(np.array([least_errors(x, y, tuner, seed) for tuner in COMPARED]) / dense_grid_error(x, y))
        for count, excess in zip(SOLVES, 100 * (np.array(ratios).T - 1), strict=True):
            cells = " | ".join(f"{np.median(of_tuner):.2f} / {of_tuner.max():.1f}" for of_tuner in excess)
            print(f"| {problem} | {count} | {cells} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

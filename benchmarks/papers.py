"""The GEP-LSSVM paper's three comparisons, for every tuner. Exits with 1 on a miss.

Run as `python -m benchmarks.papers [--plot FILE]`. Each seed draws its own data, all of it simulated.
The model is the paper's, with one width for all inputs, so that the tuner alone chooses both C and σ.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks.verdicts import exit_code
from softsensor import tune
from softsensor.cli.progress import progress_bar
from softsensor.numerics.distances import rbf, squared_distances
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.spectrum import Spectrum
from softsensor.numerics.tables import training_table
from softsensor.numerics.tuners import TUNERS
from softsensor.numerics.tuning import search_box
from softsensor.simulator.evaporator import history

SEEDS = 20
GRID_STEPS = (0.1, 0.04)  # decades of C and of σ


def sinc(noise, seed):
    """The test points have no noise, so the error is against sin(x)/x itself."""
    x, later_x = np.linspace(-4, 4, 150), np.linspace(-4, 4, 1000)
    y = np.sinc(x / np.pi) + noise * np.random.default_rng(seed).standard_normal(150)
    return x, y, later_x, np.sinc(later_x / np.pi)


def rosenbrock(seed):
    x = np.random.default_rng(seed).uniform(-5.12, 5.12, (1000, 2))
    return scaled_and_split(x, 100 * (x[:, 1] - x[:, 0] ** 2) ** 2 + (1 - x[:, 0]) ** 2, 800)


def evaporator(seed):
    """As in the paper, an assay is paired with the five tags of the same moment."""
    plant = history(days=80, seed=seed)
    assays = plant.assays[:400]
    rows = np.searchsorted(plant.times, [assay.drawn_at for assay in assays], side="right") - 1
    x = np.column_stack([tag.values[rows] for tag in plant.tags.values()])
    return scaled_and_split(x, np.array([assay.value for assay in assays]), 300)


def scaled_and_split(x, y, train):
    y = (y - y.min()) / np.ptp(y)
    return x[:train], y[:train], x[train:], y[train:]


PROBLEMS = {
    "sinc, variance 0.1": partial(sinc, np.sqrt(0.1)),
    "sinc, deviation 0.1": partial(sinc, 0.1),
    "Rosenbrock": rosenbrock,
    "evaporator": evaporator,
}


def dense_grid_error(x, y):
    box, distances = search_box(x), squared_distances(x, x)
    c, sigmas = (10 ** np.arange(*axis) for axis in zip(box.lower, np.add(box.upper, 1e-9), GRID_STEPS, strict=True))
    return min(Spectrum.of_kernel(rbf(distances, sigma)).left_out_errors(y, c).min() for sigma in sigmas)


def trial(problem, seed):
    """For each tuner: test MSE, exact leave-one-out RMSE at its answer ÷ the dense grid's best, and its history."""
    x, y, later_x, later_y = PROBLEMS[problem](seed)
    _, standardised, target = training_table(x, y)
    best, distances = dense_grid_error(standardised, target), squared_distances(standardised, standardised)
    results = {}
    for tuner in TUNERS:
        model = tune(x, y, seed, tuner, one_width=True)
        exact = Solution.of(rbf(distances, model.sigma), target, model.C).error
        results[tuner] = np.mean((model.predict(later_x) - later_y) ** 2), exact / best, model.history
    return results


def report(problem, trials):
    """Prints a line for each tuner, and returns the verdicts."""
    test, ratio = ({tuner: np.array([one[tuner][k] for one in trials]) for tuner in TUNERS} for k in (0, 1))
    for tuner in TUNERS:
        generations = np.median([len(one[tuner][2]) for one in trials])
        wins = "" if tuner == "gep" else f"{np.sum(test['gep'] < test[tuner])} of {SEEDS}"
        print(
            f"| {problem} | {tuner} | {np.median(test[tuner]):.2e} | {np.sum(ratio[tuner] <= 1.01)} of {SEEDS} "
            f"| {ratio[tuner].max() - 1:+.1%} | {generations:.0f} | {wins} |"
        )
    near = np.sum(ratio["gep"] <= 1.01)
    verdicts = [(f"{problem}: GEP within 1% of the dense grid in {near} of {SEEDS} seeds (19)", near >= 19)]
    if problem == "Rosenbrock":
        verdicts.append((f"Rosenbrock: GEP's worst test MSE {test['gep'].max():.1e} (1e-6)", test["gep"].max() < 1e-6))
    return verdicts


def plot(results, path, generations=25):
    figure = Figure(figsize=(10, 2.8), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True)
    for panel, (problem, trials) in zip(panels, results.items(), strict=True):
        least = np.array([[min(found[-1] for *_, found in one.values())] for one in trials])
        for tuner in [tuner for tuner in TUNERS if tuner != "grid"]:
            errors = np.array([np.pad(one[tuner][2], (0, generations), "edge")[:generations] for one in trials])
            panel.semilogy(np.arange(1, generations + 1), 100 * np.mean(errors / least - 1, axis=0), label=tuner)
        panel.set(title=problem, xlabel="generation", ylim=(1e-3, 300))
    panels[0].set_ylabel("% above the best found")
    panels[0].legend(frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("build/convergence.png"), help="default: %(default)s")
    path = parser.parse_args().plot
    results = {problem: [] for problem in PROBLEMS}
    with progress_bar("Comparing tuners") as progress:
        for done, (problem, seed) in enumerate((problem, seed) for problem in PROBLEMS for seed in range(SEEDS)):
            progress(done / (SEEDS * len(PROBLEMS)), problem)
            results[problem].append(trial(problem, seed))

    print("| Problem | Tuner | Median test MSE | Within 1% of the grid | Worst | Generations | GEP's test MSE lower |")
    print("|---" * 7 + "|")
    verdicts = [verdict for problem, trials in results.items() for verdict in report(problem, trials)]
    plot(results, path)
    print(f"\nConvergence is plotted in {path}.")
    return exit_code(verdicts)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())

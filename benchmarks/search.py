"""What GEP adds to a retune: python -m benchmarks.search [PLANT_FOLDER ...]

The same retune runs with GEP, with a random search of as many candidates, and with no search, which leaves the choice
of stepwise regression. It sees the first 60% of the assays, and is scored on its forward errors at the rest. Each
plant is run as it is, and again with 500 useless tags. There is no target.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_plants import curved_plants, from_folder, with_useless_tags
from softsensor.core.lifecycle.retune import training_options
from softsensor.core.output.scores import rmse
from softsensor.model import choose_inputs, fit, train
from softsensor.numerics.gep import operators
from softsensor.numerics.selection.evolved import evolve_columns
from softsensor.numerics.types import no_progress
from softsensor.studies.holdout import hold_out

TUNED_ON = 0.6


def no_search(problem, budget, rng):
    return evolve_columns(
        problem, budget, rng, lambda _, first, errors_of, __: repeat((first[:1], errors_of(first[:1])[0]))
    )


def random_search(problem, budget, rng):
    """It has GEP's first generation, and then as many more, each a fresh mutation of the first."""

    def generations(_, first, errors_of, rng):
        population = first
        while True:
            errors = errors_of(population)
            yield population[errors.argmin(keepdims=True)], errors.min()
            population = first[np.arange(len(first))]
            operators.mutate(population, 0.6, rng)
            operators.mutate_constants(population, 1.0, rng)

    count = len(evolve_columns(problem, budget, np.random.default_rng(0)).history)
    return evolve_columns(problem, replace(budget, generations=count, patience=count), rng, generations)


SEARCHES = {"GEP": evolve_columns, "random": random_search, "none": no_search}


def later_error(holdout, search):
    cut = int(TUNED_ON * len(holdout.data.values))
    with (
        patch("softsensor.model.training.choice.evolve_columns", search),
        patch("softsensor.model.training.delays.evolve_columns", search),
    ):
        chosen = holdout.with_inputs(choose_inputs(holdout.data[:cut]).tolist())
        model = train(chosen.data[:cut], training_options(chosen.settings)).hyperparameters
    misses = (fit(model, chosen.data).forward - chosen.data.values)[cut:]
    return rmse(misses[np.isfinite(misses)])


def main():
    simulated = curved_plants(seed=0)
    kinds = {"simulated": simulated, "real": {Path(folder).name: from_folder(Path(folder)) for folder in sys.argv[1:]}}
    ratios = defaultdict(list)
    for kind, plants in kinds.items():
        for name, plant in plants.items():
            for width, version in (("as it is", plant), ("with useless tags", with_useless_tags(plant))):
                holdout = hold_out(version, no_progress)
                errors = {label: later_error(holdout, search) for label, search in SEARCHES.items()}
                print(f"{name}, {width}:", *(f"{label} {error:.4g}" for label, error in errors.items()), flush=True)
                for rival in ("none", "random"):
                    ratios[kind, width, rival].append(errors["GEP"] / errors[rival])
    print("\nGEP's error over its rival's: geometric mean (least to most)")
    for (kind, width, rival), each in ratios.items():
        print(f"{kind}, {width}, against {rival}: {geometric_mean(each):.3f} ({min(each):.2f} to {max(each):.2f})")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

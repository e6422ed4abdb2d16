"""Find a recipe."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.model.dataset import Dataset, TrainingOptions
from softsensor.core.model.fitting import fit
from softsensor.core.model.recipe import Dynamics, Recipe
from softsensor.numerics.types import Bools, Progress, no_progress


@dataclass(frozen=True)
class Training:
    recipe: Recipe
    convergence: tuple[float, ...]
    keep: Bools


def train(
    data: Dataset, options: TrainingOptions, serving: Recipe | None = None, progress: Progress = no_progress
) -> Training:
    count, inputs = len(data.values), len(options.inputs)
    dynamics = (Dynamics(0.0, 0.0, 1.0),) * inputs
    recipes = [Recipe(c, s * inputs**0.5, dynamics) for c in (1.0, 10.0, 100.0) for s in (0.5, 2.0)]
    errors = [float(np.nanmean((fit(r, data).forward - data.values) ** 2) ** 0.5) for r in recipes]
    progress(1.0, "tuned")
    keep = np.arange(count) >= count - options.max_assays
    return Training(recipes[int(np.argmin(errors))], tuple(np.minimum.accumulate(errors).tolist()), keep)

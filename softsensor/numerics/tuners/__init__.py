"""Searches for the point of a box with the least error. Each tuner works in the unit cube."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from softsensor.errors import UserError
from softsensor.numerics.search import DEFAULT_BUDGET, Box, Budget, Found, Objective, converge
from softsensor.numerics.tuners import annealing, ga, gep, grid, pso
from softsensor.numerics.types import Floats, Progress, TunerName, no_progress

# Takes an objective and the first population (individuals, dimensions), whose row 0 is the warm start if there is one.
Tuner = Callable[[Objective, Floats, np.random.Generator], Iterator[tuple[Floats, float]]]
TUNERS: dict[TunerName, Tuner] = {
    "gep": gep.generations,
    "pso": pso.generations,
    "ga": ga.generations,
    "annealing": annealing.generations,
    "grid": grid.generations,
}


def check_tuner(name: str) -> None:
    if not isinstance(name, str) or name not in TUNERS:
        raise UserError(f"there is no tuner {name!r}; choose one of {', '.join(TUNERS)}")


def search(
    objective: Objective,
    box: Box,
    tuner: TunerName = "gep",
    seed: int = 0,
    start: Sequence[float] | Floats | None = None,
    budget: Budget = DEFAULT_BUDGET,
    progress: Progress = no_progress,
) -> Found[Floats]:
    """The best point found. It is never worse than `start`, and an error that is NaN counts as infinite."""
    check_tuner(tuner)
    lower, span = np.array(box.lower), np.subtract(box.upper, box.lower)

    def errors_of(unit: Floats) -> Floats:
        return np.fmin(objective(lower + unit * span), np.inf)

    rng = np.random.default_rng(seed)
    first = rng.random((budget.population, len(lower)))
    if start is not None:
        first[0] = np.clip((np.asarray(start) - lower) / np.where(span > 0, span, 1), 0, 1)
    found = converge(TUNERS[tuner](errors_of, first, rng), budget, progress)
    return Found(lower + found.point * span, found.error, found.history)

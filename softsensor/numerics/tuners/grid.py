"""Grid search: an even grid over the whole cube, then finer ones around the best point."""

from collections.abc import Iterator

import numpy as np

from softsensor.numerics.search import Objective, best_of
from softsensor.numerics.types import Floats

POINTS = 625
LEVELS = 3


def generations(objective: Objective, first: Floats, rng: np.random.Generator) -> Iterator[tuple[Floats, float]]:
    """One generation is one grid. Each later grid spans two cells either side of the best point."""
    dimensions = first.shape[1]
    side = round(POINTS ** (1 / dimensions))
    grid = np.indices((side,) * dimensions).reshape(dimensions, -1).T / (side - 1) - 0.5
    best, centre, width = first[0], np.full(dimensions, 0.5), 1.0
    for _ in range(LEVELS):
        points = np.vstack([best, (centre + width * grid).clip(0, 1)])
        best, error = best_of(points, objective(points))
        yield best, error
        centre, width = best, width * 4 / (side - 1)

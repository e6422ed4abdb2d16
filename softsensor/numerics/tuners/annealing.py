"""Genetic simulated annealing: each generation of the GA is followed by annealing steps on every individual."""

from collections.abc import Iterator

import numpy as np

from softsensor.numerics.search import Objective, best_of
from softsensor.numerics.tuners.ga import breed
from softsensor.numerics.types import Floats

# Δ is the change in the logarithm of the error, so one temperature suits a target in any unit.
FIRST_TEMPERATURE = 0.1
COOLING = 0.85
LONGEST_MOVE = 0.2


def generations(
    objective: Objective, first: Floats, rng: np.random.Generator, bits: int = 0, steps: int = 3
) -> Iterator[tuple[Floats, float]]:
    """Errors must not be negative. The last `bits` columns of `first`, and of every later point, hold 0 or 1."""
    points, temperature = first, FIRST_TEMPERATURE
    while True:
        errors = objective(points)
        best, least = best_of(points, errors)
        for _ in range(steps):
            moved = _neighbours(points, bits, rng)
            moved_errors = objective(moved)
            # The same as accepting with probability min(1, exp(-Δ/t)).
            accepted = moved_errors <= errors * np.exp(temperature * rng.exponential(size=len(errors)))
            points, errors = np.where(accepted[:, None], moved, points), np.where(accepted, moved_errors, errors)
            if errors.min() < least:
                best, least = best_of(points, errors)
        yield best, least
        worst = np.argmax(errors)
        points, errors = points.copy(), errors.copy()
        points[worst], errors[worst] = best, least
        points = breed(points, errors, rng, bits)
        temperature *= COOLING


def _neighbours(points: Floats, bits: int, rng: np.random.Generator) -> Floats:
    """Moves the real genes by a step of random scale, and flips one bit."""
    size, reals = len(points), points.shape[1] - bits
    moved = points.copy()
    moved[:, :reals] += LONGEST_MOVE * rng.random((size, 1)) ** 3 * rng.standard_normal((size, reals))
    if bits:
        flipped = np.arange(size), reals + rng.integers(bits, size=size)
        moved[flipped] = 1 - moved[flipped]
    return moved.clip(0, 1)

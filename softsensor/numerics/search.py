"""What every search shares: the box it looks in, when it stops, and what it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from softsensor.numerics.types import Floats, Progress, no_progress

T = TypeVar("T")
# Points (population, dimensions) in, their errors (population,) out. Lower is better.
Objective = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Box:
    """The lowest and highest value of each coordinate."""

    lower: tuple[float, ...]
    upper: tuple[float, ...]


@dataclass(frozen=True)
class Budget:
    """A search ends after `generations`, or once `patience` in a row gained less than the share `tolerance`."""

    population: int = 60
    generations: int = 500
    patience: int = 12
    tolerance: float = 1e-3


DEFAULT_BUDGET = Budget()


@dataclass(frozen=True)
class Found(Generic[T]):
    """The best point of a search, its error, and the best error so far after each generation."""

    point: T
    error: float
    history: tuple[float, ...]


def converge(generations: Iterator[tuple[T, float]], budget: Budget, progress: Progress = no_progress) -> Found[T]:
    """Runs a search that yields each generation's best point and error until the budget ends it."""
    point, error = next(generations)
    history = [error]
    for candidate, candidate_error in islice(generations, budget.generations - 1):
        if candidate_error < error:
            point, error = candidate, candidate_error
        history.append(error)
        progress(len(history) / budget.generations, f"generation {len(history)}, error {error:.4g}")
        if len(history) > budget.patience and error >= history[-1 - budget.patience] - budget.tolerance * abs(error):
            break
    progress(1.0, f"{len(history)} generations, error {error:.4g}")
    return Found(point, error, tuple(history))


def best_of(points: Floats, errors: Floats) -> tuple[Floats, float]:
    """The row with the least error, and that error."""
    best = np.argmin(errors)
    return points[best].copy(), float(errors[best])

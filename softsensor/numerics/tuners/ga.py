"""A genetic algorithm over real genes in [0, 1], optionally followed by on/off genes."""

from collections.abc import Iterator

import numpy as np

from softsensor.numerics.parents import tournament
from softsensor.numerics.search import Objective, best_of
from softsensor.numerics.types import Floats

CROSSOVER = 0.5
MUTATION = 0.047
# Children may lie this far beyond their parents, or the population could only shrink.
REACH = 0.5


def generations(objective: Objective, first: Floats, rng: np.random.Generator) -> Iterator[tuple[Floats, float]]:
    points = first
    while True:
        errors = objective(points)
        yield best_of(points, errors)
        points = breed(points, errors, rng)


def breed(points: Floats, errors: Floats, rng: np.random.Generator, bits: int = 0) -> Floats:
    """Selection, crossover and mutation; the best passes unchanged. The last `bits` columns hold 0 or 1."""
    parents = points[tournament(errors, rng)]
    mates = parents[rng.permutation(len(parents))]
    is_bit = np.arange(points.shape[1]) >= points.shape[1] - bits
    share = rng.uniform(-REACH, 1 + REACH, points.shape)
    # A bit comes whole from one parent or the other.
    share = np.where(is_bit, share > 0.5, share)
    crosses = rng.random((len(points), 1)) < CROSSOVER
    children = np.where(crosses, parents + share * (mates - parents), parents).clip(0, 1)
    # With many bits the usual rate would flip several in every child.
    mutated = rng.random(points.shape) < min(MUTATION, 1 / points.shape[1])
    children = np.where(mutated, np.where(is_bit, 1 - children, rng.random(points.shape)), children)
    children[0] = parents[0]
    return children

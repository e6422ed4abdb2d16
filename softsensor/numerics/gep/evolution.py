"""The generation loop."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from softsensor.numerics.gep.genome import Population
from softsensor.numerics.gep.operators import Operator
from softsensor.numerics.parents import Selection, tournament
from softsensor.numerics.types import Floats

# The operators to apply after the numbered generation, each with its rate.
Schedule = Callable[[int], Sequence[tuple[Operator, float]]]


def evolve(
    population: Population,
    errors_of: Callable[[Population], Floats],
    schedule: Schedule,
    rng: np.random.Generator,
    select: Selection = tournament,
) -> Iterator[tuple[Population, float]]:
    """Yields each generation's best individual (a population of one) and its error, without end.

    The best always passes unchanged into the next generation. An error that is not finite ranks last.
    """
    for generation in count():
        errors = errors_of(population)
        errors = np.where(np.isfinite(errors), errors, np.inf)
        parents = select(errors, rng)
        population = population[parents]
        yield population[:1], float(errors[parents[0]])
        offspring = population[1:]
        for operator, rate in schedule(generation):
            operator(offspring, rate, rng)

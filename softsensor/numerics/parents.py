"""Who breeds. Each rule takes the errors and returns as many parents' indices, the best individual first."""

from collections.abc import Callable

import numpy as np

from softsensor.numerics.types import Floats, Ints

Selection = Callable[[Floats, np.random.Generator], Ints]


def tournament(errors: Floats, rng: np.random.Generator, entrants: int = 3) -> Ints:
    """Each parent is the best of a few drawn at random, so only the order of the errors matters."""
    ranks: Ints = (rng.random((entrants, len(errors))).min(axis=0) * len(errors)).astype(np.intp)
    ranks[0] = 0
    return np.argsort(errors, kind="stable")[ranks]


def roulette(errors: Floats, rng: np.random.Generator) -> Ints:
    """Chances in proportion to fitness, given as error = -fitness. No fitness above zero means no chance."""
    wheel = np.cumsum(np.maximum(-errors, 0) + np.finfo(float).tiny)
    parents: Ints = np.searchsorted(wheel, rng.random(len(errors)) * wheel[-1])
    parents[0] = np.argmin(errors)
    return parents

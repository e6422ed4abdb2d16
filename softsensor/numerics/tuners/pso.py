"""Particle swarm optimisation, with the usual constriction coefficients."""

from collections.abc import Iterator

import numpy as np

from softsensor.numerics.search import Objective, best_of
from softsensor.numerics.types import Floats

INERTIA = 0.7298
PULL = 1.4962
TOP_SPEED = 0.25


def generations(objective: Objective, first: Floats, rng: np.random.Generator) -> Iterator[tuple[Floats, float]]:
    """Each particle is pulled towards its own best point and the swarm's."""
    points, speeds = first, rng.uniform(-TOP_SPEED, TOP_SPEED, first.shape)
    own_best, own_errors = first, objective(first)
    while True:
        leader, error = best_of(own_best, own_errors)
        yield leader, error
        to_own, to_leader = PULL * rng.random((2, *points.shape))
        speeds = INERTIA * speeds + to_own * (own_best - points) + to_leader * (leader - points)
        speeds = speeds.clip(-TOP_SPEED, TOP_SPEED)
        points = (points + speeds).clip(0, 1)
        errors = objective(points)
        own_best = np.where((errors < own_errors)[:, None], points, own_best)
        own_errors = np.minimum(errors, own_errors)

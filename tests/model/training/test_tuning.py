"""The tuned (C, σ), against leave-one-out errors that are found by refitting."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from softsensor.model import train
from tests.model.plants import options, plant, rms

ASSAYS = 40


def left_out_error(matrix, y):
    """Solves the paper's system without each row in turn. `matrix` is K + I/C."""
    system = np.block([[0, np.ones(ASSAYS)], [np.ones((ASSAYS, 1)), matrix]])
    sides = np.append(0, y)
    rest = np.array([np.delete(np.arange(ASSAYS + 1), row + 1) for row in range(ASSAYS)])
    solutions = np.linalg.solve(system[rest[:, :, None], rest[:, None]], sides[rest][..., None])[..., 0]
    return rms(y - (np.take_along_axis(system[1:], rest, axis=1) * solutions).sum(axis=1))


@pytest.fixture(scope="module")
def curved():
    """Assays that the paper's model can learn from the present values, its error at any (C, σ), and that on a grid."""
    data = plant()[:ASSAYS]
    present = data.windows[:, 0]
    x = (present - present.mean(axis=0)) / present.std(axis=0)
    y = 200 + np.sin(1.5 * x[:, 0]) + 0.5 * x[:, 1] + 0.1 * np.random.default_rng(0).normal(size=ASSAYS)

    def error(c, sigma):
        return left_out_error(np.exp(-cdist(x, x, "sqeuclidean") / (2 * sigma**2)) + np.eye(ASSAYS) / c, y)

    grid = [error(c, sigma) for c in np.logspace(-2, 6, 17) for sigma in np.logspace(-1, 1.6, 14)]
    return replace(data, values=y), error, np.array(grid)


@pytest.mark.parametrize("tuner", ["gep", "pso", "ga", "annealing", "grid"])
def test_the_tuner_sets_c_and_sigma_where_the_left_out_error_is_least(tuner, curved):
    data, error, grid = curved
    training = train(data, options(kernel="rbf", tuner=tuner))
    found = error(training.hyperparameters.C, training.hyperparameters.sigma)
    assert found < 1.02 * grid.min()
    assert np.mean(grid < 1.02 * grid.min()) < 0.02  # Chance would not do as well.
    assert training.convergence[-1] == pytest.approx(found, rel=0.02)


def test_training_uses_the_configured_tuner_and_seed():
    searches = [{}, {"seed": 1}, {"tuner": "pso"}]
    found = [train(plant()[:ASSAYS], options(kernel="rbf", **search)).hyperparameters for search in searches]
    assert len({(one.C, one.sigma) for one in found}) == len(searches)

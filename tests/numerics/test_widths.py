"""The likelihood against its definition, and its search against a general optimiser. All data is simulated."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.optimize import approx_fprime, minimize
from sklearn.gaussian_process.kernels import RBF

from softsensor.numerics.tuning import search_box
from softsensor.numerics.types import no_progress
from softsensor.numerics.widths import SPREAD, Likelihood, likeliest


def sample(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    return x, 5 + np.sin(2 * x[:, 0]) + 0.3 * x[:, 1] ** 2 + 0.1 * rng.normal(size=rows)


def random_point(seed):
    return np.random.default_rng(seed).uniform((0, -1, -1, -1), (8, 1.5, 1.5, 1.5))


def test_the_cost_is_that_of_the_contrasts_which_the_bias_does_not_move():
    x, y = sample(40, 0)
    contrasts = null_space(np.ones((1, 40))).T

    def defined(point):
        covariance = contrasts @ (RBF(np.exp(point[1:]))(x) + np.exp(-point[0]) * np.eye(40)) @ contrasts.T
        fit = contrasts @ y @ np.linalg.solve(covariance, contrasts @ y)
        return (39 * np.log(fit) + np.linalg.slogdet(covariance)[1] + 3 * point[1:].var() / SPREAD**2) / 2

    constants = [Likelihood(x, y, point).cost - defined(point) for point in map(random_point, range(5))]
    assert np.ptp(constants) < 1e-6


@pytest.mark.parametrize("seed", range(5))
def test_the_gradient_is_that_of_the_cost_and_the_information_is_positive(seed):
    (x, y), point = sample(90, seed), random_point(seed)
    gradient, information = Likelihood(x, y, point).derivatives()
    assert gradient == pytest.approx(approx_fprime(point, lambda at: Likelihood(x, y, at).cost, 1e-6), abs=1e-3)
    assert np.linalg.eigvalsh(information).min() > 0


@pytest.mark.parametrize(("rows", "seed"), [(60, 0), (60, 1), (200, 2), (450, 3)])
def test_the_search_ends_where_a_general_optimiser_gains_little(rows, seed):
    x, y = sample(rows, seed)
    (log_c, log_sigma), stretch = likeliest(x, y, search_box(x), no_progress)
    point = np.log([10**log_c, *(10**log_sigma * stretch)])
    least = minimize(lambda at: Likelihood(x, y, at).cost, point, method="L-BFGS-B").fun
    assert Likelihood(x, y, point).cost - least < 0.005 * rows

"""The solver against independent ones, and each shortcut against refits."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from softsensor.numerics import regressor
from softsensor.numerics.basis import Basis
from softsensor.numerics.cholesky import Cholesky
from softsensor.numerics.distances import rbf, squared_distances
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.regressor import fit_exact, fit_fixed_size
from softsensor.numerics.spectrum import Spectrum
from softsensor.numerics.types import no_progress

SETTINGS = [(0.05, 1.0), (10.0, 0.3), (428.56, 1.5), (1e6, 5.0), (1e9, 0.2)]


def sample(rows, inputs=3):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, inputs))
    return x, 240 + np.sin(2 * x[:, 0]) + x[:, -1] ** 2 + 0.1 * rng.normal(size=rows)


def kernel_of(x, sigma):
    return rbf(squared_distances(x, x), sigma)


def papers_system(kernel, y, c):
    ones = np.ones((len(y), 1))
    system = np.block([[np.zeros((1, 1)), ones.T], [ones, kernel + np.eye(len(y)) / c]])
    bias, *weights = np.linalg.solve(system, [0, *y])
    return np.array(weights), bias


def test_the_kernel_is_the_rbf_of_width_sigma():
    x, z = sample(20)[0], sample(7)[0]
    assert rbf(squared_distances(x, z), 0.7) == pytest.approx(rbf_kernel(x, z, gamma=1 / (2 * 0.7**2)))


@pytest.mark.parametrize(("c", "sigma"), SETTINGS)
def test_the_solution_is_that_of_the_papers_system(c, sigma):
    x, y = sample(171)
    weights, bias = papers_system(kernel_of(x, sigma), y, c)
    solution = Solution.of(kernel_of(x, sigma), y, c)
    assert solution.weights == pytest.approx(weights, abs=1e-6 * np.abs(weights).max())
    assert solution.bias == pytest.approx(bias, rel=1e-6)


def test_with_a_linear_kernel_it_is_ridge_regression():
    x, y = sample(50)
    solution, ridge = Solution.of(x @ x.T, y, 0.25), Ridge(alpha=4).fit(x, y)
    assert solution.weights @ x == pytest.approx(ridge.coef_)
    assert solution.bias == pytest.approx(ridge.intercept_)


@pytest.mark.parametrize(("c", "sigma"), SETTINGS)
def test_both_shortcuts_equal_refitting_without_each_row(c, sigma):
    x, y = sample(40)
    kernel, refitted = kernel_of(x, sigma), []
    for rest, (row,) in LeaveOneOut().split(x):
        weights, bias = papers_system(kernel[np.ix_(rest, rest)], y[rest], c)
        refitted.append(y[row] - kernel[row, rest] @ weights - bias)
    assert Solution.of(kernel, y, c).left_out == pytest.approx(refitted, abs=1e-4)
    assert Spectrum.of_kernel(kernel).left_out_residuals(y, np.array([c]))[:, 0] == pytest.approx(refitted, abs=1e-4)


def test_the_low_rank_shortcut_equals_refitting_ridge_regression():
    x, y = sample(30, inputs=6)
    refitted = y - cross_val_predict(Ridge(alpha=2), x, y, cv=LeaveOneOut())
    assert Spectrum.of_features(x).left_out_residuals(y, np.array([0.5]))[:, 0] == pytest.approx(refitted)


def test_a_matrix_that_is_no_kernel_is_refused():
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        Cholesky.of(-np.eye(3))


def test_a_matrix_that_rounding_has_spoilt_is_mended():
    matrix = np.ones((3, 3)) - 1e-15 * np.eye(3)
    factor = Cholesky.of(matrix).lower
    assert factor @ factor.T == pytest.approx(matrix, abs=1e-10)


def test_forward_predictions_equal_refitting_on_the_rows_that_were_known():
    x, y = sample(30)
    kernel = kernel_of(x, 1.5)
    known = np.maximum(np.arange(30) - np.arange(30) % 4, 0)
    means, left = Solution.of(kernel, y, 50.0).forward(known)
    for row in range(4, 30):
        past = slice(known[row])
        weights, bias = papers_system(kernel[past, past], y[past], 50.0)
        solved = np.linalg.solve(kernel[past, past] + np.eye(known[row]) / 50, kernel[row, past])
        assert means[row] == pytest.approx(kernel[row, past] @ weights + bias, abs=1e-8)
        assert left[row] == pytest.approx(kernel[row, row] + 1 / 50 - kernel[row, past] @ solved)


def test_the_inverse_is_that_of_the_matrix():
    x, y = sample(171)
    kernel = kernel_of(x, 1.5)
    inverse = Solution.of(kernel, y, 10.0).cholesky.inverse()
    assert inverse @ (kernel + np.eye(171) / 10) == pytest.approx(np.eye(171), abs=1e-9)


def test_a_basis_grows_until_it_explains_the_kernel():
    x, _ = sample(500, inputs=2)
    basis = Basis(x, 1.0, 500, np.random.default_rng(0))
    ranks = []
    for c in (1.0, 1e7):
        basis.grow(c, 0.01)
        rest = kernel_of(x, 1.0) - basis.features @ basis.features.T
        assert basis.unexplained == pytest.approx(rest.diagonal(), abs=1e-12)
        assert c * rest.diagonal().mean() <= 0.01
        ranks.append(len(basis.pivots))
    assert ranks[0] < ranks[1] < 250


def test_a_basis_stops_at_its_limit_and_at_the_kernels_rank():
    x, _ = sample(200)
    limited = Basis(x, 0.1, 50, np.random.default_rng(0))
    repeated = Basis(np.tile(x[:7], (20, 1)), 1.0, 50, np.random.default_rng(0))
    for basis in (limited, repeated):
        basis.grow(1e16, 0.01)
    assert (len(limited.pivots), len(repeated.pivots)) == (50, 7)


def test_the_margin_follows_a_gaussian_process():
    x, y = sample(60)
    later = 2 * sample(30)[0]
    model = fit_exact(x, squared_distances(x, x), y, 50.0, 1.2)
    process = GaussianProcessRegressor(RBF(1.2), alpha=1 / 50, optimizer=None).fit(x, y)
    spread = np.sqrt(1 + 50 * process.predict(later, return_std=True)[1] ** 2)
    assert model.predict_with_margin(later)[1] == pytest.approx(model.noise * spread)


def test_the_fixed_size_fit_matches_the_exact_one_in_any_batches(monkeypatch):
    monkeypatch.setattr(regressor, "BASIS_ROWS", 500)
    monkeypatch.setattr(regressor, "CALIBRATION_ROWS", 500)
    monkeypatch.setattr(regressor, "BATCH_CELLS", 5000)
    x, y = sample(900, inputs=2)
    later = 0.7 * sample(100, inputs=2)[0]
    values, margins = fit_exact(x, squared_distances(x, x), y, 1e3, 1.2).predict_with_margin(later)
    model = fit_fixed_size(x, y, 1e3, 1.2, np.random.default_rng(0), no_progress)
    assert len(model.centres) < 200
    assert model.predict(later) == pytest.approx(values, abs=0.02)  # A fifth of the noise.
    assert model.predict_with_margin(later)[1] == pytest.approx(margins, rel=0.1)

"""An RBF LSSVM fitted at given (C, σ), exactly or on a fixed-size basis, with a calibrated interval."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from softsensor.numerics.basis import Basis
from softsensor.numerics.cholesky import Cholesky, with_diagonal
from softsensor.numerics.distances import rbf, squared_distances, squared_norms
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.types import Floats, Progress

# The share of new measurements that an interval holds.
COVERAGE = 0.9
# Kernel values held at a time.
BATCH_CELLS = 2**20
# A fixed-size fit draws its centres from this many rows, until it expects to lose only this share of the squared error
# to the exact fit. The highest rank bounds its time and memory.
BASIS_ROWS = 6000
BASIS_TOLERANCE = 0.01
HIGHEST_RANK = 2500
# This many residuals place the interval's quantile to within about half a percent.
CALIBRATION_ROWS = 3000


@dataclass(frozen=True)
class Regressor:
    """Predicts kᵀα + b ± noise × √(1 + C(1 - ‖Wk‖²) + ‖D(Wk - m)‖²), where k is a row's kernel with the centres.

    The root is the spread of the equivalent Gaussian process in units of its noise, so the interval widens away from
    the data. Its last term is the uncertainty of the slopes of a fixed-size fit; an exact fit has it within W.
    `noise` makes the interval hold 90% of the leave-one-out residuals.
    """

    c: float
    sigma: float
    centres: Floats
    weights: Floats
    bias: float
    noise: float
    whitener: Floats
    slope_uncertainty: tuple[Floats, Floats] | None = None  # D and m

    def predict(self, x: Floats) -> Floats:
        values = np.empty(len(x))
        for rows, kernel in _kernels(x, self.centres, self.sigma):
            values[rows] = kernel @ self.weights + self.bias
        return values

    def predict_with_margin(self, x: Floats) -> tuple[Floats, Floats]:
        values = np.empty(len(x))
        variances = np.empty(len(x))
        for rows, kernel in _kernels(x, self.centres, self.sigma):
            values[rows] = kernel @ self.weights + self.bias
            features = kernel @ self.whitener.T
            variances[rows] = 1 + self.c * np.maximum(1 - squared_norms(features), 0)
            if self.slope_uncertainty is not None:
                factor, means = self.slope_uncertainty
                variances[rows] += squared_norms((features - means) @ factor.T)
        return values, self.noise * np.sqrt(variances)


def fit_exact(x: Floats, distances: Floats, y: Floats, c: float, sigma: float) -> Regressor:
    """Every row is a centre. `distances` are the squared ones between the rows."""
    solution = Solution.of(rbf(distances, sigma), y, c)
    whitener = solution.cholesky.whitener
    noise = _conformal(solution.left_out, c / solution.cholesky.inverse_diagonal)
    return Regressor(c, sigma, x, solution.weights, solution.bias, noise, whitener)


def fit_fixed_size(
    x: Floats, y: Floats, c: float, sigma: float, rng: np.random.Generator, progress: Progress
) -> Regressor:
    """Ridge regression of all rows on the features φ = T⁻¹k of a basis drawn from the first, so shuffle them."""
    basis = Basis(x[:BASIS_ROWS], sigma, HIGHEST_RANK, rng)
    basis.grow(c, BASIS_TOLERANCE)
    known = basis.features
    centres = x[basis.pivots]
    triangle = np.asfortranarray(np.tril(known[basis.pivots]))
    centred = y - y.mean()
    gram = known.T @ known
    moments = centred[:BASIS_ROWS] @ known
    sums = known.sum(axis=0)
    for rows, kernel in _kernels(x[BASIS_ROWS:], centres, sigma):
        progress(rows.start / len(x), f"fitting {len(x):,} rows")
        features = solve_triangular(triangle, kernel.T, lower=True, overwrite_b=True, check_finite=False).T
        gram += features.T @ features
        moments += centred[BASIS_ROWS:][rows] @ features
        sums += features.sum(axis=0)
    means = sums / len(x)
    factor = Cholesky.of(with_diagonal(gram - np.outer(sums, means), 1 / c)).whitener
    slopes = (factor @ moments) @ factor

    sample = known[:CALIBRATION_ROWS] - means
    free = np.maximum(1 - 1 / len(x) - squared_norms(sample @ factor.T), np.finfo(float).eps)
    left_out = (centred[:CALIBRATION_ROWS] - sample @ slopes) / free
    noise = _conformal(left_out, 1 / free + c * basis.unexplained[:CALIBRATION_ROWS])
    weights = solve_triangular(triangle, slopes, lower=True, trans="T")
    whitener = lapack.dtrtri(triangle, lower=1)[0]
    return Regressor(c, sigma, centres, weights, float(y.mean() - means @ slopes), noise, whitener, (factor, means))


def _kernels(x: Floats, centres: Floats, sigma: float) -> Iterator[tuple[slice, Floats]]:
    step = BATCH_CELLS // len(centres)
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        yield rows, rbf(squared_distances(x[rows], centres), sigma)


def _conformal(residuals: Floats, variances: Floats) -> float:
    """The ⌈0.9(n+1)⌉-th smallest scaled residual, which a new row stays under nine times in ten."""
    scores = np.sort(np.abs(residuals) / np.sqrt(variances))
    rank = min(int(np.ceil(COVERAGE * (len(scores) + 1))), len(scores))
    return float(scores[rank - 1])

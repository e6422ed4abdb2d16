"""A width of the RBF kernel for each input, from the likelihood of the equivalent Gaussian process.

A point is (log C, log width₁, log width₂, ...) in natural logarithms. Its cost is the negative log of its likelihood
and its prior, with the bias integrated out and the kernel's variance at its best.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import pdist, squareform

from softsensor.numerics.cholesky import Cholesky, with_diagonal
from softsensor.numerics.distances import rbf
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.search import Box
from softsensor.numerics.types import Floats, Progress

DECADE = float(np.log(10))
# The prior's standard deviation of a log width about the mean of them all. Few rows cannot tell the inputs apart.
SPREAD = 0.5
FIRST_C = 100.0
# In units of the rows' RMS distance from their mean.
FIRST_WIDTH = 1.2
# An input that does not matter may get a width of this many times the box's widest σ.
IGNORED = 10.0
# Above this many rows, the search starts from the answer for every third row, whose steps cost far less.
COLD_ROWS = 400
# Narrower starts are this far apart in log width. They have a small C, as their kernels need to bend less.
SCAN_STEP = 1.0
SCAN_C = 30.0
LONGEST_C_STEP, LONGEST_WIDTH_STEP = 3.0, 1.0
# Even the first adds some curvature, so that a flat cost does not send a step far away.
DAMPINGS = 0.05 * 2.0 ** np.arange(20)
# In log likelihood for each row, so about 0.3% of the error. The step that promises less is taken unchecked.
WORTHWHILE_GAIN = 0.003
MOST_STEPS = 25
STEP_SHARES = (1.0, 0.4, 0.15)


class Likelihood:
    """The cost of a point, and on request its derivatives."""

    def __init__(self, x: Floats, y: Floats, point: Floats) -> None:
        self.point = point
        self._y = y
        self._x = x / np.exp(point[1:])
        self._noise = float(np.exp(-point[0]))
        # The diagonal is left at zero. No width moves it, so it would add only rounding to the derivatives.
        self._kernel = squareform(rbf(pdist(self._x, "sqeuclidean"), 1.0))
        self._cholesky = Cholesky.of(with_diagonal(self._kernel, 1 + self._noise))
        ones = self._cholesky.whiten(np.ones(len(y)))
        self._bias_direction = ones / np.linalg.norm(ones)
        self._residuals = self._whiten(y)
        self._variance = float(self._residuals @ self._residuals) / (len(y) - 1)
        log_root_determinant = np.log(self._cholesky.lower.diagonal()).sum() + np.log(ones @ ones) / 2
        self._deviations = np.append(0, point[1:] - point[1:].mean()) / SPREAD
        prior = self._deviations @ self._deviations / 2
        self.cost = float((len(y) - 1) * np.log(self._variance) / 2 + log_root_determinant + prior)

    @property
    def left_out_error(self) -> float:
        return Solution(self._cholesky, self._y).error

    def derivatives(self) -> tuple[Floats, Floats]:
        """The gradient, and the average information, which stands in for the Hessian and needs no further solve."""
        rows, inputs = self._x.shape
        weights = self._cholesky.unwhiten(self._residuals)
        of_bias = self._cholesky.unwhiten(self._bias_direction)
        moved = self._derivatives_times(weights)
        fit = moved @ weights / self._variance
        traces = self._traces() - self._derivatives_times(of_bias) @ of_bias
        gradient = (traces - fit) / 2 + self._deviations / SPREAD

        white = self._whiten(moved)
        information = (white @ white.T / self._variance - np.outer(fit, fit) / (rows - 1)) / 2
        information[1:, 1:] += (np.eye(inputs) - 1 / inputs) / SPREAD**2
        return gradient, information

    def _whiten(self, values: Floats) -> Floats:
        """L⁻¹v for one v or each row of them, less the part that the bias explains."""
        white = self._cholesky.whiten(values)
        return white - np.multiply.outer(white @ self._bias_direction, self._bias_direction)

    def _derivatives_times(self, vector: Floats) -> Floats:
        """(1 + inputs, rows): the derivative of K + I/C by each coordinate, times the vector."""
        by_widths = _sums_of_squared_gaps(self._kernel, self._x, vector)
        return np.vstack([-self._noise * vector, by_widths.T])

    def _traces(self) -> Floats:
        """(1 + inputs,): the trace of the inverse of K + I/C times each of its derivatives."""
        # One triangle of the inverse is enough, as both matrices are symmetric.
        triangle = lapack.dlauum(self._cholesky.whitener, lower=True)[0].T
        by_c = -self._noise * triangle.trace()
        triangle *= self._kernel
        by_widths = 2 * _sums_of_squared_gaps(triangle, self._x, np.ones(len(triangle))).sum(axis=0)
        return np.append(by_c, by_widths)


def likeliest(x: Floats, y: Floats, box: Box, progress: Progress) -> tuple[tuple[float, float], Floats]:
    """(log₁₀ C, log₁₀ σ) for standardised rows, and each input's width in units of σ."""
    point = _descend(x, y, box, progress)
    log_sigma = _log_sigma(point)
    return (float(point[0]) / DECADE, log_sigma / DECADE), np.exp(point[1:] - log_sigma)


def _descend(x: Floats, y: Floats, box: Box, progress: Progress) -> Floats:
    inputs = x.shape[1]
    start = np.log(_point(FIRST_C, FIRST_WIDTH * np.sqrt(inputs), inputs))
    # A target that seldom moves can be constant on the rows at hand, and then says nothing about the widths.
    if np.ptp(y) == 0:
        return start
    if len(y) > COLD_ROWS:
        start = _descend(x[::3], y[::3], box, progress)
    progress(0.0, f"finding a width for each input on {len(y):,} rows")
    y = (y - y.mean()) / y.std()
    (least_c, narrowest), (most_c, widest) = 10 ** np.array([box.lower, box.upper])
    # If one input alone matters, σ is √inputs times its width.
    lower = np.log(_point(least_c, narrowest / np.sqrt(inputs), inputs))
    upper = np.log(_point(most_c, IGNORED * widest, inputs))
    return _newton(x, y, _scan(x, y, start, narrowest), lower, upper)


def _point(for_c: float, for_widths: float, inputs: int) -> Floats:
    return np.repeat((for_c, for_widths), (1, inputs))


def _log_sigma(point: Floats) -> float:
    """σ is the one width that gives standardised rows the same mean squared distance as the point's widths do."""
    return -float(np.log(np.mean(np.exp(-2 * point[1:])))) / 2


def _scan(x: Floats, y: Floats, start: Floats, narrowest: float) -> Likelihood:
    """The best of the start and of narrow kernels, as fine detail can hide behind a smooth trend."""
    best = Likelihood(x, y, start)
    shape = start[1:] - _log_sigma(start)
    widest = min(_log_sigma(start), np.log(FIRST_WIDTH * np.sqrt(x.shape[1])))
    for log_sigma in np.arange(widest - SCAN_STEP, np.log(narrowest), -SCAN_STEP):
        narrower = Likelihood(x, y, np.append(np.log(SCAN_C), log_sigma + shape))
        # The likelihood alone also favours a narrow kernel that only bends to reach a few wild targets.
        if narrower.cost < best.cost and narrower.left_out_error < best.left_out_error:
            best = narrower
    return best


def _newton(x: Floats, y: Floats, best: Likelihood, lower: Floats, upper: Floats) -> Floats:
    """Newton's method within bounds. A step that raises the cost is shortened."""
    reach = _point(LONGEST_C_STEP, LONGEST_WIDTH_STEP, x.shape[1])
    for _ in range(MOST_STEPS):
        gradient, information = best.derivatives()
        free = np.where(gradient > 0, best.point > lower, best.point < upper)
        step = np.zeros(len(free))
        step[free] = _step(gradient[free], information[np.ix_(free, free)], reach[free])
        if -gradient @ step / 2 < WORTHWHILE_GAIN * len(y):
            return np.clip(best.point + step, lower, upper)
        trials = (Likelihood(x, y, np.clip(best.point + share * step, lower, upper)) for share in STEP_SHARES)
        better = next((trial for trial in trials if trial.cost < best.cost), None)
        if better is None:
            break
        best = better
    return best.point


def _step(gradient: Floats, information: Floats, reach: Floats) -> Floats:
    """Levenberg and Marquardt's step: the damping doubles until every coordinate is within its reach."""
    for damping in DAMPINGS:
        step = -np.linalg.solve(with_diagonal(information, damping / reach**2), gradient)
        if (np.abs(step) <= reach).all():
            break
    return np.asarray(np.clip(step, -reach, reach))


def _sums_of_squared_gaps(matrix: Floats, x: Floats, vector: Floats) -> Floats:
    """(rows, inputs): Σⱼ matrixᵢⱼ (xᵢₖ - xⱼₖ)² vectorⱼ, from one product with the matrix."""
    inputs = x.shape[1]
    powers = np.column_stack([np.ones(len(x)), x, x**2])
    zeroth, first, second = np.split(matrix @ (powers * vector[:, None]), [1, 1 + inputs], axis=1)
    sums: Floats = x**2 * zeroth - 2 * x * first + second
    return sums

"""Genetic simulated annealing over an LSSVM's C and σ, and one on/off bit for each column."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import toeplitz

from softsensor.numerics.distances import decay, rbf, squared_distances
from softsensor.numerics.lssvm import Solution, with_diagonal
from softsensor.numerics.search import Budget, converge
from softsensor.numerics.selection.shortlist import Candidates
from softsensor.numerics.tuners.annealing import generations
from softsensor.numerics.types import Bools, Floats, Ints, Progress, no_progress

BUDGET = Budget(population=16, generations=60, patience=8, tolerance=2e-3)
# The bounds of the real genes, as log₁₀.
_LOWER, _UPPER = np.transpose(
    [
        (-1.0, 5.0),  # C
        (-0.5, 1.0),  # σ for one column
        (-3.0, 2.0),  # the weight of the linear kernel beside the RBF
        (-4.0, 2.0),  # the weight of the drift kernel
        (0.0, 2.4),  # the number of rows over which a drift lasts
    ]
)
_REALS = len(_LOWER)
# Finer steps than this change the error too little to be worth a solve.
_LATTICE = 24
# The search makes thousands of solves, whose time grows as the cube of the rows.
_MOST_ROWS = 400
# An exact fit still gets an error above zero, so that ratios of errors exist.
_LEAST_ERROR = 1e-9


@dataclass(frozen=True)
class Choice:
    columns: Ints
    C: float
    sigma: float
    losses: dict[int, float]  # for each chosen input, the share by which the error grows without it


class _ForwardError:
    """Each row is predicted from the rows before it, which one Cholesky factor gives for all rows at once."""

    def __init__(self, candidates: Candidates, y: Floats, drifts: bool) -> None:
        self._x = candidates.x[-_MOST_ROWS:]
        self._y = y[-_MOST_ROWS:]
        self._drifts = drifts

    def __call__(self, logs: Floats, chosen: Bools) -> float:
        """Each error is weighed by how sure the model was, as in a likelihood, but unsquared: labs make blunders."""
        c, sigma, linear, drift, drift_rows = 10**logs
        x = self._x[:, chosen] / np.sqrt(max(chosen.sum(), 1))
        kernel = rbf(squared_distances(x, x), sigma)
        kernel += (linear * x) @ x.T
        if self._drifts:
            kernel += toeplitz(drift * decay(np.arange(len(x), dtype=float), drift_rows))
        solution = Solution(with_diagonal(kernel, 1 / c), self._y)
        usual_spread = np.exp(np.log(solution.factor.diagonal()).mean())
        return float((np.abs(solution.residuals).mean() + _LEAST_ERROR) * usual_spread)


def choose(
    few: Candidates, y: Floats, trusted: int, rng: np.random.Generator, drifts: bool, progress: Progress = no_progress
) -> Choice:
    """The columns that together predict best, each having repaid its cost.

    They come likeliest first, and half the population starts with the first `trusted`. If y `drifts`, a kernel in
    time takes the drift, so that no column is chosen for wandering the same way.
    """
    forward_error = _ForwardError(few, y, drifts)
    bits = len(few.inputs)

    @cache
    def error_of(*genes: int) -> float:
        logs, chosen = _decode(np.array(genes))
        cost = few.costs[chosen].sum() + few.input_cost * len(set(few.inputs[chosen]))
        return float(forward_error(logs, chosen) * np.exp(cost / len(y)))

    def objective(points: Floats) -> Floats:
        return np.array([error_of(*genes) for genes in _on_lattice(points).tolist()])

    first = rng.random((BUDGET.population, _REALS + bits))
    counts = rng.integers(bits + 1, size=len(first))
    counts[::2] = trusted
    first[:, _REALS:] = np.arange(bits) < counts[:, None]
    found = converge(generations(objective, first, rng, bits=bits), BUDGET, progress)
    logs, chosen = _decode(_on_lattice(found.point))
    error = forward_error(logs, chosen)
    losses = {int(i): forward_error(logs, chosen & (few.inputs != i)) / error - 1 for i in set(few.inputs[chosen])}
    c, sigma_for_one = 10 ** logs[:2]
    return Choice(np.flatnonzero(chosen), float(c), float(sigma_for_one * np.sqrt(chosen.sum())), losses)


def _on_lattice(points: Floats) -> Ints:
    return np.round(points * _LATTICE).astype(np.intp)


def _decode(genes: Ints) -> tuple[Floats, Bools]:
    return _LOWER + (_UPPER - _LOWER) * genes[:_REALS] / _LATTICE, genes[_REALS:] > 0

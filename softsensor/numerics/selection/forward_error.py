"""How well an LSSVM on some of the columns predicts each row from the rows before it.

The kernel is an RBF over the columns, plus a linear kernel, plus a drift over the rows. One Cholesky factor gives the
forward errors of all rows at once.
"""

from math import ceil

import numpy as np
from scipy.linalg import toeplitz

from softsensor.numerics.cholesky import Cholesky
from softsensor.numerics.distances import decay, rbf, single, squared_distances
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.selection.shortlist import Candidates
from softsensor.numerics.types import Bools, Floats

# The bounds of the kernel's settings, as log₁₀.
LOWER, UPPER = np.transpose(
    [
        (-1.0, 5.0),  # C
        (-0.5, 1.0),  # σ for one column
        (-3.0, 2.0),  # the weight of the linear kernel beside the RBF
        (-4.0, 2.0),  # the weight of the drift kernel
        (0.0, 2.4),  # the number of rows over which a drift lasts
    ]
)
SETTINGS = len(LOWER)
# Finer steps than this, between a setting's bounds, change the error too little to be worth a solve.
LATTICE = 24
# A search makes many solves, whose time grows as the cube of the rows.
MOST_ROWS = 400
# An exact fit still gets an error above zero, so that ratios of errors exist.
_LEAST_ERROR = 1e-9


class ForwardError:
    """If y `drifts`, a kernel in time takes the drift, so that no column is chosen for wandering the same way.

    The rows are cut into spans of at most `span`, each of which is predicted on its own. Short spans are quicker.
    """

    def __init__(self, candidates: Candidates, y: Floats, drifts: bool, span: int = MOST_ROWS) -> None:
        self._candidates = candidates
        self._rows = len(y)
        self._drifts = drifts
        spans = ceil(min(len(y), MOST_ROWS) / span)
        self._x = np.array_split(candidates.x[-MOST_ROWS:], spans)
        self._y = np.array_split(y[-MOST_ROWS:], spans)

    def __call__(self, logs: Floats, chosen: Bools) -> float:
        """Each error is weighed by how sure the model was, as in a likelihood, but unsquared: labs make blunders."""
        solutions = [self._solve(logs, x[:, chosen], y) for x, y in zip(self._x, self._y, strict=True)]
        errors = np.concatenate([solution.residuals for solution in solutions])
        spreads = np.concatenate([solution.cholesky.lower.diagonal() for solution in solutions])
        return float((np.abs(errors).mean() + _LEAST_ERROR) * np.exp(np.log(spreads).mean()))

    def with_costs(self, logs: Floats, chosen: Bools) -> float:
        """The error, raised by what the chosen columns and their inputs must repay."""
        few = self._candidates
        cost = few.costs[chosen].sum() + few.input_cost * len(set(few.inputs[chosen].tolist()))
        return float(self(logs, chosen) * np.exp(cost / self._rows))

    def _solve(self, logs: Floats, x: Floats, y: Floats) -> Solution:
        c, sigma, linear, drift, drift_rows = (10**logs).tolist()
        x = x / np.sqrt(max(x.shape[1], 1))
        kernel = (linear * x) @ x.T
        kernel += rbf(single(squared_distances(x, x)), sigma)
        if self._drifts:
            kernel += toeplitz(drift * decay(np.arange(len(x), dtype=float), drift_rows))
        kernel.flat[:: len(x) + 1] += 1 / c
        return Solution(Cholesky.of(kernel), y)


def from_lattice(steps: Floats) -> Floats:
    """The settings, as log₁₀, from whole numbers between 0 and LATTICE."""
    logs: Floats = LOWER + (UPPER - LOWER) * steps / LATTICE
    return logs

"""`softsensor.tune`: a tuned LSSVM from plain arrays, for notebooks."""

from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from softsensor.errors import UserError
from softsensor.numerics.distances import rbf, squared_distances
from softsensor.numerics.regressor import Regressor, fit_exact, fit_fixed_size
from softsensor.numerics.search import Box, Budget
from softsensor.numerics.surface import leave_one_out, low_rank_leave_one_out
from softsensor.numerics.tables import Inputs, training_table
from softsensor.numerics.tuners import check_tuner, search
from softsensor.numerics.types import Floats, Progress, TunerName, no_progress, stage
from softsensor.numerics.widths import likeliest

# Past this many rows, a low-rank basis is much quicker than the whole kernel matrix.
EXACT_ROWS = 1200
# Up to this size, a target too intricate for the smaller rank is solved exactly after all.
EXACT_ROWS_AT_NEED = 4000
SMALLER_RANK, LARGER_RANK = 1100, 1536
# More rows than this barely move the best (C, σ). The final fit uses them all.
TUNING_ROWS = 6000
# Past the exact size, the inputs' widths are learnt on this many rows.
WIDTH_ROWS = 1000
BUDGET = Budget(patience=10)
# Along C alone, the first generation already lands close to the best.
BUDGET_FOR_C = Budget(patience=3)
LOG_C = (-2.0, 10.0)
FIRST_LOG_C = 3.3
# Widths are in units of the rows' RMS distance from their mean.
NARROWEST, FIRST_WIDTH, WIDEST = 1e-3, 10**0.2, 10**1.4
# The search always reaches down to this width, however far apart the rows are.
ALWAYS_TRIED = 0.25
# The rows' spacing is measured at about this many of them. A squared distance under the second number is rounding.
SPACING_ROWS = 48
SAME_ROW = 1e-10


class Interval(NamedTuple):
    """Predictions, and the bounds that hold a new measurement nine times in ten."""

    value: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class TunedModel:
    """`widths` are the kernel's, in standard deviations of each input, and `sigma` is the one width that they amount
    to. `error` is the leave-one-out RMSE in the units of y, as the search saw it, and `history` is its best value after
    each generation.
    """

    C: float
    sigma: float
    widths: tuple[float, ...]
    error: float
    history: tuple[float, ...] = field(repr=False)
    _inputs: Inputs = field(repr=False)
    _regressor: Regressor = field(repr=False)

    def predict(self, X: ArrayLike) -> Floats:
        """One value for each row of unscaled inputs."""
        return self._regressor.predict(self._inputs.standardise(X))

    def predict_interval(self, X: ArrayLike) -> Interval:
        """Values with their 90% intervals, which widen away from the training rows."""
        value, margin = self._regressor.predict_with_margin(self._inputs.standardise(X))
        return Interval(value, value - margin, value + margin)


def tune(
    X: ArrayLike,
    y: ArrayLike,
    seed: int = 0,
    tuner: TunerName = "gep",
    *,
    one_width: bool = False,
    budget: Budget | None = None,
    progress: Progress = no_progress,
) -> TunedModel:
    """Fits an RBF LSSVM to unscaled rows X (rows, inputs) and targets y.

    The likelihood gives each input a width, and the tuner then minimises the leave-one-out error. With `one_width`,
    the model is the paper's: all inputs share σ, and the tuner alone chooses it and C.
    `tuner` is "gep", "pso", "ga", "annealing" or "grid". The same data and seed give the same model.
    """
    check_tuner(tuner)
    if not isinstance(seed, Integral) or seed < 0:
        raise UserError(f"seed is {seed!r}; give a whole number, 0 or more")
    inputs, x, target = training_table(X, y)
    rng = np.random.default_rng(seed)
    exact = len(x) <= EXACT_ROWS
    if not exact:
        order = rng.permutation(len(x))
        x, target = x[order], target[order]

    box = search_box(x[:TUNING_ROWS])
    start = (FIRST_LOG_C, float(np.log10(FIRST_WIDTH * np.sqrt(x.shape[1]))))
    stretch = np.ones(x.shape[1])
    near = not one_width and x.shape[1] > 1
    if near:
        rows = slice(None if exact else WIDTH_ROWS)
        start, stretch = likeliest(x[rows], target[rows], box, stage(progress, 0, 0.2))
        x, inputs = x / stretch, replace(inputs, scales=inputs.scales * stretch)
        # Leave-one-out error is the less steady judge of σ, so it may move σ only if it sees more rows.
        narrowest = start[1] if exact else min(box.lower[1], start[1])
        box = Box((LOG_C[0], narrowest), (LOG_C[1], start[1]))
    if budget is None:
        budget = BUDGET_FOR_C if near and exact else BUDGET

    if not exact:
        affordable = len(x) <= EXACT_ROWS_AT_NEED
        most = SMALLER_RANK if affordable else LARGER_RANK
        sample = x[:TUNING_ROWS], target[:TUNING_ROWS]
        objective, filled = low_rank_leave_one_out(*sample, box, start, most, rng, stage(progress, 0.2, 0.5), near)
        exact = affordable and filled
        start = objective.best if near else start
    if exact:
        # By plain differences: the faster formula's rounding can outweigh 1/C where rows lie very close together.
        distances = cdist(x, x, "sqeuclidean")
        objective = leave_one_out(partial(rbf, distances), target, box, start, stage(progress, 0.5, 0.7), near)
    found = search(objective, box, tuner, seed, budget=budget, progress=stage(progress, 0.7, 0.8))

    c, sigma = (10**found.point).tolist()
    if exact:
        regressor = fit_exact(x, distances, target, c, sigma)
    else:
        regressor = fit_fixed_size(x, target, c, sigma, rng, stage(progress, 0.8, 1))
    progress(1.0, f"C = {c:.4g}, σ = {sigma:.4g}")
    return TunedModel(c, sigma, tuple((sigma * stretch).tolist()), found.error, found.history, inputs, regressor)


def search_box(x: Floats) -> Box:
    """Bounds of (log₁₀ C, log₁₀ σ) for standardised rows. Below half their spacing, σ links no row to another."""
    radius = np.sqrt(x.shape[1])
    distances = squared_distances(x[:: max(1, len(x) // SPACING_ROWS)], x)
    # A row is not its own neighbour, nor is a repeat of it.
    distances[distances < SAME_ROW * radius**2] = radius**2
    spacing = np.sqrt(np.median(distances.min(axis=1)))
    narrowest = np.clip(spacing / 2, NARROWEST * radius, ALWAYS_TRIED * radius)
    return Box((LOG_C[0], float(np.log10(narrowest))), (LOG_C[1], float(np.log10(WIDEST * radius))))

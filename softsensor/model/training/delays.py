"""Searches which inputs act on the product, and after what dead times. A gradient cannot find a distant one.

Each input is offered as several columns, each its mean under one bump over the ages. Stepwise regression makes a
shortlist of them, and GEP starts from there.
"""

from dataclasses import dataclass

import numpy as np

from softsensor.model.arrays import TINY
from softsensor.model.features.lags import bumps
from softsensor.numerics.search import Budget
from softsensor.numerics.selection.evolved import Evolved, Problem, evolve_columns
from softsensor.numerics.selection.forward_error import ForwardError
from softsensor.numerics.selection.shortlist import Candidates, shortlist
from softsensor.numerics.types import Floats

# A bump's centre and width are in log(1 + age). They run from the present to the oldest age, and from sharp to broad.
_USUAL_BUMPS = [(centre, width) for centre in np.linspace(-0.26, 3.52, 14) for width in (0.18, 0.5, 0.9)]
# On that scale even a sharp bump is broad at a distant age, so these are one or two steps wide.
_DISTANT_BUMPS = [(np.log1p(age), 1.5 / (1 + age)) for age in range(11, 40, 2)]
CENTRES, WIDTHS = np.array(sorted(_USUAL_BUMPS + _DISTANT_BUMPS)).T

# In log-likelihood: what a column must gain to be chosen, and what its input must gain on top. A sharp bump fits
# chance more easily than a broad one, and most dead times are short.
COLUMN_COSTS = 1 + 0.5 * (CENTRES - 1) ** 2 + np.log(WIDTHS / 0.5) ** 2
_INPUT_COST = 2.0
# The evidence refines what this search finds, so it is short, and predicts from few assays at a time.
_BUDGET = Budget(population=12, generations=10, patience=4, tolerance=5e-3)
_SPAN = 140
_MOST_ASSAYS = 2 * _SPAN


@dataclass(frozen=True)
class Delays:
    """For each input that was chosen, the bump of its most telling column."""

    bumps: dict[int, tuple[float, float]]  # centre and width
    found: Evolved


def find_delays(x: Floats, y: Floats, seed: int) -> Delays:
    """From the scores of the inputs (inputs, n, ages) and of the assays (n,), in order of time."""
    x = x[:, -_MOST_ASSAYS:]
    y = y[-_MOST_ASSAYS:]
    candidates = delayed_columns(x, CENTRES, WIDTHS, COLUMN_COSTS, _INPUT_COST)
    listed = shortlist(candidates, y)
    problem = Problem(candidates, ForwardError(candidates, y, drifts=True, span=_SPAN), listed)
    found = evolve_columns(problem, _BUDGET, np.random.default_rng(seed))
    # Of an input's several columns, the last one stands.
    inputs, shapes = np.divmod(found.columns[::-1], len(CENTRES))
    return Delays({int(one): (CENTRES[shape], WIDTHS[shape]) for one, shape in zip(inputs, shapes, strict=True)}, found)


def delayed_columns(x: Floats, centres: Floats, widths: Floats, costs: Floats, input_cost: float) -> Candidates:
    """Each input's columns stand together, in the order of the bumps."""
    inputs, assays, _ = x.shape
    columns = (x @ bumps(centres, widths)).transpose(1, 0, 2).reshape(assays, -1)
    columns -= columns.mean(axis=0)
    columns /= columns.std(axis=0) + TINY
    owners = np.repeat(np.arange(inputs), len(centres))
    return Candidates(columns, owners, np.tile(costs, inputs), input_cost)

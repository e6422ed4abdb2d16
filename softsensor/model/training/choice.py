"""Chooses a sensor's inputs from up to thousands of tags, by the assays that are known so far.

Tags that cannot help are passed over. If few are left, all are taken, as the evidence weighs a few dozen inputs better
than any choice among them. Otherwise stepwise regression makes a shortlist, and GEP chooses from that.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from softsensor.errors import UserError
from softsensor.model.arrays import TINY
from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.features.grades import on_one_level
from softsensor.model.features.inputs import without_absurd
from softsensor.model.features.lags import bumps
from softsensor.model.training.delays import CENTRES, COLUMN_COSTS, WIDTHS
from softsensor.numerics.scaling import standardised
from softsensor.numerics.search import Budget
from softsensor.numerics.selection.evolved import Problem, evolve_columns
from softsensor.numerics.selection.forward_error import MOST_ROWS, ForwardError
from softsensor.numerics.selection.groups import sound_groups
from softsensor.numerics.selection.shortlist import Candidates, shortlist
from softsensor.numerics.types import Bools, Floats, Ints

# Up to so many tags are all taken.
_MOST_TAKEN_WHOLE = 30
# A tag that is missing at more of the assays than this cannot be relied on.
_MOST_MISSING = 0.5
# Two tags are copies if their standard scores agree to this many decimals at every assay.
_COPY_DECIMALS = 4
# The screening sees each tag under these few bumps, as centres and widths in log(1 + age).
_COARSE_CENTRES = np.array([-0.3, 0.7, 1.0, 1.3, 1.8, 2.2, 2.4, 2.6, 2.95, 3.25, 3.5])
_COARSE_WIDTHS = np.array([0.2, 0.3, 0.8, 0.3, 0.25, 0.2, 0.7, 0.18, 0.15, 0.12, 0.12])
_BROAD_BUMP = 2  # the place of the one that stands for a tag's level
_COARSE_COST = 1.0  # in log-likelihood, for each column
# A wrong choice cannot be mended by the evidence, so this search is longer than that for dead times.
_BUDGET = Budget(population=20, generations=20, patience=6, tolerance=2e-3)
_SPAN = 200
# Each chosen tag brings up to so many companions. Their correlation with it must be above the second number, and
# above what chance gives the best of thousands of tags, which is the third over the root of the assays.
_COMPANIONS = 3
_LEAST_LIKENESS = 0.5
_CHANCE_LIKENESS = 4.5


def choose_inputs(data: Dataset, kept: Collection[int] = (), seed: int = 0) -> Ints:
    """The places of the chosen inputs, rising. Those that are `kept` are always among them."""
    data = on_one_level(data)
    rows = np.flatnonzero(np.isfinite(data.values))[-MOST_ROWS:]
    windows = without_absurd(data.windows[rows])
    usable = np.flatnonzero(_can_help(windows))
    if len(usable) > _MOST_TAKEN_WHOLE:
        usable = usable[_search(windows[:, :, usable], standardised(data.values[rows]), seed)]
    chosen = np.union1d(usable, np.array(list(kept), dtype=np.intp))
    if not len(chosen):
        raise UserError("every tag is constant or mostly missing at the assays so far; export tags that move")
    return chosen


def with_inputs(data: Dataset, options: TrainingOptions, inputs: tuple[str, ...]) -> Dataset:
    """The data has the options' inputs. The result has these of them, in this order."""
    return replace(data, windows=data.windows.take([options.inputs.index(name) for name in inputs], axis=2))


def _search(windows: Floats, y: Floats, seed: int) -> Ints:
    """Among the tags of the windows (n, ages, tags)."""
    assays, _, tags = windows.shape
    # In log-likelihood, the best of so many tags gains about this much by chance.
    tag_cost = float(np.log(tags))
    coarse = _columns(windows, _COARSE_CENTRES, _COARSE_WIDTHS, np.full(len(_COARSE_CENTRES), _COARSE_COST), tag_cost)
    by_columns = shortlist(coarse, y)
    groups = coarse.x.reshape(assays, tags, -1).transpose(1, 0, 2)
    sound = sound_groups(groups, y, by_columns.persistence, tag_cost)
    listed = np.array(list(dict.fromkeys([*sound, *coarse.inputs[by_columns.columns()].tolist()])) or [0])

    fine = _columns(windows[:, :, listed], CENTRES, WIDTHS, COLUMN_COSTS, tag_cost)
    problem = Problem(fine, ForwardError(fine, y, drifts=True, span=_SPAN), shortlist(fine, y))
    found = listed[fine.inputs[evolve_columns(problem, _BUDGET, np.random.default_rng(seed)).columns]]
    # A sensor needs an input, even where none is clearly better than chance.
    chosen = np.unique([*sound, *found.tolist()] or listed[:1])
    return np.union1d(chosen, _companions(groups[:, :, _BROAD_BUMP], chosen))


def _companions(levels: Floats, chosen: Ints) -> Ints:
    """The tags that move most like the chosen ones, by their levels (tags, n).

    The assays can seldom tell such tags apart, and the product may follow their difference. Changes are compared, as
    any two tags that drift look alike.
    """
    changes = standardised(np.diff(levels).T)
    likeness = abs(changes[:, chosen].T @ changes) / len(changes)
    likeness[:, chosen] = 0
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_COMPANIONS]
    least = max(_LEAST_LIKENESS, _CHANCE_LIKENESS / len(changes) ** 0.5)
    return nearest[np.take_along_axis(likeness, nearest, axis=1) > least]


def _can_help(windows: Floats) -> Bools:
    """(tags,): those that are mostly there, have moved, and are no copy of an earlier one."""
    is_there = np.isfinite(windows).any(axis=1).mean(axis=0) >= 1 - _MOST_MISSING
    highest = np.fmax.reduce(windows, axis=(0, 1))
    # Averaging leaves rounding noise on a constant.
    has_moved = highest - np.fmin.reduce(windows, axis=(0, 1)) > TINY * abs(highest)
    scores = standardised(np.concatenate([windows[:, 0], windows[:, 1]]))
    _, firsts = np.unique(scores.round(_COPY_DECIMALS) + 0.0, axis=1, return_index=True)
    is_first = np.isin(np.arange(windows.shape[2]), firsts)
    return np.asarray(is_there & has_moved & is_first)


def _columns(windows: Floats, centres: Floats, widths: Floats, costs: Floats, input_cost: float) -> Candidates:
    """Each tag's mean under each bump, over the cells that have a value."""
    assays, _, tags = windows.shape
    filters = bumps(centres, widths).T
    is_known = np.isfinite(windows)
    covered = filters @ is_known
    means = filters @ np.where(is_known, windows, 0) / np.where(covered > 0, covered, np.nan)
    columns = standardised(means.transpose(0, 2, 1).reshape(assays, -1))
    return Candidates(columns, np.repeat(np.arange(tags), len(centres)), np.tile(costs, tags), input_cost)

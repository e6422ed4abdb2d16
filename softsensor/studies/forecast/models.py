"""Learns a series' next change from its last value and the changes before that, and runs the rule forward."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from softsensor.numerics.scaling import Scaling
from softsensor.numerics.search import Budget
from softsensor.numerics.selection.annealed import choose
from softsensor.numerics.selection.shortlist import Candidates
from softsensor.numerics.symbolic.expression import columns, evaluate
from softsensor.numerics.symbolic.regression import FORECASTING_PAPER, regress
from softsensor.numerics.tuning import tune
from softsensor.numerics.types import Floats, Progress

# Scaled inputs (rows, lags) in, the next change (rows,) out; and the columns that it reads.
Rule = tuple[Callable[[Floats], Floats], list[int]]
# The paper takes the best of several short runs.
_RUNS = 10
_GENES = 4
_BUDGET = Budget(population=100, generations=100, patience=20, tolerance=2e-3)
# In log-likelihood: what each symbol of a rule, and each lag that it reads, must repay.
_SYMBOL_COST = 1.5
_LAG_COST = 2.0
# The annealing starts half its population with this many of the likeliest lags.
_TRUSTED_LAGS = 2
# Logarithms are used only if they make the changes clearly more even. A later value counts as at least this share of
# the least one seen, and a forecast's logarithm is cut off before it overflows.
_CLEARLY_MORE_EVEN = 0.95
_FLOOR_SHARE = 1e-3
_LARGEST_LOG = 300
# Changes that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Forecaster:
    rule: Callable[[Floats], Floats]
    used: list[int]  # 0 is the last value, and k the change k steps back
    scaling: Scaling
    changes: tuple[float, float]  # no step goes beyond those seen, so that a forecast cannot explode
    floor: float | None  # set if the series is modelled by its logarithm

    def ahead(self, pasts: Floats, steps: int) -> Floats:
        """(starts, steps) from pasts (starts, lags), oldest first. Each forecast is fed back as if it were known."""
        known = pasts if self.floor is None else np.log(np.maximum(pasts, self.floor))
        lags = pasts.shape[1]
        path = np.pad(known, ((0, 0), (0, steps)))
        for step in range(steps):
            past = path[:, step : step + lags]
            path[:, step + lags] = past[:, -1] + self.rule(self.scaling(_inputs(past))).clip(*self.changes)
        return path[:, lags:] if self.floor is None else np.exp(path[:, lags:].clip(max=_LARGEST_LOG))


def learn(series: Floats, method: str, lags: int, seed: int, progress: Progress) -> Forecaster:
    floor = _FLOOR_SHARE * float(series.min()) if _grows_by_ratio(series) else None
    values = series if floor is None else np.log(series)
    inputs, changes = _inputs(sliding_window_view(values[:-1], lags)), np.diff(values)[lags - 1 :]
    scaling = Scaling.of(inputs)
    is_steady = changes.std() <= _ROUNDING * np.abs(changes).max()
    rule, used = _mean_change(changes) if is_steady else METHODS[method](scaling(inputs), changes, seed, progress)
    return Forecaster(rule, used, scaling, (changes.min(), changes.max()), floor)


def _gep(x: Floats, y: Floats, seed: int, progress: Progress) -> Rule:
    """The best of ten runs with the paper's fitness, roulette selection and operators."""
    rng = np.random.default_rng(seed)
    start = [(column,) for column in _likeliest(x, y)]
    runs = []
    for run in range(_RUNS):
        progress(run / _RUNS, f"run {run + 1}")
        runs.append(
            regress(x, y, _GENES, _BUDGET, rng, symbol_cost=_SYMBOL_COST, start=start, breeding=FORECASTING_PAPER)
        )
    best = min(runs, key=lambda found: found.error).point
    return partial(evaluate, best), sorted(set(columns(best)))


def _lssvm(x: Floats, y: Floats, seed: int, progress: Progress) -> Rule:
    """The annealing search picks the lags, and then tunes (C, σ) finely for them."""
    order = np.array(_likeliest(x, y))
    lags = Candidates(x[:, order], order, np.zeros(len(order)), _LAG_COST)
    scores = (y - y.mean()) / y.std()
    choice = choose(lags, scores, _TRUSTED_LAGS, np.random.default_rng(seed), drifts=False, progress=progress)
    if not (used := sorted(order[choice.columns].tolist())):
        return _mean_change(y)
    model = tune(x[:, used], y, seed=seed, tuner="annealing", one_width=True)
    return lambda inputs: model.predict(inputs[:, used]), used


METHODS = {"gep": _gep, "lssvm": _lssvm}


def _mean_change(changes: Floats) -> Rule:
    return partial(evaluate, float(changes.mean())), []


def _inputs(pasts: Floats) -> Floats:
    """The same facts as the previous values, but in a form that stays in range while a series trends."""
    return np.column_stack([pasts[:, -1], np.diff(pasts)[:, ::-1]])


def _likeliest(x: Floats, y: Floats) -> list[int]:
    return [int(column) for column in np.argsort(-np.abs((y - y.mean()) @ x), kind="stable")]


def _grows_by_ratio(series: Floats) -> bool:
    """Box and Cox's test: whether the changes are more even on a logarithmic scale."""
    if series.min() <= 0:
        return False
    logs = np.log(series)
    return bool(np.diff(logs).std() * np.exp(logs[1:].mean()) < _CLEARLY_MORE_EVEN * np.diff(series).std())

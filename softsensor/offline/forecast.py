"""Forecasts one series from its own past, and checks the method on values that it has not seen."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from softsensor.core.scores import rmse
from softsensor.errors import UserError
from softsensor.numerics.types import Floats, Progress, no_progress
from softsensor.offline.forecast_models import METHODS, Forecaster, learn
from softsensor.offline.holdout import stage

FEWEST_VALUES = 15
MOST_VALUES = 2000
MOST_STEPS = 1000
MOST_LAGS = 60
# The change of twelve steps ago, which a monthly series needs, takes thirteen values.
_USUAL_LAGS = 13
_USUAL_HOLDOUT = 0.2


@dataclass(frozen=True)
class Plan:
    """How a series is split. The last `holdout` values are forecast from a fit to the `train` values before them."""

    horizon: int
    holdout: int
    train: int
    lags: int


@dataclass(frozen=True)
class Errors:
    """RMSE on the held-out values."""

    next_value: float  # one step ahead of each
    any_start: float  # up to the horizon, from every start
    from_split: float  # up to the horizon, from the end of the training values


@dataclass(frozen=True)
class Forecast:
    values: Floats
    model: Forecaster
    held_out: Floats  # the forecast from the end of the training values
    errors: Errors
    naive: Errors  # of repeating the last known value


def plan(count: int, horizon: int, holdout: int | None, train: int | None, lags: int | None) -> Plan:
    """Fills in what was not asked for."""
    if count <= FEWEST_VALUES:
        raise UserError(f"the series has {count} values and {FEWEST_VALUES + 1} are needed; give a longer one")
    if holdout is None:
        wanted = max(round(_USUAL_HOLDOUT * count), min(horizon, count // 2))
        holdout = max(min(wanted, count - (train or FEWEST_VALUES), MOST_STEPS), 1)
    train = min(count - holdout, MOST_VALUES) if train is None else train
    limits = (("horizon", horizon, 1, MOST_STEPS), ("holdout", holdout, 1, min(count - FEWEST_VALUES, MOST_STEPS)))
    lags = min(train // 3, _USUAL_LAGS) if lags is None else lags
    limits += (
        ("train", train, FEWEST_VALUES, min(count - holdout, MOST_VALUES)),
        ("lags", lags, 1, min(train - 10, MOST_LAGS)),
    )
    for name, value, least, most in limits:
        if not least <= value <= most:
            raise UserError(f"--{name} {value} does not suit a series of {count} values; choose from {least} to {most}")
    return Plan(horizon, holdout, train, lags)


def forecast(series: Floats, method: str, plan: Plan, seed: int = 0, progress: Progress = no_progress) -> Forecast:
    """The forecast comes from a second fit, which takes in the held-out values."""
    if method not in METHODS:
        raise UserError(f"there is no method {method!r}; choose {' or '.join(METHODS)}")
    split = len(series) - plan.holdout
    training = series[split - plan.train : split]
    if np.ptp(training) == 0:
        raise UserError(f"the training values are all {training[0]:g}, so there is nothing to learn; check the column")
    trial = learn(training, method, plan.lags, seed, stage(progress, 0, 0.5, "fitting for the check"))
    latest = series[-plan.train :] if plan.train < split else series
    model = learn(latest[-MOST_VALUES:], method, plan.lags, seed, stage(progress, 0.5, 1, "fitting for the forecast"))
    steps = min(plan.horizon, plan.holdout)
    pasts = sliding_window_view(series[split - plan.lags : -1], plan.lags)
    actual = sliding_window_view(np.append(series[split:], np.full(steps - 1, np.nan)), steps)
    forecasts = trial.ahead(pasts, steps)
    return Forecast(
        values=model.ahead(series[None, -plan.lags :], plan.horizon)[0],
        model=model,
        held_out=forecasts[0],
        errors=_errors(forecasts - actual),
        naive=_errors(pasts[:, -1:] - actual),
    )


def _errors(misses: Floats) -> Errors:
    """From (starts, steps), which is NaN past the end of the series."""
    return Errors(rmse(misses[:, 0]), rmse(misses[~np.isnan(misses)]), rmse(misses[0]))

"""Forecasts one series from its own past, and checks the method on values that it has not seen."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from softsensor.core.output.scores import rmse
from softsensor.errors import UserError
from softsensor.numerics.tables import FEWEST_ROWS
from softsensor.numerics.types import Floats, Progress, no_progress, stage
from softsensor.studies.forecast.models import METHODS, learn

FEWEST_VALUES = 15
MOST_VALUES = 2000
MOST_STEPS = 1000
MOST_LAGS = 60
# The change of twelve steps ago, which a monthly series needs, takes thirteen values.
_USUAL_LAGS = 13
# Each lag uses up a training value, so a short series gets fewer.
_VALUES_PER_LAG = 3
_USUAL_HOLDOUT = 0.2
_MOST_GAPS = 0.1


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
    used: list[int]  # 0 is the last value, and k the change k steps back
    errors: Errors
    naive: Errors  # of repeating the last known value


def stretch(values: Floats, labels: list[str], first: str, last: str) -> slice:
    """From one label to another, without empty cells at either end. With no labels, rows count from 1."""
    names = [label.casefold() for label in labels] or [str(row + 1) for row in range(len(values))]
    for label in filter(None, (first, last)):
        if label.casefold() not in names:
            example = labels[0] if labels else 1
            raise UserError(f"the series has no row {label!r}; write it as the file does, such as {example}")
    start = names.index(first.casefold()) if first else 0
    end = names.index(last.casefold()) + 1 if last else len(values)
    known = start + np.flatnonzero(~np.isnan(values[start:end]))
    if not len(known):
        raise UserError("there is no number in that part of the series; check the column, --from and --until")
    return slice(int(known[0]), int(known[-1]) + 1)


def plan(count: int, horizon: int, holdout: int | None, train: int | None, lags: int | None) -> Plan:
    """Fills in what was not asked for."""
    if count <= FEWEST_VALUES:
        raise UserError(f"the series has {count} values and {FEWEST_VALUES + 1} are needed; give a longer one")
    if holdout is None:
        wanted = max(round(_USUAL_HOLDOUT * count), min(horizon, count // 2))
        holdout = max(min(wanted, count - (train or FEWEST_VALUES), MOST_STEPS), 1)
    train = min(count - holdout, MOST_VALUES) if train is None else train
    lags = min(train // _VALUES_PER_LAG, _USUAL_LAGS) if lags is None else lags
    for name, value, least, most in (
        ("horizon", horizon, 1, MOST_STEPS),
        ("holdout", holdout, 1, min(count - FEWEST_VALUES, MOST_STEPS)),
        ("train", train, FEWEST_VALUES, min(count - holdout, MOST_VALUES)),
        ("lags", lags, 1, min(train - FEWEST_ROWS, MOST_LAGS)),
    ):
        if not least <= value <= most:
            raise UserError(f"--{name} {value} does not suit a series of {count} values; choose from {least} to {most}")
    return Plan(horizon, holdout, train, lags)


def forecast(series: Floats, method: str, plan: Plan, seed: int = 0, progress: Progress = no_progress) -> Forecast:
    """The forecast comes from a second fit, which takes in the held-out values."""
    if method not in METHODS:
        raise UserError(f"there is no method {method!r}; choose {' or '.join(METHODS)}")
    if (gaps := np.isnan(series)).mean() > _MOST_GAPS:
        raise UserError(f"{gaps.sum()} of {len(series)} values are missing; pick a fuller stretch with --from")
    # Interpolation would look ahead, so a gap takes the value before it.
    measured = series
    last_known = np.maximum.accumulate(np.where(gaps, 0, np.arange(len(series))))
    series = measured[last_known]
    split = len(series) - plan.holdout
    training = series[split - plan.train : split]
    if np.ptp(training) == 0:
        raise UserError(f"the training values are all {training[0]:g}, so there is nothing to learn; check the column")
    trial = learn(training, method, plan.lags, seed, stage(progress, 0, 0.5, "fitting for the check"))
    latest = series[split - plan.train :][-MOST_VALUES:]
    model = learn(latest, method, plan.lags, seed, stage(progress, 0.5, 1, "fitting for the forecast"))
    steps = min(plan.horizon, plan.holdout)
    pasts = sliding_window_view(series[split - plan.lags : -1], plan.lags)
    actual = sliding_window_view(np.append(measured[split:], np.full(steps - 1, np.nan)), steps)
    forecasts = trial.ahead(pasts, steps)
    return Forecast(
        values=model.ahead(series[None, -plan.lags :], plan.horizon)[0],
        used=model.used,
        errors=_errors(forecasts - actual),
        naive=_errors(pasts[:, -1:] - actual),
    )


def _errors(misses: Floats) -> Errors:
    """From (starts, steps), which is NaN at gaps and past the end of the series."""
    parts = (part[~np.isnan(part)] for part in (misses[:, 0], misses, misses[0]))
    return Errors(*(rmse(part) if len(part) else np.nan for part in parts))

"""Dead times, lags and other weighted means over the ages of a window. All times are in steps."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from softsensor.model.arrays import TINY
from softsensor.model.dataset import WINDOW_STEPS
from softsensor.numerics.distances import decay, squared_norms
from softsensor.numerics.types import Floats

AGES = np.arange(WINDOW_STEPS + 1)
LOG_AGES = np.log1p(AGES)
# The responses that `describe` chooses from: dead times to half a step, and lags to about a fifth of their size.
_DEAD_TIMES = np.arange(0, WINDOW_STEPS, 0.5)
_LAGS = np.append(0, np.geomspace(0.3, WINDOW_STEPS, 28))


def bumps(centres: Floats, widths: Floats) -> Floats:
    """Bell curves in log(1 + age), so that older ones are broader: (..., bumps) → (..., ages, bumps)."""
    log_ages = LOG_AGES[:, None]
    depths = 0.5 * ((log_ages - centres[..., None, :]) / widths[..., None, :]) ** 2 + log_ages
    shapes = decay(depths - depths.min(axis=-2, keepdims=True), 1.0)
    means: Floats = shapes / shapes.sum(axis=-2, keepdims=True)
    return means


def geometric_weights(dead_steps: int, ratio: float) -> Floats:
    """(ages,): a dead time and a lag in the form that a control system computes, each age `ratio` of the one before."""
    weights = np.append(np.zeros(dead_steps), ratio ** np.arange(len(AGES) - dead_steps))
    return weights / float(weights.sum())


def block_means(windows: Floats, blocks: int) -> Floats:
    """Each input's mean over at most so many spans of age, the older ones longer: (n, ages, inputs) → (n, means).

    A span with no good value gives NaN.
    """
    edges = np.unique(np.append(0, np.geomspace(1, windows.shape[1], blocks).round().astype(int)))
    return np.hstack([known_mean(windows[:, start:end]) for start, end in pairwise(edges)])


def known_mean(windows: Floats) -> Floats:
    """The mean over the ages that have a finite value, or NaN if none has: (n, ages, inputs) → (n, inputs)."""
    known = np.isfinite(windows)
    counts = known.sum(axis=1)
    return np.where(counts > 0, windows.sum(axis=1, where=known) / np.maximum(counts, 1), np.nan)


def step_response(dead_time: Floats | float, lag: Floats | float) -> Floats:
    """How much of a step has come through by each age, (..., ages). The oldest row stands for all before it."""
    elapsed = AGES + 0.5 - np.asarray(dead_time)[..., None]
    lag = np.asarray(lag)[..., None]
    lagged = -np.expm1(-np.maximum(elapsed, 0) / (lag + TINY))
    # With no lag, a dead time between two ages is shared between them.
    prompt = np.clip(elapsed + 0.5, 0, 1)
    share: Floats = np.where(lag > 0, lagged, prompt)
    share[..., -1] = 1
    return share


def imposed(dead_time: float | None, lag: float | None) -> Floats:
    """The matrix (ages, ages) that puts a window through what the engineer has set, and leaves the rest to learn."""
    if dead_time is None and lag is None:
        return np.eye(len(AGES))
    # Column k is the filter with k further steps of delay. With both times set, nothing further may be learnt.
    further = AGES.astype(float) if dead_time is None or lag is None else np.zeros(len(AGES))
    responses = step_response(further + (dead_time or 0), lag or 0)
    return np.asarray(np.diff(responses, prepend=0).T)


def describe(response: Floats, dead_time: float | None, lag: float | None) -> tuple[float, float]:
    """The dead time and lag that best match an impulse response (ages,). One that is given stays."""
    dead_times, lags, steps = _responses_to_try(dead_time, lag)
    best = np.argmax((steps @ np.cumsum(response)) ** 2 / squared_norms(steps))
    return float(dead_times[best]), float(lags[best])


@lru_cache(maxsize=1)
def _responses_to_try(dead_time: float | None, lag: float | None) -> tuple[Floats, Floats, Floats]:
    """Dead times, lags and their step responses. Most inputs have neither time given, and share these."""
    grid = np.meshgrid(_DEAD_TIMES if dead_time is None else dead_time, _LAGS if lag is None else lag)
    dead_times, lags = (axis.ravel().astype(float) for axis in grid)
    return dead_times, lags, step_response(dead_times, lags)

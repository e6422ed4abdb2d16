"""Weighted means over the rows of a window. Ages, dead times and lags are in steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softsensor.model.arrays import Stored
from softsensor.model.dataset import WINDOW_STEPS
from softsensor.numerics.types import Floats

AGES = np.arange(WINDOW_STEPS + 1)
LOG_AGES = np.log1p(AGES)[:, None]
_DEAD_TIMES = np.arange(0, WINDOW_STEPS, 0.5)
_LAGS = np.append(0, np.geomspace(0.3, WINDOW_STEPS, 28))


def bumps(centres: Floats, widths: Floats) -> Floats:
    """Bell curves in log(1 + age), so that older ones are broader: (..., bumps) → (..., ages, bumps)."""
    logs = -0.5 * ((LOG_AGES - centres[..., None, :]) / widths[..., None, :]) ** 2 - LOG_AGES
    shapes = np.exp(np.maximum(logs - logs.max(axis=-2, keepdims=True), -60))
    means: Floats = shapes / shapes.sum(axis=-2, keepdims=True)
    return means


@dataclass(frozen=True, eq=False)
class Bank:
    """Features of a window: each input through some bumps, each with a weight."""

    centres: Stored  # (inputs, bumps), or (1, bumps) if all inputs share them
    widths: Stored
    weights: Stored  # (inputs, bumps)

    @cached_property
    def filters(self) -> Floats:
        return bumps(self.centres, self.widths)

    def features(self, x: Floats) -> Floats:
        """(inputs, n, ages) → (n, inputs × bumps)."""
        features = np.empty((x.shape[1], *self.weights.shape))
        np.matmul(x, self.filters, out=features.transpose(1, 0, 2))
        features *= self.weights
        return features.reshape(x.shape[1], -1)

    def of_one(self, x: Floats) -> Floats:
        """`features` of a single window, as a vector, with less overhead."""
        return ((x @ self.filters)[:, 0] * self.weights).ravel()

    def by_age(self, slopes: Floats) -> Floats:
        """Slopes along the features (n, inputs × bumps) as slopes along the cells (inputs, n, ages)."""
        weighted = slopes.reshape(-1, *self.weights.shape) * self.weights
        cells: Floats = weighted.transpose(1, 0, 2) @ self.filters.mT
        return cells


def step_response(dead_time: Floats | float, lag: Floats | float) -> Floats:
    """How much of a step has come through by each age, (..., ages). The oldest row stands for all before it."""
    elapsed = AGES + 0.5 - np.asarray(dead_time)[..., None]
    lag = np.asarray(lag)[..., None]
    share: Floats = np.where(lag > 0, -np.expm1(-np.maximum(elapsed, 0) / (lag + 1e-9)), np.clip(elapsed + 0.5, 0, 1))
    share[..., -1] = 1
    return share


def imposed(dead_time: float | None, lag: float | None) -> Floats:
    """The matrix (ages, ages) that puts a window through what the engineer has set, and leaves the rest to learn."""
    if dead_time is None and lag is None:
        return np.eye(len(AGES))
    further = AGES * (dead_time is None or lag is None)
    return np.asarray(np.diff(step_response(further.astype(float) + (dead_time or 0), lag or 0), prepend=0).T)


def describe(response: Floats, dead_time: float | None, lag: float | None) -> tuple[float, float]:
    """The dead time and lag that best match an impulse response (ages,). One that is given stays."""
    grid = np.meshgrid(_DEAD_TIMES if dead_time is None else dead_time, _LAGS if lag is None else lag)
    dead_times, lags = (axis.ravel().astype(float) for axis in grid)
    steps = step_response(dead_times, lags)
    best = np.argmax((steps @ np.cumsum(response)) ** 2 / (steps**2).sum(axis=1))
    return float(dead_times[best]), float(lags[best])

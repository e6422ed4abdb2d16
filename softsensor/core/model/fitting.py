"""Fit a recipe to the assays."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.model.dataset import Dataset
from softsensor.core.model.recipe import Recipe
from softsensor.numerics.types import Floats


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    lower: float
    upper: float
    bias: float
    extrapolating: bool


class Fit:
    def __init__(self, recipe: Recipe, data: Dataset) -> None:
        x, y = np.nan_to_num(data.windows[:, 0]), data.values
        self._sigma, self._centre, self._scale = recipe.sigma, x.mean(0), x.std(0) + 1e-9
        self._x, self._mean = (x - self._centre) / self._scale, y.mean()
        factor = np.linalg.cholesky(self._kernel(self._x) + np.eye(len(y)) / recipe.C)
        white = np.linalg.solve(factor, y - self._mean)
        self._alpha = np.linalg.solve(factor.T, white)
        errors = white * factor.diagonal()
        self._half = float(np.quantile(np.abs(errors), 0.9))
        self.held: dict[int, str] = {}
        self.forward: Floats = np.where(np.arange(len(y)) < 5, np.nan, y - errors)
        self.gains: Floats = np.linalg.lstsq(self._x, y - self._mean)[0] / self._scale

    def _kernel(self, x: Floats) -> Floats:
        squares = (x**2).sum(1)[:, None] + (self._x**2).sum(1) - 2 * x @ self._x.T
        return np.asarray(np.exp(-squares / (2 * self._sigma**2)))

    def predict(self, window: Floats, at: float) -> Estimate:
        k = self._kernel(np.nan_to_num((window[:1] - self._centre) / self._scale))[0]
        value = float(k @ self._alpha + self._mean)
        return Estimate(value, value - self._half, value + self._half, 0.0, bool(k.max() < 0.01))


def fit(recipe: Recipe, data: Dataset) -> Fit:
    return Fit(recipe, data)

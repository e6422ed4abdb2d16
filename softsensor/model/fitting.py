"""A recipe fitted to the assays as they stand, and its estimates."""

from dataclasses import dataclass
from math import inf, log1p

import numpy as np

from softsensor.errors import UserError
from softsensor.model import blend
from softsensor.model.dataset import Dataset
from softsensor.model.limits import OVERDUE_INTERVALS
from softsensor.model.predictor import Predictor
from softsensor.model.recipe import Hyperparameters
from softsensor.model.region import Territory, bounded
from softsensor.model.rows import Rows
from softsensor.model.screening import screen
from softsensor.model.solution import Solution, System
from softsensor.numerics.types import Floats

# Assays pile up between retunes, which are what retires them.
_OVERFLOW = 1.25
# A member with less weight than this is not worth computing.
_NEGLIGIBLE = 0.005
_MOST_NOVELTY = 2.0
_WITHOUT_AN_INPUT = 1.05
# The 90% quantile of a normal error, for the part that missing tags add.
_LOST_FACTOR = 1.645


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    lower: float  # with upper, holds the assay with 90% probability
    upper: float
    bias: float  # the correction for drift: how far the level stands from its mean over the assays
    extrapolating: bool


class Fit:
    held: dict[int, str]  # the rows that were held back, and why
    forward: Floats  # (n,), each assay's estimate from those reported by its draw; NaN for the first few
    gains: Floats  # (inputs,), the settled change of the product for one unit of each input

    def __init__(self, recipe: Hyperparameters, data: Dataset) -> None:
        used = bounded(data, int(_OVERFLOW * recipe.max_assays))
        if not len(used):
            raise UserError("there is no assay with a finite value; enter or import assays")
        part = data[used] if len(used) < len(data.values) else data
        self._units = recipe.units
        rows = recipe.units.rows(part)
        leader = System.of(recipe.members[0], rows)
        rows = screen(leader, rows)
        solutions = [Solution(leader, rows), *(Solution(System.of(other, rows), rows) for other in recipe.members[1:])]
        self._predictors = [Predictor(one, with_variance=one is solutions[0]) for one in solutions]
        forwards = np.array([solution.forward for solution in solutions])
        self._blend = mix = blend.Blend(forwards, rows, static=recipe.members[0].drift is None)
        ratios = abs(rows.y - mix.forward) / np.sqrt(solutions[0].forward_variances + mix.added)
        ratios[part.reported_at <= recipe.tuned_until] *= blend.flattery(recipe.assays)
        self._factor = blend.interval_factor(ratios, mix.scored, rows.known)
        self._note_extent(recipe, part, rows)
        responses = np.array([solution.response() for solution in solutions])
        self.gains = mix.weights @ responses.sum(axis=2) * self._units.inputs.per_unit * self._units.spread

        self.forward = np.full(len(data.values), np.nan)
        forward = np.clip(self._units.centre + self._units.spread * mix.forward, *self._sane)
        self.forward[used] = np.where(rows.known >= blend.WARM_UP, forward, np.nan)
        self.held = {int(row): "it is not a finite number" for row in np.flatnonzero(~np.isfinite(data.values))}
        for row, expected in zip(used[rows.held].tolist(), forward[rows.held], strict=True):
            self.held[row] = (
                f"{data.values[row]:g} is far from what the tags and the other assays give ({expected:.4g}), "
                "and no later assay has confirmed it; correct it, or force it in if it is right"
            )

    def _note_extent(self, recipe: Hyperparameters, data: Dataset, rows: Rows) -> None:
        units, taken = recipe.units, rows.believed
        self._territory = Territory.of(recipe.region, rows.x[:, taken], data.windows[taken, :1], units.inputs.per_unit)
        low, high = float(data.values[taken].min()), float(data.values[taken].max())
        room = max(high - low, 2 * units.spread)
        # A concentration that has never been below zero is not estimated there.
        self._floor = 0.0 if low >= 0 else -inf
        self._sane = max(low - room, self._floor), high + room
        self._steps = rows.steps
        self._last_draw, self._last_taken = float(rows.times.max()), float(rows.times[taken].max())

    def predict(self, window: Floats, at: float) -> Estimate:
        """A time before the last draw counts as that of the last draw."""
        units, time = self._units, max(float(at) / self._units.interval, self._last_draw)
        x, doubt, blind = units.cells(window[None])
        weights, lost = self._blend.now(doubt, blind) if doubt[0] or blind[0] else (self._blend.weights, 0.0)
        score, drift, variance = self._blended(x, time, weights)
        novelty = 0.0 if blind[0] else self._territory.novelty(x)
        # Few assays, if any, have tested the model in a new region, with an input lost, or so long after the last.
        widening = min(max(novelty, 1), _MOST_NOVELTY)
        widening *= _WITHOUT_AN_INPUT if lost and np.isnan(window[0]).any() else 1
        widening *= 1 + log1p(max(time - self._last_taken - OVERDUE_INTERVALS, 0)) / 20
        half = widening * (self._factor**2 * variance + _LOST_FACTOR**2 * lost) ** 0.5
        low, high = self._sane
        value = min(max(units.centre + units.spread * score, low), high)
        half = min(units.spread * half, high - low)
        extrapolating = novelty > 1 or self._territory.is_wild(window)
        return Estimate(value, max(value - half, self._floor), value + half, units.spread * drift, extrapolating)

    def _blended(self, x: Floats, time: float, weights: Floats) -> tuple[float, float, float]:
        """The members' mean and its drift; and the leader's variance with their disagreement added."""
        total = mean = square = drift = variance = 0.0
        jumps, fouling = self._steps.at(time)
        for weight, predictor in zip(weights.tolist(), self._predictors, strict=True):
            if weight > _NEGLIGIBLE or predictor is self._predictors[0]:
                its_mean, its_drift, its_variance = predictor.predict(x, time - self._last_draw, jumps, fouling)
                total, mean, square = total + weight, mean + weight * its_mean, square + weight * its_mean**2
                drift, variance = drift + weight * its_drift, variance + its_variance
        return mean / total, drift / total, variance + max(square / total - (mean / total) ** 2, 0)


def fit(recipe: Hyperparameters, data: Dataset) -> Fit:
    """A pure function, so an assay that is corrected or retracted leaves no trace."""
    return Fit(recipe, data)

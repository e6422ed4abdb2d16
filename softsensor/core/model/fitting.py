"""A recipe fitted to the assays as they stand, and its estimates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softsensor.core.model import blend
from softsensor.core.model.dataset import Dataset
from softsensor.core.model.recipe import Recipe
from softsensor.core.model.region import bounded
from softsensor.core.model.screening import screen
from softsensor.core.model.signs import GAIN_POINTS
from softsensor.core.model.solution import Solution, System
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

# Assays pile up between retunes, which are what retires them.
_OVERFLOW = 1.25
# Errors at the assays that a recipe was tuned on flatter it, the more so the fewer they were.
OPTIMISM = 10.0
# A member with less weight than this is not worth computing.
_NEGLIGIBLE = 0.005
# In standard deviations beyond its range at the assays: an input that is this far out is flagged before it acts.
_WILD = 3.0


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    lower: float  # with upper, holds the assay with 90% probability
    upper: float
    bias: float  # the part of the value that corrects for drift
    extrapolating: bool


class Fit:
    held: dict[int, str]  # the rows that were held back, and why
    forward: Floats  # (n,), each assay's estimate from those reported by its draw; NaN for the first few

    def __init__(self, recipe: Recipe, data: Dataset) -> None:
        self._units, self._region = units, region = recipe.units, recipe.region
        used = bounded(data, int(_OVERFLOW * recipe.max_assays))
        if not len(used):
            raise UserError("there is no assay with a finite value; enter or import assays")
        part = data[used] if len(used) < len(data.values) else data
        rows = units.rows(part)
        leader = System.of(recipe.members[0], rows)
        rows = screen(leader, rows)
        self._solutions = [Solution(leader, rows, with_variance=True)]
        self._solutions += [Solution(System.of(member, rows), rows) for member in recipe.members[1:]]

        forwards = np.array([solution.forward for solution in self._solutions])
        mix = blend.Blend(forwards, rows)
        self._squares = mix.squares
        self._weights = blend.weights(mix.squares, np.zeros(1), np.zeros(1, dtype=bool))[:, 0]
        lost = np.where(rows.blind, mix.alone, np.minimum(rows.doubt, mix.alone))
        discord = (mix.weights * (forwards - mix.forward) ** 2).sum(axis=0)
        spreads = np.sqrt(self._solutions[0].forward_variances + discord + lost)
        flattery = 1 + OPTIMISM / recipe.assays * (part.reported_at <= recipe.tuned_until)
        self._factor = blend.interval_factor(flattery * abs(rows.y - mix.forward) / spreads, mix.scored, rows.known)

        taken = np.flatnonzero(~rows.held) if not rows.held.all() else np.arange(len(used))
        low, high = rows.y[taken].min(), rows.y[taken].max()
        room = max(high - low, 2.0)
        # A concentration that has never been below zero is not estimated there.
        self._floor = 0.0 if part.values[taken].min() >= 0 else -np.inf
        self._sane = float(low - room), float(high + room)
        self._last_draw = float(rows.times[taken].max())
        self._visited = region.points(rows.x)[:, taken]
        present = part.windows[:, 0].T
        margins = _WILD / (units.inputs.per_unit + 1e-100)
        self._usual = np.fmin.reduce(present, axis=1) - margins, np.fmax.reduce(present, axis=1) + margins
        recent = taken[-GAIN_POINTS:]
        self._recent = rows.x[:, recent].astype(np.float32), rows.y[recent]

        expected = np.maximum(units.centre + units.spread * np.clip(mix.forward, *self._sane), self._floor)
        self.forward = np.full(len(data.values), np.nan)
        self.forward[used] = np.where(rows.known >= blend.WARM_UP, expected, np.nan)
        self.held = {int(row): "it is not a finite number" for row in np.flatnonzero(~np.isfinite(data.values))}
        for row in np.flatnonzero(rows.held):
            self.held[int(used[row])] = (
                f"{part.values[row]:g} is far from the {expected[row]:.4g} that was expected, and the next assays have "
                "not confirmed it; correct it, or force it in if it is right"
            )

    def predict(self, window: Floats, at: float) -> Estimate:
        units, time = self._units, at / self._units.interval
        x, doubt, blind = units.cells(window[None])
        weights = blend.weights(self._squares, doubt, blind)[:, 0] if doubt[0] or blind[0] else self._weights
        total = value = square = drift = variance = 0.0
        for place, (weight, solution) in enumerate(zip(weights.tolist(), self._solutions, strict=True)):
            if weight > _NEGLIGIBLE or place == 0:
                its_value, its_drift, its_variance = solution.predict(x, time)
                total, value, drift = total + weight, value + weight * its_value, drift + weight * its_drift
                square, variance = square + weight * its_value**2, variance + its_variance
        value /= total
        alone = float(self._squares[-1, 0])
        variance += max(square / total - value**2, 0) + (alone if blind[0] else min(float(doubt[0]), alone))
        novelty = 0.0 if blind[0] else self._region.novelty(x, self._visited)
        # Nothing has tested the model in a new region, or this long after an assay.
        overdue = max(time - self._last_draw - 3, 0)
        variance *= min(max(novelty, 1), 4) * (1 + 0.1 * float(np.log1p(overdue)))
        wild = ((window[0] < self._usual[0]) | (window[0] > self._usual[1])).any()
        value = max(units.centre + units.spread * min(max(value, self._sane[0]), self._sane[1]), self._floor)
        half = units.spread * min(self._factor * variance**0.5, self._sane[1] - self._sane[0])
        bias = units.spread * drift / total
        return Estimate(value, max(value - half, self._floor), value + half, bias, bool(novelty > 1 or wild))

    @cached_property
    def gains(self) -> Floats:
        """(inputs,): the settled change of the product for one unit of each input, at recent operating points."""
        x, y = self._recent
        slopes = self.slopes(x.astype(float), y, np.full(len(y), self._last_draw))
        gains: Floats = slopes.sum(axis=2).mean(axis=1) * self._units.inputs.per_unit * self._units.spread
        return gains

    def slopes(self, x: Floats, y: Floats, times: Floats) -> Floats:
        """The blend's slope along each cell of the scores x."""
        slopes = [solution.slopes(x, y, times) for solution in self._solutions]
        return np.tensordot(self._weights, slopes, axes=1)


def fit(recipe: Recipe, data: Dataset) -> Fit:
    """A pure function, so an assay that is corrected or retracted leaves no trace."""
    return Fit(recipe, data)

"""The kinds of member, and the priors of their hyperparameters.

Each hyperparameter is a function of a few numbers whose prior is the standard normal, so all zeros is a fair guess.
"""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.model.dataset import WINDOW_STEPS
from softsensor.model.filters import AGES, LOG_AGES, Bank, bumps
from softsensor.numerics.types import Floats, Ints

_LEVEL_SPREAD = 2.0
_SHARED_CENTRE_SPREAD = 1.0
_CENTRE_SPREAD = 0.7
_WIDTH_SPREAD = 0.5


@dataclass(frozen=True, eq=False)
class BankPrior:
    """The log variance of a feature is a level, plus a term for its input, plus a term for its bump."""

    centres: Floats  # (bumps,)
    widths: Floats
    level: float
    input_spread: float = 1.5
    movable: bool = False  # one bump, whose centre and width each input learns

    def size(self, inputs: int) -> int:
        return 1 + inputs + len(self.centres) + self.movable * (2 + 2 * inputs)

    def bank(self, numbers: Floats, used: Floats) -> Bank:
        """`used` (inputs,) is 0 for an input that is left out, otherwise 1."""
        level, of_inputs, of_bumps, moves = np.split(numbers, np.cumsum([1, len(used), len(self.centres)]))
        # Older bumps start smaller.
        shares = (1 + AGES @ bumps(self.centres, self.widths)) ** -0.5
        logs = self.level + _LEVEL_SPREAD * level + self.input_spread * of_inputs[:, None] + 1.5 * of_bumps
        weights = used[:, None] * np.sqrt(np.exp(logs) * shares / (shares.sum() * len(used)))
        if not self.movable:
            return Bank(self.centres[None], self.widths[None], weights)
        centres, widths = moves.reshape(2, -1, 1)
        return Bank(
            self.centres + _SHARED_CENTRE_SPREAD * centres[0] + _CENTRE_SPREAD * centres[1:],
            self.widths * np.exp(_WIDTH_SPREAD * (widths[0] + widths[1:])),
            weights,
        )

    def gradient(self, bank: Bank, x: Floats, features: Floats, slopes: Floats) -> Floats:
        """From the slopes along the bank's features of x to those along its numbers."""
        logs = (slopes * features).sum(axis=0).reshape(bank.weights.shape) / 2
        parts = [[_LEVEL_SPREAD * logs.sum()], self.input_spread * logs.sum(axis=1), 1.5 * logs.sum(axis=0)]
        if self.movable:
            filters = bank.filters[:, :, 0]
            by_age = np.einsum("ni,ina->ia", slopes, x) * bank.weights
            by_log = filters * (by_age - (by_age * filters).sum(axis=1, keepdims=True))
            offsets = (LOG_AGES.T - bank.centres) / bank.widths
            centres = (by_log * offsets / bank.widths).sum(axis=1)
            widths = _WIDTH_SPREAD * (by_log * offsets**2).sum(axis=1)
            parts += [[_SHARED_CENTRE_SPREAD * centres.sum()], _CENTRE_SPREAD * centres, [widths.sum()], widths]
        return np.concatenate(parts)

    def start(self, x: Floats, y: Floats) -> Floats:
        """A gradient cannot find a distant dead time, so movable bumps start where stepwise regression puts them."""
        if not self.movable:
            return np.zeros(self.size(len(x)))
        centres, widths = (axis.ravel() for axis in np.meshgrid(np.linspace(-1.8, 3.6, 14), [-2, 0, 1.2]))
        shapes = bumps(self.centres + _CENTRE_SPREAD * centres, self.widths * np.exp(_WIDTH_SPREAD * widths))
        picks = _stepwise(x @ shapes, y, 6 + (centres**2 + widths**2) / 2)
        chosen = picks >= 0
        moves = [[0], centres[picks] * chosen, [0], widths[picks] * chosen]
        return np.concatenate([[0], np.where(chosen, 0.5, -0.3), [0], *moves])


def _stepwise(candidates: Floats, y: Floats, costs: Floats) -> Ints:
    """For each input, the best of its candidates (inputs, n, options), or -1 if none is worth its cost."""
    # Partial differences take out most of the drift.
    candidates, y = candidates[:, 1:] - candidates[:, :-1] / 2, y[1:] - y[:-1] / 2
    candidates, y = candidates - candidates.mean(axis=1, keepdims=True), y - y.mean()
    sizes = (candidates**2).sum(axis=1) + 1e-9
    picks, effects = np.full(len(candidates), -1), np.zeros(candidates.shape[:2])
    for _ in range(3 * min(len(picks), 8)):
        left = y - effects.sum(axis=0)
        without = left + effects
        squares = (without**2).sum(axis=1, keepdims=True) - (without[:, None] @ candidates)[:, 0] ** 2 / sizes
        changes = len(y) * np.log(np.maximum(squares, 1e-9) / (left @ left + 1e-9))
        changes += costs - np.where(picks < 0, 0, costs[picks])[:, None]
        if changes.min() > -0.1:
            break
        tag, picks[tag] = np.unravel_index(changes.argmin(), changes.shape)
        tags = np.flatnonzero(picks >= 0)
        chosen = candidates[tags, :, picks[tags]]
        effects[tags] = np.linalg.solve(chosen @ chosen.T + 0.1 * np.eye(len(tags)), chosen @ y)[:, None] * chosen
    return picks


def _tiled(count: int, level: float, broad: bool = False, input_spread: float = 1.5) -> BankPrior:
    """Bumps side by side over the whole window, and if wanted three broad ones for smooth responses."""
    centres = np.log(np.geomspace(2, WINDOW_STEPS - 3, count) - 1)
    widths = np.append(0.2, 0.55 * np.gradient(centres)[1:])
    if broad:
        centres, widths = np.append(centres, [0.7, 1.6, 2.6]), np.append(widths, [0.8] * 3)
    return BankPrior(centres.round(3), widths.round(3), level, input_spread)


@dataclass(frozen=True)
class Structure:
    name: str
    radial: BankPrior | None = None
    linear: BankPrior | None = None
    fade_time: float = 150.0
    evaluations: int = 22  # of the evidence; further ones mostly fit the noise


PRESENT = BankPrior(np.zeros(1), np.full(1, 0.01), level=-2, input_spread=0.5)
_MOVABLE = BankPrior(np.ones(1), np.full(1, 0.5), level=-1.5, movable=True)
STRUCTURES = (
    Structure("linear", PRESENT, _tiled(12, level=-1, broad=True), fade_time=50),
    Structure("delayed", _MOVABLE, _tiled(12, level=-3, broad=True), evaluations=50),
    Structure("nonlinear", _tiled(6, level=-1.5)),
    Structure("even", _tiled(4, level=-1, input_spread=0.4), _tiled(8, level=-2, input_spread=0.4)),
)
SCOUT = replace(STRUCTURES[0], evaluations=12)
ASSAYS_ALONE = Structure("assays alone")

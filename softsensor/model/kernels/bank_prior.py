"""The prior of a filter bank, for the terms that read the inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softsensor.model.features.bank import Bank
from softsensor.model.features.lags import AGES, LOG_AGES, bumps
from softsensor.model.features.points import Points
from softsensor.numerics.types import Bools, Floats

# Standard deviations of a feature's log variance. They are wide, so that what does not help is weighted out.
_LEVEL_SPREAD = 2.0
_BUMP_SPREAD = 1.5
FREE_INPUT_SPREAD = 1.5
# Standard deviations of a movable bump's centre and log width. A plant's inputs tend to have like dead times, so
# there is a move that all inputs share, and one for each.
_SHARED_CENTRE_SPREAD = 1.0
_CENTRE_SPREAD = 0.7
_WIDTH_SPREAD = 0.5

# An input that was chosen starts with more weight than the others.
_CHOSEN_START = 0.5
_OTHERS_START = -0.3


@dataclass(frozen=True, eq=False)
class BankPrior:
    """The log variance of a feature is a level, plus a part for its input, plus a part for its bump.

    The numbers are those of the level, the inputs and the bumps. A movable bump adds those of its centre and then of
    its width, each as one that is shared and one for each input.
    """

    centres: Floats  # (bumps,)
    widths: Floats
    level: float
    input_spread: float = FREE_INPUT_SPREAD
    # Makes the one bump movable: each input learns its centre and width. Those that a search chose start from these.
    first_bumps: Mapping[int, tuple[float, float]] | None = None
    first_sigma: float = 1.0  # the width of a radial term over the chosen inputs, by the same search

    @property
    def movable(self) -> bool:
        return self.first_bumps is not None

    def bank(self, numbers: Floats, used: Bools) -> Bank:
        inputs = len(used)
        level = numbers[0]
        of_inputs = numbers[1 : 1 + inputs]
        of_bumps = numbers[1 + inputs :][: len(self.centres)]
        moves = numbers[1 + inputs + len(self.centres) :]
        logs = self.level + _LEVEL_SPREAD * level + self.input_spread * of_inputs[:, None] + _BUMP_SPREAD * of_bumps
        weights = np.where(used[:, None], np.sqrt(np.exp(logs) * self._shares / inputs), 0.0)
        if not self.movable:
            return Bank(self.centres[None], self.widths[None], weights)
        centres, widths = moves.reshape(2, -1, 1)
        return Bank(
            self.centres + _SHARED_CENTRE_SPREAD * centres[0] + _CENTRE_SPREAD * centres[1:],
            self.widths * np.exp(_WIDTH_SPREAD * (widths[0] + widths[1:])),
            weights,
        )

    def features(self, bank: Bank, assays: Points) -> Floats:
        """Those of one of its banks. Where only the weights change, the means under the bumps are found once."""
        if self.movable:
            return bank.features(assays.x)
        return assays.features(self._unweighted) * bank.weights.ravel()

    def gradient(self, bank: Bank, x: Floats, features: Floats, slopes: Floats) -> Floats:
        """From slopes along the features (n, features) of the scores x (inputs, n, ages) to those along the numbers."""
        by_logs = np.einsum("nf,nf->f", slopes, features).reshape(bank.weights.shape) / 2
        by_level = _LEVEL_SPREAD * by_logs.sum()
        by_inputs = self.input_spread * by_logs.sum(axis=1)
        by_bumps = _BUMP_SPREAD * by_logs.sum(axis=0)
        by_moves = _gradient_of_moves(bank, x, slopes) if self.movable else np.zeros(0)
        return np.concatenate([[by_level], by_inputs, by_bumps, by_moves])

    def start(self, inputs: int) -> Floats:
        if self.first_bumps is None:
            return np.zeros(1 + inputs + len(self.centres))
        of_inputs = np.full(inputs, _OTHERS_START)
        of_centres = np.zeros(inputs)
        of_widths = np.zeros(inputs)
        for chosen, (centre, width) in self.first_bumps.items():
            of_inputs[chosen] = _CHOSEN_START
            of_centres[chosen] = (centre - self.centres[0]) / _CENTRE_SPREAD
            of_widths[chosen] = np.log(width / self.widths[0]) / _WIDTH_SPREAD
        # A weight of 1/σ on each chosen input gives the search's kernel.
        log_variance = np.log(inputs / self.first_sigma**2) - self.input_spread * _CHOSEN_START
        level = (log_variance - self.level) / _LEVEL_SPREAD
        return np.concatenate([[level], of_inputs, [0], [0], of_centres, [0], of_widths])

    @cached_property
    def _unweighted(self) -> Bank:
        return Bank(self.centres[None], self.widths[None], np.ones((1, len(self.centres))))

    @cached_property
    def _shares(self) -> Floats:
        """Each bump's share of the variance before anything is learnt. Older bumps start smaller."""
        sizes = 1 / np.sqrt(1 + AGES @ bumps(self.centres, self.widths))
        return np.asarray(sizes / sizes.sum())


def _gradient_of_moves(bank: Bank, x: Floats, slopes: Floats) -> Floats:
    filters = bank.filters[:, :, 0]
    by_age = np.einsum("ni,ina->ia", slopes, x) * bank.weights
    # A filter is normalised to a sum of 1, so raising it at one age lowers it at the others.
    by_log_height = filters * (by_age - (by_age * filters).sum(axis=1, keepdims=True))
    offsets = (LOG_AGES - bank.centres) / bank.widths
    by_centres = (by_log_height * offsets / bank.widths).sum(axis=1)
    by_widths = _WIDTH_SPREAD * (by_log_height * offsets**2).sum(axis=1)
    by_shared_centre = _SHARED_CENTRE_SPREAD * by_centres.sum()
    return np.concatenate([[by_shared_centre], _CENTRE_SPREAD * by_centres, [by_widths.sum()], by_widths])

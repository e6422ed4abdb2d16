"""A wrong draw time matters only while the product moves, so assays drawn in a move may have to count for less."""

from dataclasses import dataclass

import numpy as np

from softsensor.model.arrays import Stored
from softsensor.model.filters import AGES
from softsensor.numerics.types import Floats


@dataclass(frozen=True, eq=False)
class Timing:
    response: Stored  # (inputs, ages): the product's mean slope along each cell of a window
    reach: int  # the most by which a draw time is wrong, in steps

    def noise(self, x: Floats) -> Floats:
        """The mean square change of the product over such errors: (inputs, n, ages) → (n,)."""
        ages = np.arange(len(AGES))
        shifted = np.clip(ages[:, None] + np.arange(-self.reach, self.reach + 1), 0, ages[-1])
        # What each cell adds at each shift. Beyond the window's ends, the inputs are taken to stand still.
        weights = np.einsum("ia,asb->ibs", self.response, np.eye(len(ages))[shifted]) - self.response[:, :, None]
        return np.asarray(((x @ weights).sum(axis=0) ** 2).mean(axis=1))

"""A wrong draw time matters only while the product moves, so assays drawn in a move may have to count for less."""

from dataclasses import dataclass

import numpy as np

from softsensor.model.features.lags import AGES
from softsensor.numerics.types import Floats


@dataclass(frozen=True, eq=False)
class DrawTimeError:
    response: Floats  # (inputs, ages): the product's mean slope along each cell of a window
    reach: int  # the most by which a draw time is wrong, in steps

    def variance(self, x: Floats) -> Floats:
        """The mean square change of the product over such errors: (inputs, n, ages) → (n,)."""
        shifts = np.arange(-self.reach, self.reach + 1)
        # Beyond the window's ends, the inputs are taken to stand still.
        shifted_ages = np.clip(AGES[:, None] + shifts, 0, AGES[-1])
        shifted_responses = np.einsum("ia,asb->ibs", self.response, np.eye(len(AGES))[shifted_ages])
        changes = (x @ (shifted_responses - self.response[:, :, None])).sum(axis=0)
        return np.asarray((changes**2).mean(axis=1))

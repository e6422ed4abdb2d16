"""The solver of the least-squares support vector machine: [[0, 1ᵀ], [1, K + I/C]] [b; α] = [0; y]."""

from functools import cached_property

import numpy as np

from softsensor.numerics.cholesky import Cholesky, with_diagonal
from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Floats, Ints


class Solution:
    """One Cholesky factorisation LLᵀ = K + I/C, and everything that follows from it.

    `bias` is b and `weights` is α. The other results are computed when they are first asked for.
    """

    def __init__(self, cholesky: Cholesky, y: Floats, centre: float = 0.0) -> None:
        """The targets y (n,) are solved for as offsets from `centre`."""
        self.cholesky = cholesky
        self._y = y
        self._centre = centre
        # L⁻¹y: each row's surprise after the rows before it, in standard deviations, were the bias at the centre.
        self.innovations = cholesky.whiten(y - centre)
        self._white_ones = cholesky.whiten(np.ones(len(y)))

    @classmethod
    def of(cls, kernel: Floats, y: Floats, c: float) -> "Solution":
        # The mean comes off first, because rounding error grows with C times the size of y.
        return cls(Cholesky.of(with_diagonal(kernel, 1 / c)), y, float(y.mean()))

    @property
    def bias(self) -> float:
        return self._centre + float(self._offsets[-1])

    @cached_property
    def residuals(self) -> Floats:
        """(n,): the innovations once the bias is taken off."""
        residuals: Floats = self.innovations - self._offsets[-1] * self._white_ones
        return residuals

    @cached_property
    def weights(self) -> Floats:
        return self.cholesky.unwhiten(self.residuals)

    @cached_property
    def left_out(self) -> Floats:
        """(n,): each row's residual under the model fitted without it, which is αᵢ over the inverse's diagonal."""
        of_ones = self.cholesky.unwhiten(self._white_ones)
        inverse_diagonal = self.cholesky.inverse_diagonal - of_ones**2 / of_ones.sum()
        left_out: Floats = self.weights / inverse_diagonal
        return left_out

    @property
    def error(self) -> float:
        """The leave-one-out RMSE."""
        return float(np.sqrt(np.mean(self.left_out**2)))

    @property
    def negative_log_likelihood(self) -> float:
        """Of y, less a constant, if K + I/C is its covariance about the centre."""
        return float(self.innovations @ self.innovations / 2 + np.log(self.cholesky.lower.diagonal()).sum())

    def forward(self, known: Ints) -> tuple[Floats, Floats]:
        """Predicts each row i from the first known[i] ≤ i rows: the means (n,), and the variances that are left.

        A row of the factor makes up its target from the innovations. What was not known lies in a narrow band at the
        diagonal, so the prediction is the target less that band's part, and nothing is solved again.
        """
        rows = np.arange(len(known))
        columns = rows[:, None] - np.arange((rows - known).max() + 1)
        band = np.where(columns >= known[:, None], self.cholesky.lower[rows[:, None], columns], 0)
        surprises = self.innovations[columns] - self._offsets[known, None] * self._white_ones[columns]
        return self._y - np.vecdot(band, surprises), squared_norms(band)

    @cached_property
    def _offsets(self) -> Floats:
        """(n + 1,): the bias less the centre, as estimated from the first 0 to n rows."""
        ones = self._white_ones
        return np.append(0, np.cumsum(self.innovations * ones) / np.cumsum(ones * ones))

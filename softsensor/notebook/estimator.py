"""The model of `softsensor.tune` as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from softsensor.numerics.tuning import Interval, TunedModel, tune
from softsensor.numerics.types import Floats, TunerName

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("LSSVMRegressor needs scikit-learn 1.6 or later; run `pip install scikit-learn`") from error


class LSSVMRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """An RBF LSSVM that tunes its own C and widths when it is fitted. It standardises its inputs itself.

    `tuner` is "gep", "pso", "ga", "annealing" or "grid". After `fit`, `model_` is what `softsensor.tune` returns, and
    `C_` and `sigma_` are what it found. `one_width` is as in `tune`.
    A column that is constant, as one may be in a fold, is left out.
    """

    def __init__(
        self, tuner: TunerName = "gep", random_state: int | np.random.RandomState | None = 0, one_width: bool = False
    ) -> None:
        self.tuner = tuner
        self.random_state = random_state
        self.one_width = one_width

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        self.varying_ = np.ptp(rows, axis=0) > 0
        self.model_: TunedModel = tune(
            rows[:, self.varying_], target, self._seed(), self.tuner, one_width=self.one_width
        )
        self.C_ = self.model_.C
        self.sigma_ = self.model_.sigma
        return self

    def predict(self, X: ArrayLike) -> Floats:
        rows = self._rows(X)
        return self.model_.predict(rows)

    def predict_interval(self, X: ArrayLike) -> Interval:
        """Values with their 90% intervals."""
        rows = self._rows(X)
        return self.model_.predict_interval(rows)

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        rows: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return rows[:, self.varying_]

    def _seed(self) -> int:
        """A whole number is the seed itself, so that the model is the one that `tune` gives for it."""
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

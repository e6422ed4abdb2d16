"""Turns windows in plant units, with their gaps and spikes, into standard scores with none."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softsensor.model.arrays import Stored, rounded
from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.filters import AGES, imposed
from softsensor.model.limits import ABSURD
from softsensor.numerics.types import Floats, Ints

# In standard deviations. Beyond this a score grows only as a logarithm, and may be a spike.
_FAR = 4.0
_SPIKE_JUMP = 5.0
# With more inputs missing in a row than this, each is filled from its own history alone.
_MOST_FILLED_TOGETHER = 8


@dataclass(frozen=True, eq=False)
class InputScale:
    centres: Stored  # (inputs,)
    per_unit: Stored  # (inputs,), standard scores for one plant unit; 0 for an input that was never seen
    precision: Stored  # (inputs, inputs), the inverse of their correlations
    memory: Stored  # (inputs, ages), each input's correlation with its past
    robust: bool
    dead_times: tuple[float | None, ...]  # as set by the engineer, in steps
    lags: tuple[float | None, ...]

    @classmethod
    def learn(cls, data: Dataset, options: TrainingOptions) -> "InputScale":
        robust = options.kernel != "rbf"
        cells = np.where(abs(data.windows) < ABSURD, data.windows, np.nan).transpose(2, 0, 1)
        centres, per_unit = np.array([_standard(tag if robust else tag[:, 0], robust) for tag in cells]).T
        x = np.clip((cells - centres[:, None, None]) * per_unit[:, None, None], -_FAR, _FAR)
        changes = (x - x[..., :1]) ** 2
        pairs = np.isfinite(changes).sum(axis=1)
        memory = np.clip(1 - np.nansum(changes, axis=1) / (2 * np.maximum(pairs, 1)), 0, 0.999) * (pairs > 0)
        memory = np.minimum.accumulate(memory, axis=1)
        flat = np.nan_to_num(x).reshape(len(x), -1)
        flat /= np.linalg.norm(flat, axis=1, keepdims=True) + 1e-9
        # Few assays cannot show how many inputs move together.
        correlations = flat @ flat.T * (1 - 0.2 * len(x) / (len(x) + len(data.values)))
        np.fill_diagonal(correlations, 1)
        dead_times, lags = (
            tuple(None if seconds is None else seconds / data.step for seconds in times)
            for times in (options.dead_times, options.lags)
        )
        return cls(centres, per_unit, rounded(np.linalg.inv(correlations)), rounded(memory), robust, dead_times, lags)

    @cached_property
    def _per_unit(self) -> Floats:
        """Never quite 0, which would not multiply an infinite cell."""
        return self.per_unit + 1e-100

    @cached_property
    def overrides(self) -> Floats | None:
        """(inputs, ages, ages), or None if all dynamics are learnt."""
        if all(steps is None for steps in self.dead_times + self.lags):
            return None
        return np.array(list(map(imposed, self.dead_times, self.lags)))

    def scores(self, windows: Floats) -> tuple[Floats, Floats | None]:
        """(n, ages, inputs) → scores (inputs, n, ages), and the variance of those that were filled in, if any."""
        x = np.ascontiguousarray(((windows - self.centres) * self._per_unit).transpose(2, 0, 1))
        variances = None
        if not abs(x).max() <= _FAR:
            x[abs(x) > ABSURD] = np.nan
            if self.robust:
                _tame(x)
            if len(missing := np.flatnonzero(np.isnan(x))):
                variances = self._fill(x, missing)
        if self.overrides is None:
            return x, variances
        return x @ self.overrides, None if variances is None else variances @ self.overrides

    def _fill(self, x: Floats, missing: Ints) -> Floats:
        """Gives each missing cell its mean given the input's nearest good cells and the other inputs of its row.

        `missing` holds places in x.flat, rising. The variances that are left are returned in the shape of x.
        """
        certainty, pull = self._from_neighbours(x, missing)
        variances = 1 / (1 + certainty)
        values = pull * variances
        x.put(missing, 0)
        tags, rows = np.divmod(missing, x[0].size)
        from_others = (self.precision @ x.reshape(len(x), -1)).take(missing)
        by_row = rows.argsort(kind="stable")
        counts = np.bincount(rows)[rows[by_row]]
        for count in range(1, min(_MOST_FILLED_TOGETHER, len(x) - 1, counts.max()) + 1):
            cells = by_row[counts == count].reshape(-1, count)
            joint = self.precision[tags[cells][:, :, None], tags[cells][:, None]]
            covariance = np.linalg.inv(joint + certainty[cells][:, None] * np.eye(count))
            values[cells] = np.einsum("nij,nj->ni", covariance, pull[cells] - from_others[cells])
            variances[cells] = np.einsum("nii->ni", covariance)
        x.put(missing, values)
        return np.bincount(missing, variances, x.size).reshape(x.shape).astype(float, copy=False)

    def _from_neighbours(self, x: Floats, missing: Ints) -> tuple[Floats, Floats]:
        """The precision that the good cells on either side of a gap lend to it, and its product with their mean."""
        opens = np.append(True, np.diff(missing) > 1)
        gap = opens.cumsum() - 1
        sides = np.array([missing[opens][gap] - 1, missing[np.append(opens[1:], True)][gap] + 1])
        in_window = sides // len(AGES) == missing // len(AGES)
        likeness = self.memory[missing // x[0].size, abs(sides - missing) * in_window] * in_window
        lent = likeness / (1 - likeness**2)
        return (lent * likeness).sum(axis=0), (lent * np.where(in_window, x.take(sides, mode="clip"), 0)).sum(axis=0)


def _standard(cells: Floats, robust: bool) -> tuple[float, float]:
    """An input's centre, and the inverse of its spread."""
    seen = cells[~np.isnan(cells)]
    if not len(seen):
        return 0.0, 0.0
    low, high = np.quantile(seen, [0.02, 0.98])
    if robust and high > low:
        seen = np.clip(seen, low - (high - low) / 4, high + (high - low) / 4)
    centre, spread = float(seen.mean()), float(seen.std())
    # An input that has never moved is given a spread by its size, so that its first move is noticed.
    return centre, 1 / (spread if spread > 1e-9 * abs(centre) else abs(centre) / 20 or 1)


def _tame(x: Floats) -> None:
    """Blanks spikes and draws in far scores, in place."""
    tag, window, age = far = np.unravel_index(np.flatnonzero(abs(x) > _FAR), x.shape)
    values = x[far]
    # A spike between two steps shows in both, so the cells to compare with are two away.
    sides = (x[tag, window, np.where(np.isin(age + away, AGES), age + away, age - away)] for away in (-2, 2))
    is_spike = abs(values) - np.nan_to_num(np.fmax(*map(abs, sides))) > _SPIKE_JUMP
    x[far] = np.where(is_spike, np.nan, np.sign(values) * (_FAR + np.log1p(abs(values) - _FAR)))

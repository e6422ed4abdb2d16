"""Turns windows in plant units, with their gaps and spikes, into standard scores with none."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.features.gaps import GapFiller
from softsensor.model.features.lags import AGES, imposed
from softsensor.model.limits import ABSURD
from softsensor.numerics.scaling import NO_FENCES, Fences, Scaling
from softsensor.numerics.types import Floats

# A few spikes must not swell an input's spread, while a rare operating region must count in it.
_FENCES = Fences(tail=0.02, widths=0.25)
# An input that has never moved is given a spread of this share of its size, so that its first move is noticed.
_STILL_SPREAD = 0.05
# In standard deviations. Beyond this a score grows only as a logarithm, and may be a spike.
_FAR = 4.0
# The logarithm bends over this many, so that a skewed input's real peaks keep most of their effect.
_BEND = 3.0
# A spike stands this much further out than the cells that it is compared with. It may fall on the border between two
# steps and show in both, so those cells are two ages away.
_SPIKE_JUMP = 5.0
_SPIKE_REACH = 2


@dataclass(frozen=True, eq=False)
class InputScale:
    centres: Floats  # (inputs,)
    per_unit: Floats  # (inputs,), standard scores for one plant unit; 0 for an input that was never seen
    gap_filler: GapFiller
    robust: bool  # whether spikes are blanked and far scores drawn in
    dead_times: tuple[float | None, ...]  # as set by the engineer, in steps
    lags: tuple[float | None, ...]

    @classmethod
    def learn(cls, data: Dataset, options: TrainingOptions) -> "InputScale":
        robust = options.kernel != "rbf"
        cells = without_absurd(data.windows).transpose(2, 0, 1)
        if robust:
            scales = [_centre_and_per_unit(of_input.ravel(), _FENCES) for of_input in cells]
        else:
            # The paper's model standardises the present values plainly.
            scales = [_centre_and_per_unit(of_input[:, 0], NO_FENCES) for of_input in cells]
        centres, per_unit = np.array(scales).T
        x = np.clip((cells - centres[:, None, None]) * per_unit[:, None, None], -_FAR, _FAR)
        dead_times = _in_steps(options.dead_times, data.step)
        lags = _in_steps(options.lags, data.step)
        return cls(centres, per_unit, GapFiller.learn(x), robust, dead_times, lags)

    @cached_property
    def overrides(self) -> Floats | None:
        """The filters (inputs, ages, ages) that the engineer has imposed, or None if all dynamics are learnt."""
        if all(steps is None for steps in self.dead_times + self.lags):
            return None
        return np.array(list(map(imposed, self.dead_times, self.lags)))

    def scores(self, windows: Floats) -> tuple[Floats, Floats | None]:
        """(n, ages, inputs) → scores (inputs, n, ages), and in the same shape their variances if any was filled in."""
        unordered = (without_absurd(windows) - self.centres) * self.per_unit
        x = np.ascontiguousarray(unordered.transpose(2, 0, 1))
        variances = None
        # This is false if any score is NaN.
        all_ordinary = abs(x).max() <= _FAR
        if not all_ordinary:
            if self.robust:
                _tame(x)
            variances = self.gap_filler.fill(x)
        if self.overrides is None:
            return x, variances
        return x @ self.overrides, None if variances is None else variances @ self.overrides


def without_absurd(windows: Floats) -> Floats:
    """A copy in which infinite and absurd readings are missing."""
    return np.where(abs(windows) < ABSURD, windows, np.nan)


def _in_steps(times: tuple[float | None, ...], step: float) -> tuple[float | None, ...]:
    return tuple(None if seconds is None else seconds / step for seconds in times)


def _centre_and_per_unit(readings: Floats, fences: Fences) -> tuple[float, float]:
    """One input's centre, and the inverse of its spread."""
    seen = readings[~np.isnan(readings)]
    if not len(seen):
        return 0.0, 0.0
    scaling = Scaling.of(seen, fences)
    centre = float(scaling.centre)
    if scaling.varies:
        return centre, 1 / float(scaling.spread)
    return centre, 1 / (_STILL_SPREAD * abs(centre) or 1)


def _tame(x: Floats) -> None:
    """Blanks spikes and draws in far scores, in place."""
    far = np.unravel_index(np.flatnonzero(abs(x) > _FAR), x.shape)
    inputs, windows, ages = far
    # At either end of a window, the one side that exists stands for both.
    newer = np.where(ages >= _SPIKE_REACH, ages - _SPIKE_REACH, ages + _SPIKE_REACH)
    older = np.where(ages + _SPIKE_REACH < len(AGES), ages + _SPIKE_REACH, ages - _SPIKE_REACH)
    beside = np.fmax(abs(x[inputs, windows, newer]), abs(x[inputs, windows, older]))
    values = x[far]
    is_spike = abs(values) - np.nan_to_num(beside) > _SPIKE_JUMP
    drawn_in = np.sign(values) * (_FAR + _BEND * np.log1p((abs(values) - _FAR) / _BEND))
    x[far] = np.where(is_spike, np.nan, drawn_in)

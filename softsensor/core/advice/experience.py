"""What the assays can tell about moving an input: how far it has gone, and how far it has gone on its own."""

from typing import NamedTuple

import numpy as np

from softsensor.errors import DeclinedError
from softsensor.model import Dataset
from softsensor.model.features.lags import known_mean
from softsensor.numerics.types import Bools, Floats

# A range is trusted for this share of its width beyond either end.
_MARGIN = 0.05
# An input that is not moved may be this far out, as a share of its range, before the whole answer is a guess.
_MARGIN_OF_OTHERS = 0.5
# An input is tied to the others when less than this share of its spread is its own.
_LEAST_OWN_SHARE = 0.1
# The spread of an input's own moves is taken between these percentiles, so that one odd window does not count as one.
_USUAL = (2, 98)
# Ridge penalties for each assay. Leave-one-out errors choose among them, as there may be more inputs than assays.
_PENALTIES = np.logspace(-6, 2, 9)


class _Tie(NamedTuple):
    """How one input has followed the others, in plant units."""

    slopes: Floats  # (inputs,), 0 for itself
    own_reach: float  # how far it has moved apart from them
    is_tight: bool


class Experience:
    """Each assay counts with the mean of each input over its window, so that an instrument's noise is not a move."""

    def __init__(self, inputs: tuple[str, ...], data: Dataset, calculated: set[str]) -> None:
        self._inputs = inputs
        self._is_calculated = np.array([name in calculated for name in inputs])
        means = known_mean(data.windows)
        self.usual = np.ma.masked_invalid(means).mean(axis=0).filled(np.nan)  # (inputs,)
        self._lowest = np.fmin.reduce(means)
        self._highest = np.fmax.reduce(means)
        self._has_value = np.isfinite(means)
        self._deviations = np.nan_to_num(means - self.usual)

    def known_range(self, place: int, margin: float = _MARGIN) -> tuple[float, float]:
        low, high = float(self._lowest[place]), float(self._highest[place])
        room = margin * (high - low)
        return low - room, high + room

    def check_operating_point(self, levels: Floats, places: list[int]) -> None:
        """Raises DeclinedError if one of the inputs at these places is now far outside its range."""
        for place in places:
            low, high = self.known_range(place, _MARGIN_OF_OTHERS)
            if low < high and (levels[place] < low or levels[place] > high):
                raise DeclinedError(
                    f"{self._inputs[place]} is now {levels[place]:.4g}, far outside {self.describe_range(place)}; "
                    "draw a sample here, so that the model learns this operating point"
                )

    def covers(self, moved: Floats, places: list[int]) -> Bools:
        """For levels (..., inputs), whether all those at these places are within their known ranges."""
        low, high = np.array([self.known_range(place) for place in places]).reshape(-1, 2).T
        return np.asarray(((low <= moved[..., places]) & (moved[..., places] <= high)).all(axis=-1))

    def check_range(self, moved: Floats, places: list[int]) -> None:
        for place in places:
            if not self.covers(moved, [place]):
                raise DeclinedError(
                    f"{self._inputs[place]} = {moved[place]:.4g} is outside {self.describe_range(place)}; "
                    "ask about a smaller move, or make it in steps and draw a sample at each"
                )

    def check_own_moves(self, levels: Floats, moved: Floats, places: list[int]) -> None:
        """Raises DeclinedError unless the inputs at these places have moved so far apart from the others."""
        changes = np.nan_to_num(moved - levels)
        for place in places:
            tie = self._tie(place)
            own_change = abs(changes[place] - tie.slopes @ changes)
            breaks_the_tie = tie.is_tight and own_change > abs(changes[place]) / 2
            if breaks_the_tie or own_change > tie.own_reach:
                raise self._never_alone(place, tie)

    def settings_of(self, place: int, level: float) -> tuple[float, float]:
        """The lowest and highest setting that the checks allow for one input alone, which is now at `level`."""
        tie = self._tie(place)
        if tie.is_tight:
            raise self._never_alone(place, tie)
        low, high = self.known_range(place)
        low, high = max(low, level - tie.own_reach), min(high, level + tie.own_reach)
        if not low < high:
            raise DeclinedError(
                f"{self._inputs[place]} is now {level:.4g}, far outside {self.describe_range(place)}; draw a sample"
            )
        return low, high

    def describe_range(self, place: int) -> str:
        return f"the range that the assays cover, {self._lowest[place]:.4g} to {self._highest[place]:.4g}"

    def _never_alone(self, place: int, tie: _Tie) -> DeclinedError:
        name = self._inputs[place]
        cause = f"the data never moved {name} on its own"
        if not tie.is_tight:
            cause += f" by more than {tie.own_reach:.3g}"
        pulls = abs(tie.slopes) * self._deviations.std(axis=0)
        if pulls.any():
            cause += f": it went with {self._inputs[pulls.argmax()]}"
        return DeclinedError(f"{cause}, so its own effect is not known; step {name} alone, and draw samples")

    def _tie(self, place: int) -> _Tie:
        deviations = self._deviations[self._has_value[:, place]]
        own = deviations[:, place]
        if not own.any():
            return _Tie(np.zeros(len(self._inputs)), 0.0, is_tight=True)
        spreads = deviations.std(axis=0)
        # An input is not its own cause, and a calculated one follows its sources by its very making.
        spreads[place] = 0
        spreads[self._is_calculated] = 0
        per_unit = np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0)
        slopes, left_out = _ridge(deviations * per_unit, own)
        low, high = np.percentile(left_out, _USUAL)
        usual_low, usual_high = np.percentile(own, _USUAL)
        return _Tie(slopes * per_unit, high - low, high - low <= _LEAST_OWN_SHARE * (usual_high - usual_low))


def _ridge(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The slopes and the leave-one-out errors, at the penalty that makes those least."""
    u, s, vt = np.linalg.svd(x, full_matrices=False)
    penalties = len(y) * _PENALTIES
    shrink = s[:, None] ** 2 / (s[:, None] ** 2 + penalties)
    left_out = (y[:, None] - u @ (shrink * (y @ u)[:, None])) / (1 - u**2 @ shrink)
    best = (left_out**2).sum(axis=0).argmin()
    return vt.T @ (s / (s**2 + penalties[best]) * (y @ u)), left_out[:, best]

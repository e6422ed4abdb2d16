"""The assays as the LSSVMs see them: in standard scores, and in usual intervals between assays."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from softsensor.core.model.arrays import Stored
from softsensor.core.model.dataset import Dataset
from softsensor.core.model.inputs import InputScale
from softsensor.numerics.types import Bools, Floats, Ints

# After a declared upset the level may move by about as much as the product usually varies.
_BREAK_VARIANCE = 1.0
_WILDEST_SCORE = 1e4


@dataclass(frozen=True)
class Steps:
    """Moments at which the level may have jumped, each with the variance of its jump."""

    times: Floats = field(default_factory=lambda: np.zeros(0))
    variances: Floats = field(default_factory=lambda: np.zeros(0))

    def and_one(self, time: float, variance: float) -> "Steps":
        place = self.times.searchsorted(time)
        return Steps(np.insert(self.times, place, time), np.insert(self.variances, place, variance))

    def variance_by(self, times: Floats) -> Floats:
        return np.append(0, self.variances.cumsum())[self.times.searchsorted(times, side="right")]

    def kernel(self, a: Floats, b: Floats) -> Floats | float:
        return np.minimum(self.variance_by(a)[:, None], self.variance_by(b)) if len(self.times) else 0.0


@dataclass(frozen=True)
class Rows:
    x: Floats  # (inputs, n, ages)
    y: Floats
    times: Floats  # of the draws
    doubt: Floats  # the variance that missing tags add
    blind: Bools  # no tag at all
    forced: Bools
    known: Ints  # how many rows had been reported, and believed, at each draw
    held: Bools
    steps: Steps

    @cached_property
    def gaps(self) -> Floats:
        return abs(self.times[:, None] - self.times)

    def taken(self) -> "Rows":
        kept = ~self.held
        columns = {name: getattr(self, name)[kept] for name in ("y", "times", "doubt", "blind", "forced", "held")}
        return replace(self, x=self.x[:, kept], known=np.append(0, kept.cumsum())[self.known[kept]], **columns)


@dataclass(frozen=True, eq=False)
class Units:
    """From the plant's units to those of the rows."""

    inputs: InputScale
    centre: float
    spread: float
    interval: float  # seconds
    stakes: Stored  # (inputs, ages): the variance of the product that rests on each cell of a window

    def cells(self, windows: Floats) -> tuple[Floats, Floats, Bools]:
        """Each window's scores, its doubt, and whether it is blind."""
        x, variances = self.inputs.scores(windows)
        if variances is None:
            return x, np.zeros(len(windows)), np.zeros(len(windows), dtype=bool)
        blind = np.asarray(~np.isfinite(windows).any(axis=(1, 2)))
        return x, np.einsum("ina,ia->n", variances, self.stakes), blind

    def rows(self, data: Dataset) -> Rows:
        x, doubt, blind = self.cells(data.windows)
        wildest = _WILDEST_SCORE * self.spread
        y = np.clip(data.values - self.centre, -wildest, wildest) / self.spread
        known = np.minimum(data.reported_at.searchsorted(data.drawn_at, side="right"), np.arange(len(y)))
        # Of several upsets between two draws only the first counts, and none before the first draw.
        draws_before = np.sort(data.drawn_at).searchsorted(data.breaks)
        counts = np.diff(draws_before, prepend=0) > 0
        steps = Steps(data.breaks[counts] / self.interval, np.full(counts.sum(), _BREAK_VARIANCE))
        held = np.zeros(len(y), dtype=bool)
        return Rows(x, y, data.drawn_at / self.interval, doubt, blind, data.forced, known, held, steps)

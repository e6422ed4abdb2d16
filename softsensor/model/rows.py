"""The assays as the LSSVMs see them: in standard scores, and in usual intervals between assays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from softsensor.model.arrays import Stored
from softsensor.model.dataset import Dataset
from softsensor.model.inputs import InputScale
from softsensor.model.steps import Steps
from softsensor.model.timing import Timing
from softsensor.numerics.types import Bools, Floats, Ints

_WILDEST_SCORE = 1e4
_USUAL_SCORE = 3.0


@dataclass(frozen=True)
class Rows:
    x: Floats  # (inputs, n, ages)
    y: Floats
    times: Floats  # of the draws
    doubt: Floats  # the variance that missing tags add
    slack: Floats  # the variance that a wrong draw time adds
    remoteness: Floats  # the variance of the product that rests on inputs outside their usual range
    blind: Bools  # no tag at all
    forced: Bools
    known: Ints  # how many rows had been reported, and believed, at each draw
    held: Bools
    steps: Steps

    @cached_property
    def gaps(self) -> Floats:
        return abs(self.times[:, None] - self.times)

    @cached_property
    def stepped(self) -> Floats:
        """(2, n): the variance of the jumps, and the fouling, at each draw."""
        return np.array(list(map(self.steps.at, self.times.tolist()))).T

    @cached_property
    def step_kernel(self) -> Floats:
        """(n, n), or (1, 1) if there is no step."""
        jumps, fouling = self.stepped[:, : None if self.steps.times else 1]
        return np.asarray(np.minimum.outer(jumps, jumps) + np.outer(fouling, fouling))

    @property
    def believed(self) -> Ints:
        """The rows that are not held; or all, if there is none."""
        return np.flatnonzero(~self.held | self.held.all())

    def lenient(self) -> "Rows":
        """For judging assays: a surprise at a remote operating point is likely to be the model's fault."""
        return replace(self, doubt=self.doubt + self.remoteness)

    def taken(self) -> "Rows":
        kept = ~self.held
        names = "y", "times", "doubt", "slack", "remoteness", "blind", "forced", "held"
        columns = {name: getattr(self, name)[kept] for name in names}
        return replace(self, x=self.x[:, kept], known=np.append(0, kept.cumsum())[self.known[kept]], **columns)


@dataclass(frozen=True, eq=False)
class Units:
    """From the plant's units to those of the rows."""

    inputs: InputScale
    centre: float
    spread: float
    interval: float  # seconds
    stakes: Stored  # (inputs, ages): the variance of the product that rests on each cell of a window
    timing: Timing | None = None  # None where the draw times seem right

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
        times = data.drawn_at / self.interval
        steps = Steps.declared(data.breaks / self.interval, times)
        held = np.zeros(len(y), dtype=bool)
        excess = np.maximum(abs(x) - _USUAL_SCORE, 0)
        remoteness = np.einsum("ina,ina,ia->n", excess, excess, self.stakes)
        slack = self.timing.noise(x) if self.timing else np.zeros(len(y))
        return Rows(x, y, times, doubt, slack, remoteness, blind, data.forced, known, held, steps)

"""From the plant's units to those of the rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from softsensor.model.dataset import Dataset
from softsensor.model.features.draw_times import DrawTimeError
from softsensor.model.features.grades import Grades
from softsensor.model.features.inputs import InputScale
from softsensor.model.features.points import Points
from softsensor.model.features.rows import Rows
from softsensor.model.features.steps import Steps
from softsensor.numerics.masks import any_of
from softsensor.numerics.types import Bools, Floats

# In standard deviations. An assay is cut off here, so that the square of a wild typing error cannot overflow.
_WILDEST_SCORE = 1e4
# An input further out than this is remote: few assays have tested the model there.
_USUAL_SCORE = 3.0
# In standard deviations. An input's effect levels off, so even a wild step shifts the product by no more than this.
_LARGEST_SHIFT = 10.0
# Below any slope or variance that matters.
_NO_SIZE = 1e-12


class Scored(NamedTuple):
    """The part of the rows that follows from each window alone."""

    x: Floats  # (inputs, n, ages)
    missing_input_variance: Floats
    draw_time_variance: Floats
    remote_input_variance: Floats
    blind: Bools

    def first(self, count: int) -> "Scored":
        return Scored._make([self.x[:, :count], *(part[:count] for part in self[1:])])

    def followed_by(self, later: "Scored") -> "Scored":
        x = np.concatenate([self.x, later.x], axis=1)
        return Scored._make([x, *map(np.append, self[1:], later[1:])])


@dataclass(frozen=True, eq=False)
class Units:
    inputs: InputScale
    centre: float  # of the assays
    spread: float
    interval: float  # the usual time between assays, in seconds
    cell_importance: Floats  # (inputs, ages): the variance of the product that rests on each cell of a window
    draw_time_error: DrawTimeError | None = None  # None where the draw times seem right

    def scores(self, windows: Floats) -> tuple[Floats, Floats, Bools]:
        """For windows (n, ages, inputs): scores (inputs, n, ages), missing-input variance (n,), and which are blind."""
        x, variances = self.inputs.scores(windows)
        if variances is None:
            return x, np.zeros(len(windows)), np.zeros(len(windows), dtype=bool)
        blind = np.asarray(~np.isfinite(windows).any(axis=(1, 2)))
        return x, np.einsum("ina,ia->n", variances, self.cell_importance), blind

    def scored(self, windows: Floats) -> Scored:
        x, missing_input_variance, blind = self.scores(windows)
        draw_time_variance = self.draw_time_error.variance(x) if self.draw_time_error else np.zeros(len(windows))
        return Scored(x, missing_input_variance, draw_time_variance, self.remote_variance(x), blind)

    def rows(self, data: Dataset, scored: Scored | None = None) -> Rows:
        """`scored` is that of the data's windows, if the caller has it."""
        count = len(data.values)
        scored = scored or self.scored(data.windows)
        times = data.drawn_at / self.interval
        wildest = _WILDEST_SCORE * self.spread
        reported = data.reported_at.searchsorted(data.drawn_at, side="right")
        steps = Steps.declared(data.breaks / self.interval, times)
        for at, size in data.shifts.tolist():
            steps = steps.with_jump(at / self.interval, min((size / self.spread) ** 2, _LARGEST_SHIFT**2))
        return Rows(
            points=Points(scored.x, times, steps, Grades.of(data, self.spread)),
            y=np.clip(data.values - self.centre, -wildest, wildest) / self.spread,
            noise_share=np.ones(count) if data.replicates is None else 1 / data.replicates,
            missing_input_variance=scored.missing_input_variance,
            draw_time_variance=scored.draw_time_variance,
            remote_input_variance=scored.remote_input_variance,
            blind=scored.blind,
            forced=data.forced,
            held_back=np.zeros(count, dtype=bool),
            # An assay that is reported at the moment of its draw must not predict itself.
            known=np.minimum(reported, np.arange(count)),
        )

    def remote_variance(self, x: Floats, beyond: float = _USUAL_SCORE) -> Floats:
        """(n,): the variance of the product that rests on the part of scores (inputs, n, ages) that is so far out."""
        sizes = abs(x)
        if not any_of(sizes > beyond):
            return np.zeros(x.shape[1])
        excess = np.maximum(sizes - beyond, 0)
        return np.asarray(np.einsum("ina,ina,ia->n", excess, excess, self.cell_importance))

    def in_plant_units(self, scores: Floats) -> Floats:
        return self.centre + self.spread * scores


def shared_among_ages(totals: Floats, sizes: Floats) -> Floats:
    """Shares each input's total (inputs,) among its ages by their sizes (inputs, ages), or evenly if all are zero."""
    sizes = sizes + _NO_SIZE
    shares: Floats = totals[:, None] * sizes / sizes.sum(axis=1, keepdims=True)
    return shares

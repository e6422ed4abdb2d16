"""The assays as the LSSVMs see them: in standard scores, and in usual intervals between assays."""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.model.features.points import Points
from softsensor.numerics.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Rows:
    """In order of report. Each array is (n,)."""

    points: Points
    y: Floats
    noise_share: Floats  # of the lab's noise, which is less in a mean of replicates
    missing_input_variance: Floats  # what the cells that were filled in add to the variance of the product
    draw_time_variance: Floats  # what a wrong draw time adds
    remote_input_variance: Floats  # what rests on inputs outside their usual range
    blind: Bools  # no tag at all
    forced: Bools
    held_back: Bools
    known: Ints  # how many rows had been reported, and believed, at each draw

    def __len__(self) -> int:
        return len(self.y)

    @property
    def input_variance(self) -> Floats:
        """The noise that a member which reads the tags has on top of the lab's."""
        return self.missing_input_variance + self.draw_time_variance

    @property
    def believed(self) -> Ints:
        """The rows that are not held back; or all, if every one is."""
        if self.held_back.all():
            return np.arange(len(self))
        return np.flatnonzero(~self.held_back)

    @property
    def knows_the_grade(self) -> Bools:
        """Whether an assay of the same grade was known at each draw. If not, nothing could have foretold it."""
        grades = self.points.grades
        return grades.is_known(self.known) if grades else np.ones(len(self), dtype=bool)

    def lenient(self) -> "Rows":
        """For judging assays: a surprise at a remote operating point is likely to be the model's fault."""
        return replace(self, missing_input_variance=self.missing_input_variance + self.remote_input_variance)

    def taken(self) -> "Rows":
        """Without the rows that are held back."""
        kept = ~self.held_back
        kept_before = np.append(0, kept.cumsum())
        points = self.points
        grades = points.grades[kept] if points.grades else None
        return Rows(
            points=Points(points.x[:, kept], points.times[kept], points.steps, grades),
            y=self.y[kept],
            noise_share=self.noise_share[kept],
            missing_input_variance=self.missing_input_variance[kept],
            draw_time_variance=self.draw_time_variance[kept],
            remote_input_variance=self.remote_input_variance[kept],
            blind=self.blind[kept],
            forced=self.forced[kept],
            held_back=self.held_back[kept],
            known=kept_before[self.known[kept]],
        )

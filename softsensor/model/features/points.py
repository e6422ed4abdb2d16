"""What a kernel compares: windows, each at a time."""

from dataclasses import dataclass
from functools import cached_property

from softsensor.model.features.grades import Grades
from softsensor.model.features.steps import Steps
from softsensor.numerics.distances import single
from softsensor.numerics.types import Floats


@dataclass(frozen=True)
class Points:
    """The draws of the assays, or the samples to predict. What several terms or members need is computed once."""

    x: Floats  # (inputs, n, ages), standard scores
    times: Floats  # (n,)
    steps: Steps
    grades: Grades | None = None

    @cached_property
    def cells(self) -> Floats:
        """(n, inputs × ages)."""
        return self.x.transpose(1, 0, 2).reshape(len(self.times), -1)

    @cached_property
    def gaps(self) -> Floats:
        """(n, n): the time between each two."""
        return abs(self.times[:, None] - self.times)

    @cached_property
    def single_gaps(self) -> Floats:
        return single(self.gaps)

    @cached_property
    def jump_variance(self) -> Floats:
        return self.steps.jump_variance(self.times)

    @cached_property
    def fouling(self) -> Floats:
        return self.steps.fouling(self.times)

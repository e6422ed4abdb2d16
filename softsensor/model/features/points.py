"""What a kernel compares: windows, each at a time."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from softsensor.model.features.bank import Bank
from softsensor.model.features.grades import Grades
from softsensor.model.features.steps import Steps
from softsensor.numerics.distances import single
from softsensor.numerics.types import ALL, Floats, Subset

# A mean over about this many of the draws is as good as one over all, and quicker.
_DRAWS_SAMPLED = 30


@dataclass(frozen=True)
class Points:
    """The draws of the assays, or the samples to predict. What several terms or members need is computed once."""

    x: Floats  # (inputs, n, ages), standard scores
    times: Floats  # (n,)
    steps: Steps
    grades: Grades | None = None
    _features: dict[Bank, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)

    def features(self, bank: Bank) -> Floats:
        if bank not in self._features:
            self._features[bank] = bank.features(self.x)
        return self._features[bank]

    def take_features(self, earlier: "Points", shared: int) -> None:
        """Spares working out again what `earlier` has, if its first so many windows are the same as these."""
        for bank, features in earlier._features.items():
            self._features[bank] = features[:shared]
            if shared < len(self.times):
                self._features[bank] = np.concatenate([features[:shared], bank.features(self.x[:, shared:])])

    @cached_property
    def cells(self) -> Floats:
        """(n, inputs × ages)."""
        return self.x.transpose(1, 0, 2).reshape(len(self.times), -1)

    def gaps(self, only: Subset = ALL) -> Floats:
        """(n, n): the time between each two. In single precision, exponentials of it take a fraction of the time."""
        return abs(single(self.times[only, None] - self.times))

    @cached_property
    def all_gaps(self) -> Floats:
        return self.gaps()

    @cached_property
    def sampled_gaps(self) -> Floats:
        """(a few, n): the times from some evenly chosen draws to every draw."""
        return self.gaps(slice(None, None, 1 + len(self.times) // _DRAWS_SAMPLED))

    @cached_property
    def jump_variance(self) -> Floats:
        return self.steps.jump_variance(self.times)

    @cached_property
    def fouling(self) -> Floats:
        return self.steps.fouling(self.times)

    @property
    def circumstances(self) -> list[Floats]:
        """All that a member's given terms read of each point."""
        grades = self.grades or Grades(np.zeros(len(self.times)), level_variance=0.0)
        return [self.jump_variance, self.fouling, grades.of_each, np.full(len(self.times), grades.level_variance)]

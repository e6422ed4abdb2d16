"""What every kernel term provides, and how terms add up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from softsensor.model.features.points import Points
from softsensor.numerics.types import ALL, Bools, Floats, Subset


class Parts(NamedTuple):
    """What each of k terms of one kind adds to its member's predictions at m new points."""

    means: Floats  # (k, m): Σ αᵢ k(point, assay i)
    drifts: Floats  # (k, m): what time adds with the inputs at their centres, less its mean over the draws
    cross: Floats | float = 0.0  # (m, n): the first term's k(point, assay i), if its variance was asked for
    diagonal: Floats | float = 0.0  # (m,): its k(point, point), likewise


class SolvedTerms(ABC):
    """The terms of one kind with the assays' weights α, cut down to what predictions need.

    The members' terms are worked out together, because for one sample an array operation costs the same at any size.

    Predictions are for times after every draw. So each assay's part of a kernel in time is its part at the last draw
    times a factor that all assays share, and the sum over the assays is made only once.
    """

    @abstractmethod
    def at(self, points: Points, waits: Floats) -> Parts:
        """`waits` (m,) are the times since the last draw."""


class Term(ABC):
    """A covariance k(a, b) between two points."""

    reads_inputs: ClassVar[bool] = False

    @abstractmethod
    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        """k between each two assays, (n, n); or `only` some rows of that."""

    @classmethod
    @abstractmethod
    def solved(cls, terms: Sequence[Self], assays: Points, weights: Floats, with_variance: bool) -> SolvedTerms:
        """`weights` (k, n) has each term's α. A variance takes most of the memory, so only the first may give one."""

    def slopes(self, assays: Points, weights: Floats, x: Floats, times: Floats) -> Floats | float:
        """∂mean/∂cell (inputs, m or 1, ages) at any scores x (inputs, m, ages) and times (m,)."""
        return 0.0

    def without(self, inputs: Bools) -> "Term":
        """The same term, blind to the marked inputs."""
        return self

    def finished(self) -> "Term":
        """The same term in the form that is kept once the evidence has shaped it."""
        return self

    def __add__(self, other: "Term") -> "Kernel":
        return Kernel((self, other))


@dataclass(frozen=True, eq=False)
class Kernel:
    """A sum of terms, such as `radial + linear + drift`."""

    terms: tuple[Term, ...]

    def __add__(self, term: Term) -> "Kernel":
        return Kernel((*self.terms, term))

    @property
    def reads_inputs(self) -> bool:
        return any(term.reads_inputs for term in self.terms)

    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        total = np.zeros((len(assays.times[only]), len(assays.times)))
        for term in self.terms:
            total += term.matrix(assays, only)
        return total

    def slopes(self, assays: Points, weights: Floats, x: Floats, times: Floats) -> Floats:
        total = np.zeros(x.shape)
        for term in self.terms:
            total += term.slopes(assays, weights, x, times)
        return total

    def without(self, inputs: Bools) -> "Kernel":
        return Kernel(tuple(term.without(inputs) for term in self.terms))


# Takes ∂cost/∂K (n, n), and gives the cost's gradient along a prior's numbers.
Gradient = Callable[[Floats], Floats]


T = TypeVar("T", bound=Term)


class TermPrior(ABC, Generic[T]):
    """Makes a term from a few numbers whose prior is the standard normal, so that all zeros is a fair guess.

    `used` (inputs,) marks the inputs that the term may read.
    """

    @abstractmethod
    def start(self, inputs: int) -> Floats:
        """The numbers that the search starts from."""

    @abstractmethod
    def term(self, numbers: Floats, used: Bools) -> T: ...

    @abstractmethod
    def differentiate(self, term: T, assays: Points) -> tuple[Floats, Gradient]:
        """The matrix of one of its terms, and the function that carries a slope along that back to the numbers."""


@dataclass(frozen=True)
class LogNormal:
    """The prior of a positive hyperparameter: exp(mean + spread × number)."""

    mean: float
    spread: float

    def __call__(self, number: float) -> float:
        return float(np.exp(self.mean + self.spread * number))


def since_draws(assays: Points) -> Floats:
    """(n,): the time from each draw to the last one."""
    return np.asarray(assays.times.max() - assays.times)

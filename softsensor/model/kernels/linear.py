"""Dynamics, and sane extrapolation: ridge regression on a bank's features φ.

k(a, b) = φ(a) · φ(b)
"""

from dataclasses import dataclass

import numpy as np

from softsensor.model.features.bank import Bank
from softsensor.model.features.points import Points
from softsensor.model.kernels.bank_prior import BankPrior
from softsensor.model.kernels.base import Gradient, Part, SolvedTerm, Term, TermPrior
from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import ALL, Bools, Floats, Singles, Subset


@dataclass(frozen=True, eq=False)
class Linear(Term):
    bank: Bank

    reads_inputs = True

    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        features = assays.features(self.bank)
        return features[only] @ features.T

    def slopes(self, assays: Points, weights: Floats, x: Floats, times: Floats) -> Floats:
        return self.bank.by_age(weights @ assays.features(self.bank))

    def solved(self, assays: Points, weights: Floats, with_variance: bool) -> SolvedTerm:
        slopes = self.slopes(assays, weights, assays.x, assays.times).ravel()
        # Single precision is enough for an interval, and halves the memory.
        features = assays.features(self.bank).astype(np.float32) if with_variance else None
        return _SolvedLinear(self.bank, slopes, features)

    def without(self, inputs: Bools) -> "Linear":
        return Linear(self.bank.without(inputs))

    def finished(self) -> "Linear":
        return Linear(self.bank.rounded())


@dataclass(frozen=True, eq=False)
class _SolvedLinear(SolvedTerm):
    bank: Bank
    slopes: Floats  # (inputs × ages,)
    assay_features: Singles | None  # (n, features)

    def at(self, points: Points, waits: Floats) -> Part:
        mean = points.cells @ self.slopes
        if self.assay_features is None:
            return Part(mean)
        features = self.bank.features(points.x)
        return Part(mean, cross=features @ self.assay_features.astype(float).T, diagonal=squared_norms(features))


@dataclass(frozen=True)
class LinearPrior(TermPrior):
    bank: BankPrior

    def start(self, inputs: int) -> Floats:
        return self.bank.start(inputs)

    def term(self, numbers: Floats, used: Bools) -> Linear:
        return Linear(self.bank.bank(numbers, used))

    def differentiate(self, numbers: Floats, used: Bools, assays: Points) -> tuple[Floats, Gradient]:
        bank = self.bank.bank(numbers, used)
        features = bank.features(assays.x)

        def gradient(sensitivity: Floats) -> Floats:
            # An assay's features enter both its row and its column.
            return self.bank.gradient(bank, assays.x, features, 2 * (sensitivity @ features))

        return features @ features.T, gradient

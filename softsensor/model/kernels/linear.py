"""Dynamics, and sane extrapolation: ridge regression on a bank's features φ.

k(a, b) = φ(a) · φ(b)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from softsensor.model.features.bank import Bank
from softsensor.model.features.points import Points
from softsensor.model.kernels.bank_prior import BankPrior
from softsensor.model.kernels.base import Gradient, Parts, SolvedTerms, Term, TermPrior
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

    @classmethod
    def solved(cls, terms: Sequence[Self], assays: Points, weights: Floats, with_variance: bool) -> SolvedTerms:
        slopes = [
            term.slopes(assays, own, assays.x, assays.times).ravel() for term, own in zip(terms, weights, strict=True)
        ]
        bank = terms[0].bank
        # Single precision is enough for an interval, and halves the memory.
        features = assays.features(bank).astype(np.float32) if with_variance else None
        return _SolvedLinear(np.array(slopes), bank, features)

    def without(self, inputs: Bools) -> "Linear":
        return Linear(self.bank.without(inputs))

    def finished(self) -> "Linear":
        return Linear(self.bank.rounded())


@dataclass(frozen=True, eq=False)
class _SolvedLinear(SolvedTerms):
    slopes: Floats  # (k, inputs × ages)
    bank: Bank  # the first term's
    assay_features: Singles | None  # (n, features), by that bank

    def at(self, points: Points, waits: Floats) -> Parts:
        means = self.slopes @ points.cells.T
        drifts = np.zeros(means.shape)
        if self.assay_features is None:
            return Parts(means, drifts)
        features = self.bank.features(points.x)
        return Parts(means, drifts, features @ self.assay_features.astype(float).T, squared_norms(features))


@dataclass(frozen=True)
class LinearPrior(TermPrior[Linear]):
    bank: BankPrior

    def start(self, inputs: int) -> Floats:
        return self.bank.start(inputs)

    def term(self, numbers: Floats, used: Bools) -> Linear:
        return Linear(self.bank.bank(numbers, used))

    def differentiate(self, term: Linear, assays: Points) -> tuple[Floats, Gradient]:
        features = self.bank.features(term.bank, assays)

        def gradient(sensitivity: Floats) -> Floats:
            # An assay's features enter both its row and its column.
            return self.bank.gradient(term.bank, assays.x, features, 2 * (sensitivity @ features))

        return features @ features.T, gradient

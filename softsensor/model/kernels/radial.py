"""Curvature, and gains that change: an RBF over a bank's features φ, part of which fades with time.

k(a, b) = exp(-‖φ(a) - φ(b)‖² / 2σ²) × (lasting + fading × exp(-|Δt| / fade_time))
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, log
from typing import Self

import numpy as np

from softsensor.model.features.bank import Bank
from softsensor.model.features.points import Points
from softsensor.model.kernels.bank_prior import BankPrior
from softsensor.model.kernels.base import (
    Gradient,
    LogNormal,
    Parts,
    SolvedTerms,
    Term,
    TermPrior,
    since_draws,
)
from softsensor.numerics.distances import decay, rbf, single, squared_distances
from softsensor.numerics.types import ALL, Bools, Floats, Subset

# The share of the variance that never fades, so that an old operating region is still known.
_LASTING_SHARE = 0.5
# Curvature is expected to explain about a third of the product's variance.
_VARIANCE = LogNormal(mean=-1.0, spread=1.4)
# The fade time may well be a factor of e from its structure's guess.
_FADE_TIME_SPREAD = 1.0


@dataclass(frozen=True, eq=False)
class Radial(Term):
    bank: Bank
    variance: float
    fade_time: float | None  # None if nothing fades
    sigma: float

    reads_inputs = True

    @property
    def lasting(self) -> float:
        return self.variance if self.fade_time is None else self.variance * _LASTING_SHARE

    def fading(self, gaps: Floats) -> Floats:
        return (self.variance - self.lasting) * decay(gaps, self.fade_time or inf)

    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        features = assays.features(self.bank)
        return self._between(features[only], features, assays.gaps(only))

    def slopes(self, assays: Points, weights: Floats, x: Floats, times: Floats) -> Floats:
        here = self.bank.features(x)
        there = assays.features(self.bank)
        pulls = self._between(here, there, abs(times[:, None] - assays.times)) * weights
        return self.bank.by_age(_towards(pulls, here, there) / self.sigma**2)

    @classmethod
    def solved(cls, terms: Sequence[Self], assays: Points, weights: Floats, with_variance: bool) -> SolvedTerms:
        return _SolvedRadial(terms, assays, weights, with_variance)

    def without(self, inputs: Bools) -> "Radial":
        return replace(self, bank=self.bank.without(inputs))

    def finished(self) -> "Radial":
        """The weights keep their proportions, and their size moves into σ, in standard deviations of an input."""
        weights = self.bank.weights
        scale = float(np.sqrt(len(weights) / ((weights**2).sum() or 1)))
        return replace(self, bank=self.bank.rounded(scale), sigma=self.sigma * scale)

    def _between(self, features: Floats, others: Floats, gaps: Floats) -> Floats:
        return rbf(squared_distances(features, others), self.sigma) * (self.lasting + self.fading(gaps))


def _towards(pulls: Floats, here: Floats, there: Floats) -> Floats:
    """Σⱼ pullsᵢⱼ (thereⱼ - hereᵢ), in the shape of `here`."""
    total: Floats = pulls @ there - pulls.sum(axis=1, keepdims=True) * here
    return total


class _SolvedRadial(SolvedTerms):
    """The terms' banks are joined into one. Each term measures distance along its own features alone."""

    def __init__(self, terms: Sequence[Radial], assays: Points, weights: Floats, with_variance: bool) -> None:
        self._first = terms[0]
        self._bank, is_own = Bank.joined([term.bank for term in terms])
        sigmas = np.array([[term.sigma] for term in terms])
        features = self._bank.features(assays.x)
        self._scales = (is_own / sigmas**2)[:, None]
        self._features = np.ascontiguousarray(features.T)
        self._half_norms = self._scales @ self._features**2 / 2
        self._fade_times = np.array([[term.fade_time or inf] for term in terms])

        lasting = np.array([[term.lasting] for term in terms])
        fading = np.array([term.fading(since_draws(assays)) for term in terms])
        self._fading = fading[0] if with_variance else None
        self._weights = np.stack([lasting * weights, fading * weights], axis=1)
        # With every input at its centre, the features are all zero.
        central_weights = decay(self._half_norms[:, 0], 1.0) * weights
        usual_fading = np.array([term.fading(assays.sampled_gaps).mean(axis=0) for term in terms])
        self._last_levels = np.vecdot(fading, central_weights)[:, None]
        self._usual_levels = np.vecdot(usual_fading, central_weights)[:, None]

    def at(self, points: Points, waits: Floats) -> Parts:
        features = self._bank.features(points.x)
        scaled = self._scales * features
        # ‖a - b‖² / 2σ² is ‖a‖² / 2σ² + ‖b‖² / 2σ² - a · b / σ², and one product gives the last part for all the terms.
        exponents = (np.vecdot(scaled, features) / 2)[..., None] + self._half_norms
        exponents -= (scaled.reshape(-1, len(self._features)) @ self._features).reshape(exponents.shape)
        likeness = decay(exponents, 1.0)
        fades = decay(waits, self._fade_times)
        sums = self._weights @ likeness.mT
        means = sums[:, 0] + fades * sums[:, 1]
        drifts = fades * self._last_levels - self._usual_levels
        if self._fading is None:
            return Parts(means, drifts)
        cross = likeness[0] * (self._first.lasting + fades[0, :, None] * self._fading)
        return Parts(means, drifts, cross, self._first.variance)


@dataclass(frozen=True)
class RadialPrior(TermPrior[Radial]):
    """Its numbers give the variance, the fade time, and then the bank. σ is 1, as the bank's weights set the width."""

    bank: BankPrior
    # Gains change with fouling, catalyst and season, which take many assays.
    usual_fade_time: float = 150.0

    def start(self, inputs: int) -> Floats:
        return np.concatenate([[0, 0], self.bank.start(inputs)])

    def term(self, numbers: Floats, used: Bools) -> Radial:
        fade_time = LogNormal(log(self.usual_fade_time), _FADE_TIME_SPREAD)
        return Radial(self.bank.bank(numbers[2:], used), _VARIANCE(numbers[0]), fade_time(numbers[1]), sigma=1.0)

    def differentiate(self, term: Radial, assays: Points) -> tuple[Floats, Gradient]:
        features = self.bank.features(term.bank, assays)
        likeness = rbf(single(squared_distances(features, features)), term.sigma)
        fading = likeness * term.fading(assays.all_gaps)
        matrix = likeness * term.lasting + fading

        def gradient(sensitivity: Floats) -> Floats:
            assert term.fade_time
            sensitivity = single(sensitivity)
            pulls = sensitivity * matrix
            by_variance = _VARIANCE.spread * pulls.sum()
            by_fade_time = _FADE_TIME_SPREAD * np.vdot(sensitivity * assays.all_gaps, fading) / term.fade_time
            # An assay's features enter both its row and its column.
            by_features = 2 * _towards(pulls, single(features), single(features))
            by_bank = self.bank.gradient(term.bank, assays.x, features, by_features)
            return np.concatenate([[by_variance, by_fade_time], by_bank])

        return matrix, gradient

"""What the tags do not explain: a smooth part that soon passes, and a slow wander such as fouling.

k(a, b) = fast_variance × (1 + |Δt| / fast_time) × exp(-|Δt| / fast_time) + slow_variance × exp(-|Δt| / slow_time)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from softsensor.model.features.points import Points
from softsensor.model.kernels.base import (
    Gradient,
    LogNormal,
    Parts,
    SolvedTerms,
    Term,
    TermPrior,
    since_draws,
)
from softsensor.numerics.distances import decay, single
from softsensor.numerics.types import ALL, Bools, Floats, Subset

# One part lasts an assay or two, and the other some thirty.
_FAST_TIME = LogNormal(mean=0.5, spread=1.0)
_SLOW_TIME = LogNormal(mean=3.5, spread=1.0)


@dataclass(frozen=True)
class Drift(Term):
    fast_variance: float
    fast_time: float
    slow_variance: float
    slow_time: float

    def fast(self, gaps: Floats) -> Floats:
        return (self.fast_variance + gaps * (self.fast_variance / self.fast_time)) * decay(gaps, self.fast_time)

    def slow(self, gaps: Floats) -> Floats:
        return self.slow_variance * decay(gaps, self.slow_time)

    def matrix(self, assays: Points, only: Subset = ALL) -> Floats:
        gaps = assays.gaps(only)
        return self.fast(gaps) + self.slow(gaps)

    @classmethod
    def solved(cls, terms: Sequence[Self], assays: Points, weights: Floats, with_variance: bool) -> SolvedTerms:
        return _SolvedDrift(terms, assays, weights, with_variance)


class _SolvedDrift(SolvedTerms):
    """After a wait w, k is three fixed parts, times exp(-w/fast_time), w × exp(-w/fast_time) and exp(-w/slow_time)."""

    def __init__(self, terms: Sequence[Drift], assays: Points, weights: Floats, with_variance: bool) -> None:
        parts = np.array([_fixed_parts(term, since_draws(assays)) for term in terms])
        self._parts = parts[0].copy() if with_variance else None
        self._sums = np.vecdot(parts, weights[:, None])[:, None]
        self._decay_times = np.array([[[term.fast_time, term.fast_time, term.slow_time]] for term in terms])
        self._variance = terms[0].fast_variance + terms[0].slow_variance
        sampled = assays.sampled_gaps
        usual = np.array([(term.fast(sampled) + term.slow(sampled)).mean(axis=0) for term in terms])
        self._usual_levels = np.vecdot(usual, weights)[:, None]

    def at(self, points: Points, waits: Floats) -> Parts:
        factors = decay(waits[:, None], self._decay_times)
        factors[..., 1] *= waits
        means = np.vecdot(factors, self._sums)
        if self._parts is None:
            return Parts(means, means - self._usual_levels)
        return Parts(means, means - self._usual_levels, factors[0] @ self._parts, self._variance)


def _fixed_parts(term: Drift, gaps: Floats) -> list[Floats]:
    fast = term.fast(gaps)
    return [fast, fast / (term.fast_time + gaps), term.slow(gaps)]


@dataclass(frozen=True)
class DriftPrior(TermPrior[Drift]):
    # Of the fast part and the slow one. Each is usually about as large as the lab's noise.
    variances: tuple[LogNormal, LogNormal] = (LogNormal(mean=-3.0, spread=1.4), LogNormal(mean=-2.5, spread=1.4))

    @property
    def _priors(self) -> tuple[LogNormal, ...]:
        fast_variance, slow_variance = self.variances
        return fast_variance, _FAST_TIME, slow_variance, _SLOW_TIME

    def start(self, inputs: int) -> Floats:
        return np.zeros(len(self._priors))

    def term(self, numbers: Floats, used: Bools) -> Drift:
        return Drift(*(prior(number) for prior, number in zip(self._priors, numbers, strict=True)))

    def differentiate(self, term: Drift, assays: Points) -> tuple[Floats, Gradient]:
        gaps = assays.all_gaps
        fast = term.fast(gaps)
        slow = term.slow(gaps)

        def gradient(sensitivity: Floats) -> Floats:
            sensitivity = single(sensitivity)
            by_gap = sensitivity * gaps
            by_logs = [
                np.vdot(sensitivity, fast),
                np.vdot(by_gap, fast * gaps / (gaps + term.fast_time)) / term.fast_time,
                np.vdot(sensitivity, slow),
                np.vdot(by_gap, slow) / term.slow_time,
            ]
            return np.array([prior.spread * slope for prior, slope in zip(self._priors, by_logs, strict=True)])

        return fast + slow, gradient

"""A solved member, cut down to what a prediction needs.

A prediction is for a time after every draw, so each assay's part of a kernel in time is its part at the last draw
times one factor. That leaves one exponential over the assays, for the radial term.
"""

from math import exp, inf

import numpy as np
from scipy.linalg import blas

from softsensor.model.member import BIAS_VARIANCE, unwarp
from softsensor.model.solution import Solution
from softsensor.numerics.lssvm import rbf, squared_norms
from softsensor.numerics.types import Floats

_LEVELS_SAMPLED = 30


class Predictor:
    def __init__(self, solution: Solution, with_variance: bool) -> None:
        system, rows, alpha = solution.system, solution.rows, solution.alpha
        self._member = member = system.member
        self._bias, self._straight, self._scatter = solution.bias, solution.straight.ravel(), solution.scatter
        radial, drift, gaps = member.radial, member.drift, rows.times.max() - rows.times
        self._features = np.ascontiguousarray(system.radial.T) / member.sigma**2
        self._offsets = squared_norms(system.radial) / (2 * member.sigma**2)
        # The radial term's size at each assay: the part that lasts, and the part that fades.
        sizes = np.array([np.full(len(gaps), radial.lasting), radial.fading(gaps)]) if radial else np.zeros((2, 0))
        self._pulls = sizes * alpha if radial else sizes
        in_time = np.zeros((5, len(gaps)))
        self._central = self._usual_level = 0.0
        if drift:
            fast = drift.fast(gaps)
            in_time[:] = fast, fast / (drift.fast_time + gaps), drift.slow(gaps), *rows.stepped / member.level
            # The level is what time adds when every input is at its centre.
            sampled = rows.gaps[:: 1 + len(gaps) // _LEVELS_SAMPLED]
            kernel = (drift.fast(sampled) + drift.slow(sampled)).mean(axis=0)
            if radial:
                central = rbf(squared_norms(system.radial), member.sigma)
                kernel += radial.fading(sampled).mean(axis=0) * central
                self._central = float(self._pulls[1] @ central)
            kernel += rows.step_kernel.mean(axis=0) / member.level
            self._usual_level = float(kernel @ alpha)
        self._in_time: list[float] = (in_time @ alpha).tolist()
        self._variance = _Variance(solution, sizes, in_time) if with_variance else None

    def predict(self, x: Floats, wait: float, jumps: float, fouling: float) -> tuple[float, float, float]:
        """For scores (inputs, 1, ages), `wait` after the last draw: the value, its drift, and its variance or 0."""
        member, radial, drift = self._member, self._member.radial, self._member.drift
        fast, slow = (exp(-wait / drift.fast_time), exp(-wait / drift.slow_time)) if drift else (0.0, 0.0)
        factors = fast, fast * wait, slow, 1.0, fouling
        level = sum(map(float.__mul__, factors, self._in_time))
        mean, variance, fade = self._bias + level + float(self._straight.dot(x.ravel())), 0.0, 0.0
        if radial:
            features = radial.bank.of_one(x)
            likeness = features.dot(self._features)
            likeness -= self._offsets
            likeness -= features.dot(features) / (2 * member.sigma**2)
            lasting, fading = self._pulls.dot(np.exp(likeness, out=likeness)).tolist()
            fade = exp(-wait / (radial.fade_time or inf))
            mean += lasting + fade * fading
            if self._variance:
                stepped = (jumps + fouling**2) / member.level if drift else 0.0
                left = max(self._variance.left(x, likeness, (1.0, fade, *factors)) + stepped, 1 / member.C)
                variance = unwarp(mean, (member.level * left) ** 0.5, member.skew)[1] ** 2
        value = unwarp(mean, self._scatter, member.skew)[0]
        level += fade * self._central - self._usual_level
        return value, value - unwarp(mean - level, self._scatter, member.skew)[0], variance


class _Variance:
    """k(x, x) - ‖L⁻¹k‖². Single precision is enough for an interval, and halves a sensor's memory."""

    def __init__(self, solution: Solution, sizes: Floats, in_time: Floats) -> None:
        system = solution.system
        self._bank, self._linear = system.member.linear, system.linear.astype(np.float32)
        self._factor = solution.factor.T[np.tri(len(system.kernel), dtype=bool).T].astype(np.float32)
        self._parts = np.concatenate([sizes, in_time])
        self._own = float(system.kernel[0, 0] - system.linear[0] @ system.linear[0])

    def left(self, x: Floats, likeness: Floats, factors: tuple[float, ...]) -> float:
        weights = np.array(factors)
        kernel = weights[:2].dot(self._parts[:2]) * likeness + weights[2:].dot(self._parts[2:]) + BIAS_VARIANCE
        own = self._own
        if self._bank:
            features = self._bank.of_one(x).astype(np.float32)
            kernel += self._linear.dot(features)
            own += float(features.dot(features))
        white = blas.stpsv(len(kernel), self._factor, kernel, lower=True)
        return own - float(white.dot(white))

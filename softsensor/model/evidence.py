"""Shapes a member's kernel by the marginal likelihood of the assays, under the priors of its structure."""

from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import lapack

from softsensor.model.arrays import rounded
from softsensor.model.filters import Bank
from softsensor.model.member import BIAS_VARIANCE, KNEE, Drift, Member, Radial, warp
from softsensor.model.rows import Rows
from softsensor.model.solution import cholesky
from softsensor.model.structures import Structure
from softsensor.numerics.lssvm import rbf, squared_distances
from softsensor.numerics.types import Floats

# The kernel's scalars are exp(mean + spread × number), in this order.
_NOISE, _FAST_VARIANCE, _FAST_TIME, _SLOW_VARIANCE, _SLOW_TIME, _RADIAL_VARIANCE, _FADE_TIME, _SKEW = range(8)
_MEANS = np.array([-2.5, -3.0, 0.5, -2.5, 3.5, -1.0, 0.0, 0.0])
_SPREADS = np.array([1.6, 1.4, 1.0, 1.4, 1.0, 1.4, 1.0, 0.25])
_LEAST_NOISE = 1e-5
_FURTHEST = 6.0


class Evidence:
    """-log p(assays | numbers) - log p(numbers), with its gradient. No row may be held."""

    def __init__(self, structure: Structure, rows: Rows, pinned: Floats | None = None) -> None:
        self._structure, self._rows, self._pinned = structure, rows, pinned
        self._used: Floats = np.ones(len(rows.x)) if pinned is None else np.where(pinned.any(axis=1), 0.0, 1.0)
        self._priors = [prior for prior in (structure.radial, structure.linear) if prior]
        ends = accumulate([len(_MEANS), *(prior.size(len(rows.x)) for prior in self._priors)], initial=0)
        self._parts = [slice(*span) for span in pairwise(ends)]
        doubt = np.diag(rows.doubt + rows.slack) * bool(self._priors)
        self._fixed = BIAS_VARIANCE + rows.step_kernel + doubt

    def best(self) -> Member:
        # Importing the optimiser takes 30 MB, which only the training process should pay.
        from scipy.optimize import minimize

        limit = self._structure.evaluations
        found = minimize(self, self.start(), jac=True, method="L-BFGS-B", options={"maxfun": limit, "ftol": 1e-4})
        member = self.member(np.asarray(found.x))
        if member.radial:
            # The weights keep their proportions, and their size becomes σ, in standard deviations of an input.
            bank = member.radial.bank
            sigma = float(np.sqrt(len(bank.weights) / ((bank.weights**2).sum() or 1)))
            member = replace(member, sigma=sigma, radial=replace(member.radial, bank=_stored(bank, sigma)))
        return replace(member, linear=member.linear and _stored(member.linear, 1.0))

    def start(self) -> Floats:
        x = self._rows.x * self._used[:, None, None]
        return np.concatenate([np.zeros(len(_MEANS)), *(prior.start(x, self._rows.y) for prior in self._priors)])

    def member(self, numbers: Floats) -> Member:
        structure = self._structure
        first, *others = (numbers[part].clip(-_FURTHEST, _FURTHEST) for part in self._parts)
        scalars: list[float] = np.exp(_MEANS + _SPREADS * first).tolist()
        banks = [prior.bank(part, self._used) for prior, part in zip(self._priors, others, strict=True)]
        fade_time = structure.fade_time * scalars[_FADE_TIME]
        return Member(
            structure.name,
            C=1 / (scalars[_NOISE] + _LEAST_NOISE),
            sigma=1.0,
            radial=Radial(banks[0], scalars[_RADIAL_VARIANCE], fade_time) if structure.radial else None,
            linear=banks[-1] if structure.linear else None,
            drift=Drift(*scalars[_FAST_VARIANCE : _SLOW_TIME + 1]),
            skew=float(np.log(scalars[_SKEW])),
            pinned=self._pinned,
        )

    def __call__(self, numbers: Floats) -> tuple[float, Floats]:
        rows, structure, member = self._rows, self._structure, self.member(numbers)
        gaps, drift = rows.gaps, member.drift
        assert drift
        fast, slow = drift.fast(gaps), drift.slow(gaps)
        kernel = self._fixed + fast
        kernel += slow
        kernel.flat[:: len(kernel) + 1] += 1 / member.C
        if member.radial:
            near = member.radial.bank.features(rows.x)
            likeness = rbf(squared_distances(near, near), member.sigma)
            fading = likeness * member.radial.fading(gaps)
            radial = likeness * member.radial.lasting + fading
            kernel += radial
        if member.linear:
            linear = member.linear.features(rows.x)
            kernel += linear @ linear.T
        factor = cholesky(kernel)
        targets = warp(rows.y, member.skew) - member.pinned_effect(rows.x)
        alpha = lapack.dpotrs(factor, targets, lower=True)[0]
        bend = rows.y / np.hypot(KNEE, rows.y)
        stretch = np.cosh(member.skew) - bend * np.sinh(member.skew)
        cost = (targets @ alpha + numbers @ numbers) / 2 + np.log(factor.diagonal() / stretch).sum()

        # The slope of the cost along any change dK of the kernel is the sum of pull × dK / 2.
        lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        pull = lower + lower.T
        pull.flat[:: len(pull) + 1] /= 2
        pull -= np.outer(alpha, alpha)
        scalars, banks = np.zeros(len(_MEANS)), []
        by_gap = pull * gaps
        scalars[_NOISE] = np.trace(pull) * (1 / member.C - _LEAST_NOISE)
        scalars[_FAST_VARIANCE], scalars[_SLOW_VARIANCE] = np.vdot(pull, fast), np.vdot(pull, slow)
        scalars[_FAST_TIME] = np.vdot(by_gap, fast * gaps / (gaps + drift.fast_time)) / drift.fast_time
        scalars[_SLOW_TIME] = np.vdot(by_gap, slow) / drift.slow_time
        if member.radial and member.radial.fade_time and structure.radial:
            pulls = pull * radial
            scalars[_RADIAL_VARIANCE] = pulls.sum()
            scalars[_FADE_TIME] = np.vdot(by_gap, fading) / member.radial.fade_time
            slopes = pulls @ near - pulls.sum(axis=1, keepdims=True) * near
            banks.append(structure.radial.gradient(member.radial.bank, rows.x, near, slopes))
        if member.linear and structure.linear:
            banks.append(structure.linear.gradient(member.linear, rows.x, linear, pull @ linear))
        scalars /= 2
        scalars[_SKEW] = -alpha @ (np.hypot(KNEE, rows.y) * stretch)
        scalars[_SKEW] -= ((np.sinh(member.skew) - bend * np.cosh(member.skew)) / stretch).sum()
        return float(cost), numbers + np.concatenate([_SPREADS * scalars, *banks]) * (abs(numbers) < _FURTHEST)


def _stored(bank: Bank, scale: float) -> Bank:
    return Bank(rounded(bank.centres), rounded(bank.widths), rounded(bank.weights * scale))

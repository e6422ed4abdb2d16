"""Cuts thousands of columns down to a few dozen, by forward regression on columns, squares and products.

Rows are in time order. Any slowly wandering column resembles a drifting target, so each row is taken less the
share of the row before it that the residuals keep (Cochrane-Orcutt).
"""

from dataclasses import dataclass

import numpy as np

from softsensor.numerics.types import Floats, Ints, Progress, no_progress

Term = tuple[int, ...]  # one column, or two that are multiplied
_MOST_TERMS = 30
_ROWS_PER_TERM = 4
# The list goes on for this many terms past the last one that paid its way, to leave the later search a choice.
_SPARE_TERMS = 6
_PAIRED_COLUMNS = 400
_PAIRS_TRIED = 40
_PAIR_COST = 3.0


@dataclass(frozen=True)
class Candidates:
    """Standardised columns (rows, columns). Several may be views of one input, such as its different delays.

    Costs are in log-likelihood, and stand for the number of choices that a column was picked from.
    """

    x: Floats
    inputs: Ints  # of each column
    costs: Floats  # of each column, on top of its input's
    input_cost: float

    def __getitem__(self, columns: Ints) -> "Candidates":
        return Candidates(self.x[:, columns], self.inputs[columns], self.costs[columns], self.input_cost)


@dataclass(frozen=True)
class Shortlist:
    terms: list[Term]  # in the order found
    sound: int  # how many of the first terms pay their way
    alone: Floats  # for each column, the share of the target's variance that it explains with no other
    persistence: float  # the share of a residual that lasts into the next row, with the sound terms

    def columns(self, terms: int | None = None) -> Ints:
        return np.array(list(dict.fromkeys(column for term in self.terms[:terms] for column in term)), dtype=np.intp)


def shortlist(candidates: Candidates, y: Floats, progress: Progress = no_progress) -> Shortlist:
    x, rows = candidates.x, len(y)
    moments = _moments(x)
    fourth_moments = np.einsum("ij,ij,ij,ij->j", x, x, x, x)
    design, persistence = np.ones((rows, 1)), 0.0
    terms: list[Term] = []
    profits, alone, persistences = [0.0], np.zeros(x.shape[1]), []
    most = min(_MOST_TERMS, rows // _ROWS_PER_TERM)
    while len(terms) < min(most, int(np.argmax(profits)) + _SPARE_TERMS):
        progress(len(terms) / most, "shortlisting")
        persistences.append(persistence := _Fit(design, y, persistence).persistence())
        fit = _Fit(design, y, persistence)
        used = np.array([column for term in terms for column in term], dtype=np.intp)
        costs = candidates.costs + candidates.input_cost * ~np.isin(candidates.inputs, candidates.inputs[used])
        costs[used] = 0
        pairs = fit.likely_pairs(x, fourth_moments, used)
        products = x[:, pairs[0]] * x[:, pairs[1]]
        shares = np.concatenate([fit.shares(x, moments), fit.shares(products, _moments(products))])
        pair_costs = _PAIR_COST + costs[pairs[0]] + costs[pairs[1]] * (pairs[0] != pairs[1])
        gains = -0.5 * (rows - len(terms)) * np.log1p(-shares) - np.concatenate([costs, pair_costs]) - 1
        best = int(np.argmax(np.where(shares > 0, gains, -np.inf)))
        if not terms:
            alone = shares[: x.shape[1]]
        if shares[best] == 0:
            break
        terms.append((best,) if best < x.shape[1] else tuple(pairs[:, best - x.shape[1]].tolist()))
        profits.append(profits[-1] + gains[best])
        design = np.column_stack([design, x[:, terms[-1]].prod(axis=1)])
    sound = int(np.argmax(profits))
    return Shortlist(terms, sound, alone, [*persistences, persistence][sound])


def _moments(x: Floats) -> Floats:
    """What the length of a differenced column follows from, whatever the persistence."""
    return np.array([np.einsum("ij,ij->j", a, b) for a, b in ((x[1:], x[1:]), (x[1:], x[:-1]), (x[:-1], x[:-1]))])


class _Fit:
    """Least squares of y[t] - ρ y[t-1] on the terms so far, differenced alike."""

    def __init__(self, design: Floats, y: Floats, persistence: float) -> None:
        self._rho = persistence
        differenced, target = design[1:] - persistence * design[:-1], y[1:] - persistence * y[:-1]
        basis, triangle = np.linalg.qr(differenced)
        self._level_residuals = y - design @ np.linalg.lstsq(triangle, target @ basis)[0]
        residuals = target - basis @ (target @ basis)
        self._residuals = residuals / (np.linalg.norm(residuals) + 1e-9)
        # Differencing these few vectors backwards spares differencing every column.
        padded = np.pad(np.column_stack([self._residuals, basis]), ((1, 1), (0, 0)))
        self._probes = (padded[:-1] - persistence * padded[1:]).T

    def persistence(self) -> float:
        residuals = self._level_residuals
        return float(np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300), 0, 0.95))

    def shares(self, x: Floats, moments: Floats) -> Floats:
        """The share of the residual variance that each column would explain."""
        projections = self._probes @ x
        whole = np.array([1, -2 * self._rho, self._rho**2]) @ moments
        new = whole - np.einsum("ij,ij->j", projections[1:], projections[1:])
        shares: Floats = projections[0] ** 2 / np.where(new > 1e-6 * whole + 1e-12, new, np.inf)
        return shares.clip(0, 1 - 1e-9)

    def likely_pairs(self, x: Floats, fourth_moments: Floats, used: Ints) -> Ints:
        """(2, pairs). A factor of a missing product shows itself by large residuals where it is large."""
        sizes = np.square(self._probes[0])
        hints = np.einsum("i,ij,ij->j", sizes - sizes.mean(), x, x) / np.sqrt(np.maximum(fourth_moments - len(x), 1))
        pool = np.union1d(used, np.argsort(-hints)[:_PAIRED_COLUMNS])
        factors = x[:, pool]
        scores = np.square((factors.T * self._probes[0]) @ factors) / (np.square(factors.T) @ np.square(factors) + 1e-9)
        first, second = np.triu_indices(len(pool))
        best = np.argsort(-scores[first, second])[:_PAIRS_TRIED]
        return np.array([pool[first[best]], pool[second[best]]])

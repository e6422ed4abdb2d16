"""Cuts thousands of columns down to a few dozen, by forward regression on columns, squares and products.

Rows are in time order, and are differenced by the persistence that the residuals show at each step.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from softsensor.numerics.distances import single
from softsensor.numerics.selection.stepwise import differenced, likelihood_gain
from softsensor.numerics.types import Floats, Ints, Progress, no_progress

Term = tuple[int, ...]  # one column, or two that are multiplied
# The later search cannot handle many more columns, and fewer rows to a term would fit the noise.
_MOST_TERMS = 30
_ROWS_PER_TERM = 4
# The list goes on for this many terms past the last one that paid its way, to leave the later search a choice.
_SPARE_TERMS = 6
# There are too many products to try all: those of the likeliest columns are scored roughly, and the best exactly.
_PAIRED_COLUMNS = 400
_PAIRS_TRIED = 40
# In log-likelihood, on top of the columns' costs: for a term's own weight, and for its being one of so many products.
_TERM_COST = 1.0
_PAIR_COST = 3.0
# Full differencing would leave nothing of a tag's level to judge it by.
_MOST_PERSISTENCE = 0.95
# A column with less than this share of its size outside the terms so far differs from them only by rounding.
_LEAST_NEW = 1e-6
_TINY = 1e-9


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
    x = candidates.x
    rows, columns = x.shape
    moments = _moments(x)
    fourth_moments = np.einsum("ij,ij,ij,ij->j", x, x, x, x)
    design = np.ones((rows, 1))
    terms: list[Term] = []
    # After 0, 1, 2... terms: the log-likelihood that they have gained over their costs, and the persistence.
    profits = [0.0]
    persistences = []
    persistence = 0.0
    alone = np.zeros(columns)
    most = min(_MOST_TERMS, rows // _ROWS_PER_TERM)
    while len(terms) < min(most, int(np.argmax(profits)) + _SPARE_TERMS):
        progress(len(terms) / most, "shortlisting")
        persistence = _Fit(design, y, persistence).persistence()
        persistences.append(persistence)
        fit = _Fit(design, y, persistence)
        used = np.array([column for term in terms for column in term], dtype=np.intp)
        pairs = fit.likely_pairs(x, fourth_moments, used)
        products = x[:, pairs[0]] * x[:, pairs[1]]
        shares = np.concatenate([fit.shares(x, moments), fit.shares(products, _moments(products))])
        gains = likelihood_gain(1 - shares, rows - len(terms)) - _costs(candidates, used, pairs)
        best = int(np.argmax(np.where(shares > 0, gains, -np.inf)))
        if not terms:
            alone = shares[:columns]
        if shares[best] == 0:
            break
        terms.append((best,) if best < columns else tuple(pairs[:, best - columns].tolist()))
        profits.append(profits[-1] + gains[best])
        design = np.column_stack([design, x[:, terms[-1]].prod(axis=1)])
    persistences.append(persistence)
    sound = int(np.argmax(profits))
    return Shortlist(terms, sound, alone, persistences[sound])


def _costs(candidates: Candidates, used: Ints, pairs: Ints) -> Floats:
    """Of a further term: each column, then each pair. A column or an input is paid for only once."""
    is_new_input = ~np.isin(candidates.inputs, candidates.inputs[used])
    of_columns = candidates.costs + np.where(is_new_input, candidates.input_cost, 0)
    of_columns[used] = 0
    first, second = pairs
    of_pairs = _PAIR_COST + of_columns[first] + np.where(first == second, 0, of_columns[second])
    return _TERM_COST + np.concatenate([of_columns, of_pairs])


def _moments(x: Floats) -> Floats:
    """What the length of a differenced column follows from, whatever the persistence."""
    return np.array([np.einsum("ij,ij->j", a, b) for a, b in ((x[1:], x[1:]), (x[1:], x[:-1]), (x[:-1], x[:-1]))])


class _Fit:
    """Least squares of y[t] - ρ y[t-1] on the terms so far, differenced alike."""

    def __init__(self, design: Floats, y: Floats, persistence: float) -> None:
        self._rho = persistence
        target = differenced(y, persistence)
        basis, triangle = np.linalg.qr(differenced(design, persistence))
        self._level_residuals = y - design @ np.linalg.lstsq(triangle, target @ basis)[0]
        residuals = target - basis @ (target @ basis)
        self._residuals = residuals / (np.linalg.norm(residuals) + _TINY)
        # Differencing these few vectors backwards spares differencing every column.
        padded = np.pad(np.column_stack([self._residuals, basis]), ((1, 1), (0, 0)))
        self._probes = (padded[:-1] - persistence * padded[1:]).T

    def persistence(self) -> float:
        residuals = self._level_residuals
        autocorrelation = residuals[1:] @ residuals[:-1] / (residuals @ residuals + np.finfo(float).tiny)
        return float(np.clip(autocorrelation, 0, _MOST_PERSISTENCE))

    def shares(self, x: Floats, moments: Floats) -> Floats:
        """The share of the residual variance that each column would explain."""
        projections = self._probes @ x
        whole = np.array([1, -2 * self._rho, self._rho**2]) @ moments
        new = whole - np.einsum("ij,ij->j", projections[1:], projections[1:])
        shares: Floats = projections[0] ** 2 / np.where(new > _LEAST_NEW * (whole + _LEAST_NEW), new, np.inf)
        return shares.clip(0, 1 - _TINY)

    def likely_pairs(self, x: Floats, fourth_moments: Floats, used: Ints) -> Ints:
        """(2, pairs). A factor of a missing product shows itself by large residuals where it is large."""
        sizes = np.square(self._probes[0])
        hints = np.einsum("i,ij,ij->j", sizes - sizes.mean(), x, x) / np.sqrt(np.maximum(fourth_moments - len(x), 1))
        pool = np.union1d(used, np.argsort(-hints)[:_PAIRED_COLUMNS])
        factors = single(x[:, pool])
        squares = np.square(factors)
        scores = np.square((factors.T * single(self._probes[0])) @ factors) / (squares.T @ squares + _TINY)
        first, second = _upper_triangle(len(pool))
        tried = min(_PAIRS_TRIED, len(first))
        best = np.argpartition(-scores[first, second], tried - 1)[:tried]
        return np.array([pool[first[best]], pool[second[best]]])


@lru_cache(maxsize=1)
def _upper_triangle(size: int) -> tuple[Ints, ...]:
    return np.triu_indices(size)

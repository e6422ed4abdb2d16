"""Finds leaks: tags that give the target too exactly to be true, such as those that it was calculated from."""

from collections.abc import Iterator, Mapping

import numpy as np

from softsensor.numerics.types import Floats

# With fewer different assays, one of the millions of pairs in a wide export could fit by chance.
_FEWEST_ASSAYS = 12
_FEWEST_VALUES = 6
# As shares of the assays' spread. No lab is as exact as the first. Up to the second, an error that is no larger than
# the rounding of the results also shows that they hold no error of their own.
_TOO_EXACT = 0.01
_TOO_EXACT_IF_ROUNDED = 0.05
_MOST_DECIMALS = 6
# Two tags whose correlation is nearer to ±1 than this differ only by rounding, and are no pair.
_LEAST_DIFFERENCE = 1e-9


def find_leaks(known: Mapping[str, Floats], assays: Floats) -> dict[str, str]:
    """The reason for each such tag, from the tags' values (n,) at the draws of the assays (n,).

    A tag or a pair is fitted by a straight line, and again on logarithms, which finds products and ratios. Of a pair,
    nothing shows which tag is the honest one, so both are named.
    """
    names = [name for name, values in known.items() if np.isfinite(values).all() and np.ptp(values) > 0]
    if not names or len(assays) < _FEWEST_ASSAYS or len(np.unique(assays)) < _FEWEST_VALUES:
        return {}
    x = np.column_stack([known[name] for name in names])
    limit = float(np.clip(_rounding(assays) / assays.std(), _TOO_EXACT, _TOO_EXACT_IF_ROUNDED))
    reasons: dict[str, str] = {}  # A tag keeps the first reason that is found for it.
    for first, second in _exact_fits(x, assays, limit):
        reasons |= _reasons(names[first], names[second]) | reasons
    if (assays > 0).all():
        positive = np.flatnonzero((x > 0).all(axis=0) & ~np.isin(names, list(reasons)))
        for first, second in _exact_fits(np.log(x[:, positive]), np.log(assays), limit):
            reasons |= _reasons(names[positive[first]], names[positive[second]]) | reasons
    return reasons


def _reasons(first: str, second: str) -> dict[str, str]:
    words = "gives the target too exactly to be true"
    if first == second:
        return {first: words}
    return {first: f"with {second!r} {words}", second: f"with {first!r} {words}"}


def _exact_fits(x: Floats, y: Floats, limit: float) -> Iterator[tuple[int, int]]:
    """The pairs of columns that leave less than the share `limit` of y's spread. A lone one is paired with itself."""
    x = _of_length_one(x)
    alone = _of_length_one(y) @ x
    is_exact = 1 - alone**2 < limit**2
    yield from ((column, column) for column in np.flatnonzero(is_exact).tolist())

    others = np.flatnonzero(~is_exact)
    alone = alone[others]
    between = x[:, others].T @ x[:, others]
    # What the second of each pair adds is the part of it that the first does not already have.
    new = 1 - between**2
    added = (alone - between * alone[:, None]) ** 2 / np.where(new > _LEAST_DIFFERENCE, new, np.inf)
    left = 1 - alone[:, None] ** 2 - added
    yield from ((first, second) for first, second in others[np.argwhere(np.triu(left < limit**2, 1))].tolist())


def _of_length_one(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny))


def _rounding(values: Floats) -> float:
    """The last decimal place that the values use, or 0 if they are not rounded."""
    places = range(_MOST_DECIMALS + 1)
    return next((10.0**-place for place in places if np.allclose(values, values.round(place), rtol=1e-12, atol=0)), 0.0)

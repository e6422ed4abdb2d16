"""Tells a wrong assay from a real shift, taking the assays in the order in which they were reported."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from softsensor.model.rows import Rows
from softsensor.model.solution import System, cholesky, whiten
from softsensor.numerics.lssvm import squared_norms
from softsensor.numerics.types import Bools, Floats

# Limits are in standard deviations of the forward error.
_OUTLIER = 5.0
_CONFIRMS = 2.5
_RUN = 5.0
_RUN_LENGTHS = (2, 3, 6)
# A shift larger than this, in standard deviations of the product, needs two further assays and not one.
_HUGE = 6.0
_HALF_LIFE = 8.0
_ROUGHEST = 3.0


def running_mean(values: Floats, weights: Floats | Bools, half_life: float, start: Floats | float) -> Floats:
    """Means (..., n + 1) of the first 0 to n values, the older ones fading. `start` counts as one value."""
    count = values.shape[-1]
    growth = np.exp2((np.arange(count + 1) - count / 2) / half_life)
    growth[1:] *= weights
    first = np.broadcast_to(start, (*values.shape[:-1], 1))
    means: Floats = np.cumsum(np.concatenate([first, values], axis=-1) * growth, axis=-1) / np.cumsum(growth)
    return means


def screen(system: System, rows: Rows) -> Rows:
    """The rows with their outliers held, and a step at each shift."""
    doubt, (rows, usual) = rows.doubt, _on_arrival(system, rows.lenient())
    # Later assays may bear out one that was held, or show up one that came when little was known.
    if rows.held.any():
        rows = replace(rows, held=rows.held & (abs(left_out_scores(system, rows)) > _CONFIRMS * usual))
    while (scores := abs(left_out_scores(system, rows)) / usual * ~(rows.held | rows.forced)).max() > _OUTLIER:
        rows = _holding(rows, int(scores.argmax()))
    return replace(rows, doubt=doubt)


def left_out_scores(system: System, rows: Rows) -> Floats:
    """Each assay's distance from what all the other taken ones predict, over the spread that the kernel expects."""
    matrix, taken = system.matrix(rows), np.where(rows.held, 0, system.targets)
    whitener = lapack.dtrtri(cholesky(matrix), lower=True, overwrite_c=True)[0]
    white = whitener @ taken
    scores: Floats = white @ whitener / np.sqrt(squared_norms(whitener.T))
    held = np.flatnonzero(rows.held)
    links = system.matrix(replace(rows, held=np.zeros_like(rows.held)))[held] if len(held) else matrix[held]
    along = links @ whitener.T
    variances = np.maximum(links[np.arange(len(held)), held] - squared_norms(along), 1 / system.member.C)
    scores[held] = (system.targets[held] - along @ white) / np.sqrt(variances)
    return scores


def _on_arrival(system: System, rows: Rows) -> tuple[Rows, Floats]:
    """Judges each assay by those before it. Also gives the usual size of the scores at each."""
    judged = 0
    while True:
        factor = cholesky(system.matrix(rows))
        errors = whiten(factor, np.where(rows.held, 0, system.targets))
        # A rough spell raises the limits. One wild assay does not.
        squares = np.minimum(errors**2 / system.member.level, _ROUGHEST**2)
        usual = np.sqrt(system.member.level * np.maximum(running_mean(squares, ~rows.held, _HALF_LIFE, 1.0), 1))
        surprising = np.flatnonzero(abs(errors) > _OUTLIER * usual[:-1]).tolist()
        events = [(row, row) for row in surprising if row >= judged]  # its last row and its first
        for length in _RUN_LENGTHS if system.member.drift else ():
            events += [(row + length - 1, row) for row in _runs(factor, errors, usual, length) if row >= judged]
        if not events:
            return rows, usual[:-1]
        last, first = min(events, key=lambda event: (event[0], -event[1]))
        block = factor[first : first + 3, first : first + 3]
        misses = block @ errors[first : first + 3]
        if first < last:
            rows, judged = _shifted(rows, first, last, misses[0]), last + 1
        else:
            rows, judged = _judge(rows, first, misses, np.linalg.norm(block, axis=1) * usual[first])


def _judge(rows: Rows, row: int, misses: Floats, spreads: Floats) -> tuple[Rows, int]:
    """Decides on a surprising row, from how far it and the next ones lie from what was expected before it."""
    ratios = misses / misses[0]
    agrees = (ratios > 0.5) & (ratios < 3) & (abs(misses) > _CONFIRMS * spreads)
    if rows.forced[row]:
        rows = _shifted(rows, row, row, misses[0])
        if len(misses) > 1 and not agrees[1]:
            rows = _shifted(rows, row + 1, row + 1, misses[0])
        return rows, row + 1
    for further in range(1, len(misses)):
        if agrees[: further + 1].all() and (further > 1 or abs(misses[0]) < _HUGE or rows.forced[row + 1]):
            return _shifted(rows, row, row + further, misses[0]), row + further + 1
    return _holding(rows, row), row + 1


def _holding(rows: Rows, row: int) -> Rows:
    return replace(rows, held=rows.held | (np.arange(len(rows.y)) == row))


def _shifted(rows: Rows, first: int, last: int, size: float) -> Rows:
    """Adds a shift that began at row `first` and was known from row `last`."""
    # A prediction made before then could not have used the step, so it goes without these rows.
    known = np.where((rows.known > first) & (rows.known <= last), first, rows.known)
    steps = rows.steps.and_one(float(rows.times[first : last + 1].min()), max(4 * float(size) ** 2, 1.0))
    return replace(rows, known=known, steps=steps)


def _runs(factor: Floats, errors: Floats, usual: Floats, length: int) -> list[int]:
    """The rows from which `length` assays in a row miss to one side, together by more than chance."""
    rows = np.arange(len(errors) - length + 1)[:, None] + np.arange(length)
    blocks = factor[rows[:, :, None], rows[:, None]]
    step = np.linalg.solve(blocks, np.ones((*rows.shape, 1)))[..., 0]
    sizes = (step * errors[rows]).sum(axis=1) / np.linalg.norm(step, axis=1)
    misses = np.einsum("nij,nj->ni", blocks, errors[rows]) / np.linalg.norm(blocks, axis=2)
    one_sided = (misses * np.sign(sizes)[:, None]).min(axis=1) > 0.4 * abs(misses).max(axis=1)
    return np.flatnonzero(one_sided & (abs(sizes) > _RUN * usual[rows[:, 0]])).tolist()

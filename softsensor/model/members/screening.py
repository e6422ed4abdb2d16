"""Tells a wrong assay from a real shift, taking the assays in the order in which they were reported."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softsensor.model.features.grades import ASSAYS_FOR_A_GRADE
from softsensor.model.features.rows import Rows
from softsensor.model.features.steps import UPSET_VARIANCE
from softsensor.model.members.averages import running_mean
from softsensor.model.members.system import System
from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Bools, Floats

# In standard deviations of the forward error. Real errors have heavy tails, so an outlier must be far out; but an
# assay that only has to bear out another needs half as much.
_OUTLIER = 5.0
_CONFIRMS = 2.5

# An assay agrees with a surprising one if its miss is within these multiples of that one's. It may well be larger,
# as a shift can still be under way.
_LEAST_AGREEING = 0.5
_MOST_AGREEING = 3.0
# A shift larger than this, in standard deviations of the product, needs two further assays and not one.
_HUGE = 6.0
_MOST_WITNESSES = 2
# A step is given a standard deviation of this many times its first miss, so that the next assays set its size freely.
_STEP_FREEDOM = 2.0

# So many assays show the product's range.
_ASSAYS_TO_KNOW_THE_RANGE = 20

# So many assays in a row show a smaller shift if together they are as far out as an outlier. Each must miss by this
# share of the largest miss, or one wrong assay would make a run with its neighbours.
_RUN_LENGTHS = (2, 3, 6)
_LEAST_SHARE_OF_RUN = 0.4

# A rough spell raises the limits, for about this many assays. Each error counts as at most so many standard
# deviations, so that one wild assay does not.
_ROUGHNESS_HALF_LIFE = 8.0
_ROUGHEST = 3.0


class _Surprise(NamedTuple):
    """One row that is far out, or a run of rows."""

    first: int
    last: int


def screen(system: System, rows: Rows) -> Rows:
    """The rows with their outliers held back, and a step at each shift."""
    judged, usual = _on_arrival(system, rows.lenient())
    judged = _with_hindsight(system, judged, usual)
    return replace(judged, missing_input_variance=rows.missing_input_variance)


def is_far_out(rows: Rows) -> Bools:
    """(n,): the assays that lie further outside all that the product had done before them than that range is wide.

    However many agree, they may be placeholders or results in another unit. So they extend the range only if a person
    forces one in, or if the tags foretold the first of them.
    """
    is_surprise = rows.held_back | (np.diff(rows.points.jump_variance, prepend=0) > 0)
    far_out = np.zeros(len(rows), dtype=bool)
    lowest, highest = np.inf, -np.inf
    for row, value in enumerate(rows.y.tolist()):
        room = max(highest - lowest, _HUGE)
        is_outside = row >= _ASSAYS_TO_KNOW_THE_RANGE and not lowest - room <= value <= highest + room
        if is_outside and not rows.forced[row] and (is_surprise[row] or far_out[row - 1]):
            far_out[row] = True
        elif not rows.held_back[row]:
            lowest, highest = min(lowest, value), max(highest, value)
    return far_out


def left_out_scores(system: System, rows: Rows) -> Floats:
    """Each assay's distance (n,) from what all the other taken ones predict, over the spread that is expected."""
    solution = system.solve(rows)
    cholesky = solution.cholesky
    scores: Floats = cholesky.unwhiten(solution.innovations) / np.sqrt(cholesky.inverse_diagonal)
    held_back = np.flatnonzero(rows.held_back)
    if not len(held_back):
        return scores
    # The rows that are held back are no part of the solution, so they are predicted like new ones.
    of_held_back = system.covariance(rows, held_back)
    white = cholesky.whiten(of_held_back)
    own_variances = of_held_back[np.arange(len(held_back)), held_back]
    variances = np.maximum(own_variances - squared_norms(white), 1 / system.member.C)
    scores[held_back] = (system.targets[held_back] - white @ solution.innovations) / np.sqrt(variances)
    return scores


def _on_arrival(system: System, rows: Rows) -> tuple[Rows, Floats]:
    """Judges each assay by those before it. Also gives the usual size (n,) of the scores at each."""
    judged = 0
    while True:
        solution = system.solve(rows)
        factor, errors = solution.cholesky.lower, solution.innovations
        usual = _usual_sizes(errors, rows, system.member.variance_scale)
        surprises = [_Surprise(row, row) for row in np.flatnonzero(abs(errors) > _OUTLIER * usual).tolist()]
        if not system.member.is_static:
            surprises += _runs(factor, errors, usual)
        surprises = [surprise for surprise in surprises if surprise.first >= judged]
        if not surprises:
            return rows, usual
        # The one that showed first is dealt with first, and of two such the shorter.
        first, last = min(surprises, key=lambda surprise: (surprise.last, -surprise.first))
        # This block of the factor predicts the row and its witnesses from the rows before it alone.
        ahead = slice(first, first + 1 + _MOST_WITNESSES)
        block = factor[ahead, ahead]
        misses = block @ errors[ahead]
        if (odd := _odd_one_of_a_new_grade(rows, first, last)) is not None:
            rows = _holding_back(rows, odd)
            judged = first
        elif _is_placeholder(rows, first):
            rows = _holding_back(rows, first)
            judged = first + 1
        elif first < last:
            rows = _with_shift(rows, first, last, misses[0])
            judged = last + 1
        else:
            rows, judged = _judge(rows, first, misses, np.linalg.norm(block, axis=1) * usual[first])


def _with_hindsight(system: System, rows: Rows, usual: Floats) -> Rows:
    """Later assays may bear out one that was held back, or show up one that came when little was known."""
    scores = abs(left_out_scores(system, rows)) / usual
    borne_out = rows.held_back & (scores <= _CONFIRMS)
    if borne_out.any():
        rows = replace(rows, held_back=rows.held_back & ~borne_out)
        scores = abs(left_out_scores(system, rows)) / usual
    while True:
        scores[rows.held_back | rows.forced] = 0
        if not scores.max() > _OUTLIER:
            return rows
        rows = _holding_back(rows, int(scores.argmax()))
        scores = abs(left_out_scores(system, rows)) / usual


def _odd_one_of_a_new_grade(rows: Rows, first: int, last: int) -> int | None:
    """A surprise among a grade's first assays is no shift, as the earliest of them is as likely to be the wrong one.

    That is the one furthest from the grade's median.
    """
    grades = rows.points.grades
    if grades is None:
        return None
    of_grade = np.flatnonzero((grades.of_each == grades.of_each[first]) & ~rows.held_back)
    if first not in of_grade[1:ASSAYS_FOR_A_GRADE] or rows.forced[of_grade[of_grade <= last]].any():
        return None
    so_far = of_grade[of_grade <= first]
    return int(so_far[abs(rows.y[so_far] - np.median(rows.y[rows.believed])).argmax()])


def _is_placeholder(rows: Rows, row: int) -> bool:
    """A lab system that has no result may give 0 or -999 each time. The results of a real shift would differ."""
    is_repeated = row + 1 < len(rows) and rows.y[row + 1] == rows.y[row]
    return bool(is_repeated and is_far_out(_holding_back(rows, row))[row])


def _usual_sizes(errors: Floats, rows: Rows, variance_scale: float) -> Floats:
    """(n,): the recent size of the errors before each row, but never less than the member expects."""
    squares = np.minimum(errors**2 / variance_scale, _ROUGHEST**2)
    roughness = running_mean(squares, ~rows.held_back, _ROUGHNESS_HALF_LIFE, start=1.0)[:-1]
    return np.sqrt(variance_scale * np.maximum(roughness, 1))


def _judge(rows: Rows, row: int, misses: Floats, spreads: Floats) -> tuple[Rows, int]:
    """Decides on a surprising row, from how far it and the next ones lie from what was expected before it.

    Returns the rows as decided, and the first row that is still to be judged.
    """
    size = misses[0]
    ratios = misses / size
    agrees = (ratios > _LEAST_AGREEING) & (ratios < _MOST_AGREEING) & (abs(misses) > _CONFIRMS * spreads)
    if rows.forced[row]:
        rows = _with_shift(rows, row, row, size)
        # If the next assay is back at the old level, it must not be blamed for that.
        if len(misses) > 1 and not agrees[1]:
            rows = _with_shift(rows, row + 1, row + 1, size)
        return rows, row + 1
    if len(misses) > 1:
        witnesses = 1 if abs(size) < _HUGE or rows.forced[row + 1] else _MOST_WITNESSES
        if witnesses < len(misses) and agrees[: witnesses + 1].all():
            return _with_shift(rows, row, row + witnesses, size), row + witnesses + 1
    return _holding_back(rows, row), row + 1


def _holding_back(rows: Rows, row: int) -> Rows:
    held_back = rows.held_back.copy()
    held_back[row] = True
    return replace(rows, held_back=held_back)


def _with_shift(rows: Rows, first: int, last: int, size: float) -> Rows:
    """Adds a shift that began at row `first` and was known from row `last`."""
    # A prediction made before then could not have used the step, so it goes without these rows.
    known = np.where((rows.known > first) & (rows.known <= last), first, rows.known)
    began = float(rows.points.times[first : last + 1].min())
    variance = max((_STEP_FREEDOM * float(size)) ** 2, UPSET_VARIANCE)
    points = replace(rows.points, steps=rows.points.steps.with_jump(began, variance))
    return replace(rows, known=known, points=points)


def _runs(factor: Floats, errors: Floats, usual: Floats) -> list[_Surprise]:
    """Where some assays in a row miss to one side, together by more than chance."""
    # Each array has a column for each first row, and a row for each place in the run.
    count, longest = len(errors), max(_RUN_LENGTHS)
    rows = np.arange(longest)[:, None] + np.arange(count)
    exists = rows < count
    rows[~exists] = count - 1
    blocks = factor[rows[:, None], rows]
    run_errors = errors[rows]
    # A shift of 1 at the start of a run would add this pattern to its errors. Its match with them is the score.
    pattern = np.zeros(rows.shape)
    for place in range(longest):
        pattern[place] = (1 - (blocks[place] * pattern).sum(axis=0)) / blocks[place, place]
    scores = (pattern * run_errors).cumsum(axis=0) / np.sqrt((pattern**2).cumsum(axis=0))
    far_out = exists & (abs(scores) > _OUTLIER * usual)

    runs = []
    for length in _RUN_LENGTHS:
        for first in np.flatnonzero(far_out[length - 1]).tolist():
            block = blocks[:length, :length, first]
            misses = np.sign(scores[length - 1, first]) * (block @ run_errors[:length, first])
            misses /= np.linalg.norm(block, axis=1)
            if misses.min() > _LEAST_SHARE_OF_RUN * abs(misses).max():
                runs.append(_Surprise(first, first + length - 1))
    return runs

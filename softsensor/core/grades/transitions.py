"""The grade at some moments, and what a transition does to the value.

Nothing measures how far a transition has come. So the value moves evenly from the old grade's to the new one's over
the time that a transition lasts, and the interval holds both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from softsensor.core.grades.tag import GradeTag, latest_grades
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.records import Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import project
from softsensor.model import Fit
from softsensor.numerics.types import Bools, Floats


class GradeState(NamedTuple):
    """At one moment."""

    grade: float | None  # None while it is not known
    is_in_transition: bool
    assays: int | None  # of this grade, that the model has taken; None with no model or no grade


@dataclass(frozen=True)
class Transitions:
    """For n moments. Sizes are in product units."""

    states: Sequence[GradeState | None]  # None if the sensor has no grades
    has_a_level: list[bool]  # False for a grade that has no assay
    grades: Floats  # (n,), as the estimate takes them
    correction: Floats  # (n,), what is left of earlier grades in the product
    doubt: Floats  # (n,)


def fits_by_grade(fit: Fit, windows: Window) -> Iterator[tuple[Fit, slice]]:
    """Each run of windows of one grade, with the fit for it. A window that shows no grade gets the last assay's."""
    if fit.grade is None:
        yield fit, slice(None)
        return
    grades = np.nan_to_num(latest_grades(windows), nan=fit.grade)
    edges = [0, *(np.flatnonzero(np.diff(grades)) + 1).tolist(), len(grades)]
    for start, stop in pairwise(edges):
        yield fit.in_grade(float(grades[start])), slice(start, stop)


def is_on_a_known_grade(settings: SensorSettings, fitted: Fitted, windows: Window) -> Bools:
    """(n,): whether each window is past any transition, on a grade that has assays. With no grades, all are."""
    if settings.grade is None or fitted.fit is None:
        return np.ones(len(windows.cells), dtype=bool)
    tag = GradeTag.of(windows, settings)
    return tag.is_known & ~tag.has_changed & np.isin(tag.latest, list(fitted.fit.assays_by_grade))


def find_transitions(settings: SensorSettings, fitted: Fitted, windows: Window, times: Floats) -> Transitions:
    if settings.grade is None:
        nothing = np.zeros(len(times))
        return Transitions([None] * len(times), [True] * len(times), nothing, nothing, nothing)
    tag = GradeTag.of(windows, settings)
    is_in_transition = tag.has_changed
    fit = fitted.fit
    if fit and fit.grade is not None:
        # The change itself may lie in a gap of the readings. The last assay then shows that there was one.
        is_in_transition |= np.isnan(tag.cells[:, -1]) & tag.is_known & (tag.latest != fit.grade)
    states = []
    for grade, is_known, is_changing in zip(tag.latest.tolist(), tag.is_known, is_in_transition.tolist(), strict=True):
        if is_known:
            states.append(GradeState(grade, is_changing, fit.assays_by_grade.get(grade, 0) if fit else None))
        else:
            states.append(GradeState(None, is_changing, None))
    correction, doubt = _left_of_earlier_grades(fitted, tag, is_in_transition, windows, times)
    has_a_level = [state.assays != 0 for state in states]
    return Transitions(states, has_a_level, tag.latest, correction, doubt)


def _left_of_earlier_grades(
    fitted: Fitted, tag: GradeTag, is_in_transition: Bools, windows: Window, times: Floats
) -> tuple[Floats, Floats]:
    correction = np.zeros(len(times))
    doubt = np.zeros(len(times))
    fit, model = fitted.fit, fitted.model
    if fit is None or model is None or not is_in_transition.any():
        return correction, doubt
    grades = np.array(list(fit.assays_by_grade))
    rows = np.flatnonzero(is_in_transition & np.isin(tag.latest, grades))
    if not len(rows):
        return correction, doubt
    cells = project(windows, model.record.inputs, model.record.step)[rows]
    # Each of these is (grades, rows).
    counts = np.array([tag.shows(grade)[rows].sum(axis=1) for grade in grades.tolist()])
    values = np.zeros(counts.shape)
    for place in np.flatnonzero(counts.any(axis=1)):
        values[place] = fit.in_grade(grades[place]).values(cells, times[rows])
    gaps = np.where(counts > 0, values - values[grades.searchsorted(tag.latest[rows]), np.arange(len(rows))], 0)
    correction[rows] = (counts * gaps).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    furthest_old_grade = np.where(counts > 0, abs(gaps - correction[rows]), 0)
    doubt[rows] = furthest_old_grade.max(axis=0)
    return correction, doubt

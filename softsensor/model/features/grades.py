"""Puts the assays of all grades on one level, so that their spread, range and outliers mean what they do with one.

That level is only rough, as it is each grade's median. The kernel term in `kernels/grades.py` finds the rest.
"""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.model.dataset import Dataset
from softsensor.numerics.types import Bools, Floats, Ints

# So many assays show a grade's level, and can outvote one that is wrong.
ASSAYS_FOR_A_GRADE = 3
# In variances of the product within a grade. A median of few assays may be out by two standard deviations. The upper
# limit keeps the equations well conditioned.
_LEAST_LEVEL_VARIANCE = 4.0
_MOST_LEVEL_VARIANCE = 400.0


@dataclass(frozen=True, eq=False)
class Grades:
    """The grades of some points."""

    of_each: Floats  # (n,), the number that stands for the grade
    level_variance: float = _LEAST_LEVEL_VARIANCE  # of a grade's level about its median, in standard scores

    @classmethod
    def of(cls, data: Dataset, spread: float) -> "Grades | None":
        if data.grades is None:
            return None
        # Where the tags explain how the grades differ, the levels must be free to undo the medians.
        between = np.var(list(data.grade_offsets.values()) or [0.0]) / spread**2
        return cls(data.grades, min(_LEAST_LEVEL_VARIANCE + float(between), _MOST_LEVEL_VARIANCE))

    def __getitem__(self, rows: Bools | Ints | slice) -> "Grades":
        return replace(self, of_each=self.of_each[rows])

    def is_known(self, known: Ints) -> Bools:
        """(n,): whether each row's grade is among those of the first `known` (n,) rows."""
        _, first_rows, places = np.unique(self.of_each, return_index=True, return_inverse=True)
        return np.asarray(first_rows[places] < known)


def on_one_level(data: Dataset, centre: float | None = None) -> Dataset:
    """The assays with each grade's median moved to `centre`, or to the median of them all."""
    if data.grades is None:
        return data
    is_finite = np.isfinite(data.values)
    centre = _middle(data.values[is_finite]) if centre is None else centre
    offsets = {
        grade: _middle(data.values[is_finite & (data.grades == grade)]) - centre
        for grade in np.unique(data.grades[is_finite]).tolist()
    }
    return replace(data, values=data.values - offsets_of(data.grades, offsets), grade_offsets=offsets)


def offsets_of(grades: Floats, offsets: dict[float, float]) -> Floats:
    """What was taken out of the assays of each of these grades. Nothing was for a grade that has none."""
    return np.array([offsets.get(grade, 0.0) for grade in grades.tolist()])


def _middle(values: Floats) -> float:
    """Always one of the values, as the mean of a right assay and a mistyped one is near neither."""
    return float(np.quantile(values, 0.5, method="lower"))

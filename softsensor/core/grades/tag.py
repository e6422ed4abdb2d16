"""What the grade tag says in some windows. An assay's window is stored, so its grade outlives the readings."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from softsensor.core.records import Window
from softsensor.core.settings import GRADE, SensorSettings
from softsensor.core.signals.history import project
from softsensor.numerics.types import Bools, Floats

# In steps of the window. A grade is carried forward so far, so that a short fault of its tag does not shed the loop.
_CARRIED_STEPS = 3
# A cell is a mean, which gives back a constant only to within rounding.
_RELATIVE_ROUNDING = 1e-10
_ABSOLUTE_ROUNDING = 0.01


@dataclass(frozen=True)
class GradeTag:
    """For n windows."""

    cells: Floats  # (n, ages), newest first, as far back as a transition lasts
    latest: Floats  # (n,), the last grade in the window; NaN if it has none
    is_known: Bools  # (n,): that grade is recent enough to stand for the present

    @classmethod
    def of(cls, windows: Window, settings: SensorSettings) -> "GradeTag":
        assert settings.grade
        cells = _cells(windows)
        steps = ceil((settings.grade.transition or settings.lag_range) / windows.step)
        is_known = np.isfinite(cells[:, : _CARRIED_STEPS + 1]).any(axis=1)
        return cls(cells[:, : steps + 1], latest_grades(windows), np.asarray(is_known))

    def shows(self, grade: Floats | float) -> Bools:
        """(n, ages): the cells that lie wholly in a grade."""
        grades = np.reshape(grade, (-1, 1))
        return np.asarray(abs(self.cells - grades) <= _ABSOLUTE_ROUNDING + _RELATIVE_ROUNDING * abs(grades))

    @property
    def has_changed(self) -> Bools:
        """(n,): the tag has shown another grade within the time that a transition lasts."""
        return np.asarray((np.isfinite(self.cells) & ~self.shows(self.latest)).any(axis=1))


def latest_grades(windows: Window) -> Floats:
    """(n,): the last grade in each window; NaN if it has none."""
    cells = _cells(windows)
    ages = np.isfinite(cells).argmax(axis=1)
    latest = cells[np.arange(len(cells)), ages]
    return np.asarray(np.where(ages == 0, latest, latest.round()))


def _cells(windows: Window) -> Floats:
    return project(windows, (GRADE,), windows.step)[..., 0]

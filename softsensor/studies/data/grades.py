"""Finds a grade among an export's text columns, for a study that has no config.

Only the column's own course counts. The lab's values play no part, so the choice cannot flatter the error.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from softsensor.adapters.files import match_columns
from softsensor.core.records import LabResult
from softsensor.core.settings import GRADE, SensorSettings
from softsensor.core.signals.readings import TagSeries
from softsensor.core.signals.words import number_of
from softsensor.numerics.types import Floats

_NAMED_LIKE_A_GRADE = re.compile(r"grade|product|recipe|mode|campaign", re.IGNORECASE)
# A shift's name changes too often for a level to be learnt, and a batch number never comes back.
_FEWEST_ASSAYS_IN_A_RUN = 4
_MOST_GRADES = 30
# A column that is mostly blank is a remark, and would cost the assays that have none.
_LEAST_SHARE_KNOWN = 0.8


def find_grade(worded: Mapping[str, TagSeries], results: Sequence[LabResult]) -> str | None:
    """Of several columns that could be it, one whose name says so comes first."""
    drawn_at = np.array([result.drawn_at for result in results])
    found = [name for name, tag in worded.items() if _runs_like_a_grade(tag, drawn_at)]
    return min(found, key=lambda name: not _NAMED_LIKE_A_GRADE.search(name), default=None)


def grade_names(columns: Mapping[str, TagSeries], settings: SensorSettings) -> dict[float, str]:
    """The words of the sensor's grade column, by their numbers."""
    if settings.grade is None:
        return {}
    column = match_columns({GRADE: settings.grade.column}, columns)[GRADE]
    return {number_of(word): word for word in columns[column].states}


def _runs_like_a_grade(tag: TagSeries, drawn_at: Floats) -> bool:
    if not 2 <= len(tag.states) <= _MOST_GRADES:
        return False
    at_draws = np.append(np.nan, tag.values)[tag.times.searchsorted(drawn_at, side="right")]
    known = at_draws[np.isfinite(at_draws)]
    runs = 1 + int(np.count_nonzero(np.diff(tag.values[np.isfinite(tag.values)])))
    return len(known) >= max(_LEAST_SHARE_KNOWN * len(drawn_at), _FEWEST_ASSAYS_IN_A_RUN * runs)

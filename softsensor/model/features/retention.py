"""Which assays to keep when there are too many."""

import numpy as np

from softsensor.model.dataset import Dataset
from softsensor.model.features.inputs import without_absurd
from softsensor.model.features.lags import known_mean
from softsensor.numerics.distances import squared_distances, squared_norms
from softsensor.numerics.scaling import NO_FENCES, standardised
from softsensor.numerics.types import Bools, Floats, Ints

# The recent assays show the plant as it is. The rest of the room remembers rare operating regions.
_RECENT_SHARE = 0.75
# So many of a grade's last assays are kept, however old, so that its level is known when it returns.
_KEPT_OF_A_GRADE = 10
# In standard deviations. One faulty reading must not outweigh a region that is rare in several inputs.
_FURTHEST = 5.0
# Stands for the distance of a row that is already chosen, and is below any real one.
_CHOSEN = -1.0


def bounded(data: Dataset, size: int) -> Ints:
    """At most `size` rows: the recent ones, then again and again the one furthest from all that are chosen."""
    rows = np.flatnonzero(np.isfinite(data.values))
    if len(rows) <= size:
        return rows
    places = _operating_points(data)[rows]
    chosen = np.arange(len(rows)) >= len(rows) - int(_RECENT_SHARE * size)
    if data.grades is not None:
        chosen[_last_of_each_grade(data.grades[rows], chosen)[: (size - chosen.sum()) // 2]] = True
    distances = np.where(chosen, _CHOSEN, squared_distances(places, places[chosen]).min(axis=1))
    for _ in range(size - chosen.sum()):
        # Searching backwards makes the newer of two equals win.
        furthest = len(rows) - 1 - distances[::-1].argmax()
        distances = np.minimum(distances, squared_norms(places - places[furthest]))
        chosen[furthest] = True
        distances[furthest] = _CHOSEN
    return rows[chosen]


def _last_of_each_grade(grades: Floats, chosen: Bools) -> Ints:
    """The rows that are not yet chosen. Every grade's last comes first, then every grade's last but one, and so on."""
    later_of_its_grade = np.triu(grades[:, None] == grades, 1).sum(axis=1)
    rows = np.flatnonzero(~chosen & (later_of_its_grade < _KEPT_OF_A_GRADE))[::-1]
    return rows[np.argsort(later_of_its_grade[rows], kind="stable")]


def _operating_points(data: Dataset) -> Floats:
    """Each input's level (n, inputs) in standard scores. The assay plays no part, or typing errors would be kept."""
    levels = known_mean(without_absurd(data.windows))
    return standardised(levels, NO_FENCES).clip(-_FURTHEST, _FURTHEST)

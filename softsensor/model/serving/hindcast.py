"""The members solved on the assays, and what they would have said at each draw."""

from typing import NamedTuple

import numpy as np

from softsensor.errors import UserError
from softsensor.model.dataset import Dataset
from softsensor.model.features.grades import offsets_of, on_one_level
from softsensor.model.features.points import Points
from softsensor.model.features.retention import bounded
from softsensor.model.features.rows import Rows
from softsensor.model.features.units import Scored
from softsensor.model.hyperparameters import Hyperparameters
from softsensor.model.members.blend import Blend, optimism_of_curves, was_foretold
from softsensor.model.members.reuse import Shelf
from softsensor.model.members.screening import screen
from softsensor.model.members.solved import SolvedMember
from softsensor.model.members.system import System
from softsensor.model.serving.sane_range import SaneRange
from softsensor.numerics.types import Floats, Ints

# Only a retune retires assays, so between retunes a fit takes this many times `max_assays`.
_OVERFLOW = 1.25
# A refit tries the windows as they were read, without every doubtful offset, and without those that assays confirm.
_VERSIONS_OF_WINDOWS = 3


class _Worked(NamedTuple):
    scored: Scored
    points: Points
    systems: list[System]


class Workings:
    """What earlier hindcasts worked out. It makes the next one quicker, and changes its result only by rounding.

    It holds several matrices over the assays for each member, so a sensor does not keep it from one assay to the next.
    """

    def __init__(self) -> None:
        self._model: Hyperparameters | None = None
        self._shelf = Shelf[_Worked](_VERSIONS_OF_WINDOWS)

    def systems(self, model: Hyperparameters, assays: Dataset) -> tuple[Rows, list[System]]:
        """The rows of the assays, and each member's equations on them."""
        if model is not self._model:
            self._model = model
            self._shelf = Shelf[_Worked](_VERSIONS_OF_WINDOWS)
        draws = np.column_stack([assays.drawn_at, assays.windows.reshape(len(assays.values), -1)])
        shared, earlier = self._shelf.nearest(draws)
        if earlier is None:
            scored = model.units.scored(assays.windows)
            rows = model.units.rows(assays, scored)
            systems = [System.of(member, rows) for member in model.members]
        else:
            scored = earlier.scored.first(shared)
            if shared < len(draws):
                scored = scored.followed_by(model.units.scored(assays.windows[shared:]))
            rows = model.units.rows(assays, scored)
            rows.points.take_features(earlier.points, shared)
            systems = [system.continued(shared, rows) for system in earlier.systems]
        self._shelf.put(draws, _Worked(scored, rows.points, systems), earlier, shared)
        return rows, systems


class Hindcast:
    held: dict[int, str]  # the rows that were held back, and why
    forward: Floats  # (n,), each assay's estimate from those reported by its draw; NaN for the first few

    def __init__(self, model: Hyperparameters, data: Dataset, workings: Workings | None = None) -> None:
        used = bounded(data, int(_OVERFLOW * model.max_assays))
        if not len(used):
            raise UserError("there is no assay with a finite value; enter or import assays")
        self.model = model
        units = model.units
        self.assays = assays = on_one_level(data[used] if len(used) < len(data.values) else data, units.centre)
        rows, systems = (workings or Workings()).systems(model, assays)
        # The leader screens the assays for all the members.
        self.rows = rows = screen(systems[0], rows)
        self.members = [SolvedMember(system, rows) for system in systems]

        self.was_tuned_on = assays.reported_at <= model.tuned_until
        optimism = optimism_of_curves(model.members, self.was_tuned_on, model.assays)
        forwards = np.array([solved.forward.values for solved in self.members])
        self.blend = Blend.of(forwards, rows, model.members[0].is_static, optimism)

        offsets = np.zeros(len(used)) if assays.grades is None else offsets_of(assays.grades, assays.grade_offsets)
        believed = rows.believed
        self.sane = SaneRange.of(assays.values[believed], offsets[believed], units.spread)
        expected = self.sane.in_grade(units.in_plant_units(self.blend.forward), offsets)
        self.forward = np.full(len(data.values), np.nan)
        self.forward[used] = np.where(was_foretold(rows), expected, np.nan)
        self.held = _reasons_to_hold_back(data.values, used[rows.held_back], expected[rows.held_back])

    def gains(self) -> Floats:
        """(inputs,): the settled change of the product for one unit of each input."""
        units = self.model.units
        settled = np.array([solved.response().sum(axis=1) for solved in self.members])
        weights = self.blend.weighting.with_every_input[:, 0]
        return np.asarray(weights @ settled * units.inputs.per_unit * units.spread)


def _reasons_to_hold_back(values: Floats, outliers: Ints, expected: Floats) -> dict[int, str]:
    reasons = dict.fromkeys(np.flatnonzero(~np.isfinite(values)).tolist(), "it is not a finite number")
    for row, estimate in zip(outliers.tolist(), expected, strict=True):
        reasons[row] = (
            f"{values[row]:g} is far from what the tags and the other assays give ({estimate:.4g}), "
            "and no later assay has confirmed it; correct it, or force it in if it is right"
        )
    return reasons

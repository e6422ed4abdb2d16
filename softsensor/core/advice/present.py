"""What a question about the present starts from. It is a copy, so the answer can be worked out away from the loop."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from softsensor.core.advice.ahead import moved_on, present_levels, rest_of_transition
from softsensor.core.advice.experience import Experience
from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.output.status import Assessment
from softsensor.core.records import Window
from softsensor.core.signals.derived.calculated import by_name, calculate
from softsensor.core.signals.history import project
from softsensor.errors import DeclinedError
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.types import Floats


class Course(NamedTuple):
    """Each is (m,): the value to come, and half of its interval."""

    value: Floats
    half_width: Floats


@dataclass(frozen=True)
class Standpoint:
    """What the engine hands out."""

    at: float
    assessment: Assessment
    window: Window  # as the model saw it
    fitted: Fitted
    snapshot: TrainingSnapshot


class Present:
    """The serving fit with the window of this moment. Raises DeclinedError if the sensor shows no value."""

    def __init__(self, standpoint: Standpoint) -> None:
        fitted, shown = standpoint.fitted, standpoint.assessment.shown
        if shown is None or fitted.fit is None or fitted.model is None:
            raise DeclinedError(f"the sensor shows no value ({standpoint.assessment.reason}); ask again when it does")
        self.standpoint = standpoint
        self.at = standpoint.at
        self.shown = shown
        grade = standpoint.assessment.grade
        self.fit = fitted.fit if grade is None else fitted.fit.in_grade(grade)
        self.record = fitted.model.record
        self.inputs = self.record.inputs
        self._settings = settings = standpoint.snapshot.settings
        # The model's inputs, and then the further tags that they are calculated from. `levels` has one for each.
        self.signals = (*self.inputs, *sorted(settings.resting_on(self.inputs).difference(self.inputs)))
        self.calculated = set(settings.calculation_order).intersection(self.signals)
        cells = project(standpoint.window, self.signals, self.record.step)
        self._cells = cells[:, : len(self.inputs)]
        self.levels = present_levels(cells)
        self.spec = settings.spec_of(grade)
        self.settling_time = WINDOW_STEPS * self.record.step

    @cached_property
    def experience(self) -> Experience:
        snapshot = replace(self.standpoint.snapshot, offsets=self.standpoint.fitted.offsets)
        return Experience(self.signals, snapshot.select(self.signals, self.record.step).data, self.calculated)

    def sources_of(self, name: str) -> set[str]:
        """The signal itself, and all that it is calculated from."""
        return self._settings.resting_on([name])

    def followers(self, places: list[int]) -> list[int]:
        """The places of the calculated inputs that move with the signals at these places."""
        moved = {self.signals[place] for place in places}
        calculated = [place for place, name in enumerate(self.signals) if name in self.calculated]
        return [place for place in calculated if moved & self.sources_of(self.signals[place])]

    def levels_with(self, places: list[int], settings: Floats) -> Floats:
        """The levels (..., signals) once the signals at these places have these settings (..., places)."""
        moved = np.tile(self.levels, (*settings.shape[:-1], 1))
        moved[..., places] = settings
        before, after = (calculate(self._settings, by_name(self.signals, levels)) for levels in (self.levels, moved))
        for place in self.followers(places):
            moved[..., place] += after[self.signals[place]] - before[self.signals[place]]
        return moved

    def course(self, levels: Floats, waits: Floats) -> Course:
        """If the inputs stay at `levels`, (m, signals) or (signals,), until `waits` (m,) seconds from now.

        It starts from what is shown, so that the course has every correction and doubt that the present value has.
        """
        windows = np.concatenate([self._cells[None], self.windows(levels, waits)])
        estimates = self.fit.predict_many(windows, self.at + np.append(0, waits))
        variances = (estimates.upper - estimates.value) ** 2
        added_variance = np.maximum(variances[1:] - variances[0], 0)
        window = replace(self.standpoint.window, cells=self.standpoint.window.cells[None])
        of_transition = rest_of_transition(self._settings, self.standpoint.fitted, window, np.array([self.at]), waits)
        value = self.shown.value + estimates.value[1:] - estimates.value[0] + of_transition[:, 0]
        return Course(value, np.sqrt((self.shown.upper - self.shown.value) ** 2 + added_variance))

    def windows(self, levels: Floats, waits: Floats) -> Floats:
        """(m, ages, inputs)."""
        each = np.broadcast_to(levels[..., : len(self.inputs)], (len(waits), len(self.inputs)))
        steps = waits / self.record.step
        return np.array([moved_on(self._cells, *row) for row in zip(each, steps.tolist(), strict=True)])

"""The setting of one input that brings the settled value to a target, or keeps it on spec."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.advice.present import Present
from softsensor.core.advice.spec import off_spec_chance
from softsensor.core.advice.whatif import Response, check_effects_are_known, course_after, movable_places, respond
from softsensor.errors import DeclinedError, UserError
from softsensor.numerics.types import Floats

# Settings are tried on a grid. The response is smooth, so a straight line between two of them is close enough.
_SETTINGS_TRIED = 97


@dataclass(frozen=True)
class Recommendation:
    response: Response  # to the step that is recommended
    is_at_limit: bool = False  # a setting further out might do too, but the assays do not cover it


class _Sweep:
    """The settled value at each setting of one input that the assays cover."""

    def __init__(self, present: Present, name: str) -> None:
        self._present = present
        [self._place] = movable_places(present, [name])
        self.level = float(present.levels[self._place])
        settings = np.linspace(*present.experience.settings_of(self._place, self.level), _SETTINGS_TRIED)
        check_effects_are_known(present, [self._place])
        moved = present.levels_with([self._place], settings[:, None])
        is_covered = present.experience.covers(moved, present.followers([self._place]))
        if not is_covered.any():
            raise DeclinedError(f"what is calculated from {name} is outside its known range; draw a sample")
        self.settings = settings[is_covered]
        waits = np.full(len(self.settings), present.settling_time)
        self.value, self.half_width, change, change_half_width = course_after(present, moved[is_covered], waits)
        if (abs(change) <= change_half_width).all():
            raise DeclinedError(f"the effect of {name} is too small to tell from none; move another input")
        self.span = f"{name} from {self.settings[0]:.4g} to {self.settings[-1]:.4g}, which is what the assays cover"

    def crossings(self, excess: Floats) -> Floats:
        """The settings, rising, at which `excess` passes through zero."""
        rows = np.flatnonzero((excess[:-1] >= 0) != (excess[1:] >= 0))
        share = excess[rows] / (excess[rows] - excess[rows + 1])
        return np.asarray(self.settings[rows] + share * (self.settings[rows + 1] - self.settings[rows]))

    def response_at(self, setting: float) -> Response:
        moved = self._present.levels_with([self._place], np.array([setting]))
        return respond(self._present, moved, [self._place])


def reach(present: Present, name: str, target: float) -> Recommendation:
    """Of the settings that settle at the target, the nearest to the present one."""
    sweep = _Sweep(present, name)
    settings = sweep.crossings(sweep.value - target)
    if not len(settings):
        raise DeclinedError(
            f"{target:g} is out of reach: the value settles between {sweep.value.min():.4g} and "
            f"{sweep.value.max():.4g} for {sweep.span}; choose a nearer target, or move another input"
        )
    return Recommendation(sweep.response_at(settings[abs(settings - sweep.level).argmin()]))


def stay_on_spec(present: Present, name: str, chance: float, most: bool = False) -> Recommendation:
    """The least setting, or the most, at which the settled product is on spec with that chance."""
    spec = present.spec
    if spec is None:
        raise UserError("the sensor has no spec for this product; set `spec` in its config, or give a target")
    if not 0 < chance < 1:
        raise UserError("the chance of staying on spec must lie between 0 and 100%; try 95%")
    sweep = _Sweep(present, name)
    on_spec = 1 - off_spec_chance(spec, sweep.value, present.fit.without_lab_noise(sweep.half_width))
    if on_spec.max() < chance:
        raise DeclinedError(
            f"the chance of being on spec is at most {on_spec.max():.1%} for {sweep.span}; "
            "accept a lower chance, or move another input"
        )
    end = -1 if most else 0
    if on_spec[end] >= chance:
        return Recommendation(sweep.response_at(sweep.settings[end]), is_at_limit=True)
    return Recommendation(sweep.response_at(sweep.crossings(on_spec - chance)[end]))

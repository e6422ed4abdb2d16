"""What the product will do if some inputs are stepped now, and nothing else is moved."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from softsensor.core.advice.moves import Move
from softsensor.core.advice.present import Present
from softsensor.core.advice.spec import off_spec_chance
from softsensor.core.records import Status
from softsensor.errors import DeclinedError, UserError
from softsensor.model import WINDOW_STEPS
from softsensor.numerics.types import Floats

# An input with less weight than this may be anywhere without making an answer about the others a guess.
_WEIGHT_THAT_MATTERS = 0.1
_INPUTS_LISTED = 20


@dataclass(frozen=True)
class Step:
    input: str
    before: float
    after: float


@dataclass(frozen=True)
class Response:
    """Each array is (m,), from now until the product has settled."""

    at: float
    steps: tuple[Step, ...]
    waits: Floats  # seconds from now
    value: Floats
    half_width: Floats  # of the interval that would hold an assay
    change: Floats  # the part of the value that is due to the steps
    change_half_width: Floats
    off_spec: Floats | None  # None if there is no spec
    caution: str  # why the sensor's status is not good; empty if it is


def outlook(present: Present) -> Response:
    """With no step."""
    return respond(present, present.levels, [])


def what_if(present: Present, moves: Mapping[str, Move]) -> Response:
    """Raises DeclinedError where the assays cannot tell."""
    if not moves:
        return outlook(present)
    places = movable_places(present, list(moves))
    settings = [
        move.applied_to(float(present.levels[place])) for place, move in zip(places, moves.values(), strict=True)
    ]
    moved = present.levels_with(places, np.array(settings))
    present.experience.check_range(moved, places)
    present.experience.check_own_moves(present.levels, moved, places)
    present.experience.check_range(moved, present.followers(places))
    check_effects_are_known(present, places)
    return respond(present, moved, places)


def movable_places(present: Present, names: list[str]) -> list[int]:
    """Their places among the signals. Raises DeclinedError if the present is no point to move them from."""
    places = [_movable_place(present, name) for name in names]
    responses = present.record.responses
    weighty = [place for place, name in enumerate(present.inputs) if responses[name].weight >= _WEIGHT_THAT_MATTERS]
    present.experience.check_operating_point(present.levels, weighty)
    return places


def _movable_place(present: Present, name: str) -> int:
    movable = [signal for signal in present.signals if signal not in present.calculated]
    if name in present.calculated:
        sources = [signal for signal in movable if signal in present.sources_of(name)]
        raise UserError(f"{name} is calculated; move what it is calculated from: {', '.join(sources)}")
    if name not in movable:
        raise UserError(f"the model has no input {name!r}; name one of {', '.join(movable[:_INPUTS_LISTED])}")
    place = present.signals.index(name)
    for needed in (place, *present.followers([place])):
        if np.isnan(present.levels[needed]):
            raise DeclinedError(
                f"{present.signals[needed]} has no good reading now, so there is nothing to move from; check it first"
            )
    if name in present.standpoint.fitted.shifted_inputs:
        raise DeclinedError(f"the instrument of {name} seems to have shifted; set it right, or declare the change")
    return place


def check_effects_are_known(present: Present, places: list[int]) -> None:
    """A model that has dropped an input would answer that it does nothing, and with no doubt."""
    responses = present.record.responses
    for place in places:
        name = present.signals[place]
        affected = [present.signals[one] for one in (place, *present.followers([place]))]
        if not any(responses[one].weight for one in affected if one in responses):
            raise DeclinedError(
                f"the assays have shown no effect of {name}, so the model leaves it out; step {name} alone, "
                "and draw samples"
            )


def respond(present: Present, moved: Floats, places: list[int]) -> Response:
    waits = np.linspace(0, present.settling_time, WINDOW_STEPS + 1)
    value, half_width, change, change_half_width = course_after(present, moved, waits)
    spec, assessment = present.spec, present.standpoint.assessment
    return Response(
        at=present.at,
        steps=tuple(
            Step(present.signals[place], float(present.levels[place]), float(moved[place])) for place in places
        ),
        waits=waits,
        value=value,
        half_width=half_width,
        change=change,
        change_half_width=change_half_width,
        off_spec=off_spec_chance(spec, value, present.fit.without_lab_noise(half_width)) if spec else None,
        caution="" if assessment.status is Status.GOOD else assessment.reason,
    )


def course_after(present: Present, moved: Floats, waits: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The value and its half width, then the change and its half width, if the inputs step to `moved`."""
    unmoved = present.course(present.levels, waits)
    if np.array_equal(moved, present.levels, equal_nan=True):
        return unmoved.value, unmoved.half_width, np.zeros(len(waits)), np.zeros(len(waits))
    # The model guesses a missing input from the others, and that guess must not follow the move.
    is_missing = np.isnan(present.levels)
    before, after = (np.where(is_missing, present.experience.usual, levels) for levels in (present.levels, moved))
    change = present.fit.changes(present.windows(before, waits), present.windows(after, waits), present.at + waits)
    return unmoved.value + change.value, np.hypot(unmoved.half_width, change.half_width), *change

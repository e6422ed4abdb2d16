"""The evaporator's true answer to a step in one input, to judge a model's answer by."""

from copy import deepcopy

import numpy as np

from softsensor.errors import UserError
from softsensor.numerics.types import Floats
from softsensor.simulator.evaporator import Evaporator


def step_response(plant: Evaporator, tag: str, change: float, minutes: int = 240) -> Floats:
    """What the step adds to Lout in g/L, at each minute from 0 to `minutes`, if all else stays as it is now.

    `change` is in the tag's unit. The plant itself is left as it was.
    """
    if not plant.running:
        raise UserError("the plant is in a stop, where it answers no input; step it past the stop first")
    unmoved = deepcopy(plant)
    unmoved.keep_steady()
    moved = deepcopy(unmoved)
    moved.move(tag, change)
    response = np.zeros(minutes + 1)
    for minute in range(minutes + 1):
        for twin in (unmoved, moved):
            twin.step_to(plant.now + 60 * minute)
        response[minute] = moved.truth - unmoved.truth
    return response

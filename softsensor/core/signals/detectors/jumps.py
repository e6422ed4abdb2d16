"""Notices a reading that steps further than its tag usually does, as one does when an instrument shifts.

Assays alone need many rounds to prove a shift of about twice their own error. The tag shows it in two samples.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from softsensor.numerics.types import Bools, Floats

# The limit is a multiple of the third-largest usual step, so that it does not hang on one odd step.
_STEPS_KEPT = 3
_MARGIN = 1.4
# As a share of the step. On a ramp, the readings to either side of a step move by as much as the step itself.
_MOST_UNREST = 0.6
_ROWS_FOR_TWICE_THE_MARGIN = 400
_ROWS_TO_LEARN = 200
_JUMPS_KEPT_FOR_EACH_INPUT = 40


class Jump(NamedTuple):
    at: float  # the reading that confirmed it, which is the second after the step
    input: str
    size: float


@dataclass
class JumpMemory:
    largest: Floats  # (inputs, _STEPS_KEPT), rising
    rows: Floats  # (inputs,), the steps that were compared so far

    @classmethod
    def blank(cls, inputs: int) -> "JumpMemory":
        return cls(np.zeros((inputs, _STEPS_KEPT)), np.zeros(inputs))


class Jumps:
    def __init__(self, inputs: tuple[str, ...]) -> None:
        self._inputs = inputs
        self.memory = JumpMemory.blank(len(inputs))
        self.found: list[Jump] = []

    def find(self, times: Floats, readings: Floats, comparable: Bools) -> None:
        """`readings` (4, n, inputs) has each row's value and the three usable ones before it, the newest first.

        So an input that comes back from a bad spell is compared with what it read before that spell.
        """
        memory = self.memory
        new, old = readings[:2], readings[2:]
        # An instrument shifts at once. A spike, or a move of the plant, goes on in the readings to either side.
        rises = (new[0] + new[1] - old[0] - old[1]) / 2
        unrest = abs(new[0] - new[1]) + abs(old[0] - old[1])
        steps = np.where(unrest < _MOST_UNREST * abs(rises), abs(rises), 0)
        counts = memory.rows + comparable.cumsum(axis=0)
        for row, tag in zip(*(comparable & (steps > memory.largest[:, 0])).nonzero(), strict=True):
            largest, size = memory.largest[tag], steps[row, tag]
            if counts[row, tag] > _ROWS_TO_LEARN and size > _margin(counts[row, tag]) * largest[0]:
                rise = float(rises[row, tag])
                self.found = _latest([*self.found, Jump(float(times[row]), self._inputs[tag], rise)])
            elif size > largest[0]:
                largest[0] = size
                largest.sort()
        memory.rows = counts[-1].copy()

    def add(self, jumps: list[Jump]) -> None:
        self.found = _latest(sorted({*self.found, *jumps}))

    def learn_from(self, other: "Jumps") -> None:
        self.memory.largest = np.maximum(self.memory.largest, other.memory.largest)
        self.memory.rows = np.maximum(self.memory.rows, other.memory.rows)
        self.add(other.found)


def _margin(rows: float) -> float:
    """A short history has not shown the tag's rarer steps yet."""
    return float(_MARGIN * (1 + (_ROWS_FOR_TWICE_THE_MARGIN / rows) ** 0.5))


def _latest(jumps: list[Jump]) -> list[Jump]:
    """One input that often jumps must not push out the others' jumps."""
    seen: Counter[str] = Counter()
    kept = []
    for jump in reversed(jumps):
        seen[jump.input] += 1
        if seen[jump.input] <= _JUMPS_KEPT_FOR_EACH_INPUT:
            kept.append(jump)
    return kept[::-1]

"""Which grade the evaporator makes. It depends only on the seed and the date.

A grade is made by blending wash water or fresh caustic into the product. No tag measures that stream, so a model can
learn a grade's level only from the grade's name and the lab.
"""

import math
from functools import lru_cache

import numpy as np

from softsensor.simulator.process.streams import Stream

GRADES = {"A": -20.0, "B": 0.0, "C": 20.0}  # what the blending adds to the product, in g/L
USUAL_RUN = 3 * 86400.0  # each run starts up to a day late, so it lasts two to four days
MIXING_LAG = 20 * 60.0  # of each of the two tanks that the blend passes; a change is 98% done after two hours


def grade_at(seed: int, at: float) -> str:
    """The grade that is ordered. The product takes a while to follow."""
    return _grade_of(seed, _run_at(seed, at))


def blending_at(seed: int, at: float) -> float:
    """What the blending adds to the product as it leaves the tanks, in g/L."""
    run = _run_at(seed, at)
    old, new = GRADES[_grade_of(seed, run - 1)], GRADES[_grade_of(seed, run)]
    lags = (at - _start_of(seed, run)) / MIXING_LAG
    share_to_go = (1 + lags) * math.exp(-lags)
    return new + share_to_go * (old - new)


def _run_at(seed: int, at: float) -> int:
    run = int(at // USUAL_RUN)
    return run if at >= _start_of(seed, run) else run - 1


@lru_cache
def _start_of(seed: int, run: int) -> float:
    minutes_late = int(np.random.default_rng([seed, Stream.GRADE_CHANGES, run]).integers(24 * 60))
    return run * USUAL_RUN + 60.0 * minutes_late


@lru_cache
def _grade_of(seed: int, run: int) -> str:
    """An even run takes any grade, and an odd run differs from both neighbours. So no run needs the whole past."""
    choices = list(GRADES)
    if run % 2:
        neighbours = _grade_of(seed, run - 1), _grade_of(seed, run + 1)
        choices = [grade for grade in GRADES if grade not in neighbours]
    return choices[np.random.default_rng([seed, Stream.GRADES, run]).integers(len(choices))]

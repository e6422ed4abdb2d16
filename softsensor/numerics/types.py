"""Names for the array and callback types used throughout."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
# Picks rows of an array.
Subset = slice | Ints
ALL = slice(None)
TunerName = Literal["gep", "pso", "ga", "annealing", "grid"]
# Called with the share done, 0 to 1, and what is happening.
Progress = Callable[[float, str], None]


def no_progress(done: float, doing: str) -> None:
    """The `Progress` of a caller that is not watching."""


def stage(progress: Progress, start: float, end: float, name: str = "") -> Progress:
    """The progress of one part of a run, under its own name if given."""
    return lambda done, doing: progress(start + done * (end - start), name or doing)

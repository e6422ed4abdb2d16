"""What a model learns from."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from softsensor.numerics.types import Bools, Floats, Ints, TunerName

# A window has the current value and this many steps before it, so step = lag_range / WINDOW_STEPS.
WINDOW_STEPS = 40


@dataclass(frozen=True)
class Dataset:
    """Assays in order of report time, each with the tags before its draw."""

    drawn_at: Floats  # (n,)
    reported_at: Floats  # (n,)
    values: Floats  # (n,)
    windows: Floats  # (n, WINDOW_STEPS + 1, inputs), newest row first, NaN where there was no good value
    forced: Bools  # (n,), never held back
    breaks: Floats  # (k,), rising: times of known upsets, such as a cleaning, after which the bias may jump
    step: float
    # (k, 2): a draw time and a size, for each shift of the level that an input's instrument may have caused
    shifts: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    grades: Floats | None = None  # (n,), the number that stands for each assay's grade; None if there are no grades
    grade_offsets: dict[float, float] = field(default_factory=dict)  # what was taken out of each grade's values
    replicates: Ints | None = None  # (n,), how many results each value is the mean of; None if one each

    def __getitem__(self, rows: Ints | slice) -> "Dataset":
        names = ("drawn_at", "reported_at", "values", "windows", "forced")
        grades = None if self.grades is None else self.grades[rows]
        replicates = None if self.replicates is None else self.replicates[rows]
        return replace(
            self, grades=grades, replicates=replicates, **{name: getattr(self, name)[rows] for name in names}
        )


@dataclass(frozen=True)
class TrainingOptions:
    inputs: tuple[str, ...]
    dead_times: tuple[float | None, ...]  # seconds; None is learnt
    lags: tuple[float | None, ...]
    signs: tuple[int, ...]  # expected sign of each steady-state gain; 0 for none
    kernel: Literal["dynamic", "rbf"] = "dynamic"
    tuner: TunerName = "gep"
    seed: int = 0
    max_assays: int = 400

"""Tag values over time, with their quality."""

from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softsensor.numerics.types import Floats

Codes = NDArray[np.uint8]


class Quality(IntEnum):
    """The numbers are stored, so they never change. An array is compared with a `value` far quicker than a member."""

    GOOD = 0
    BAD = 1
    MISSING = 2
    STALE = 3
    FROZEN = 4
    OUT_OF_RANGE = 5
    SPIKE = 6
    MAINTENANCE = 7
    OVERRIDDEN = 8  # a person has forced the value in the control system
    LIMITED = 9  # at the end of the instrument's range, as the server says
    COLLAPSED = 10  # near zero, though it is usually steady well above that
    SATURATED = 11  # it keeps coming back to exactly the same highest or lowest value
    # The model's gain would put the product far outside its range. This depends on the model, so it is never stored.
    IMPLAUSIBLE = 12


@dataclass(frozen=True)
class TagSeries:
    """One tag as a historian gives it. A value holds until the next one."""

    times: Floats  # (n,), rising
    values: Floats  # (n,), NaN where the source said that there is no value
    _: KW_ONLY
    reported_at: Floats | None = None  # (n,), when each value became known, if the source says
    states: tuple[str, ...] = ()  # for a tag of words, such as grades; each value is then a place in this list


@dataclass(frozen=True)
class Readings:
    """One sensor's tags side by side, in the order of `read_tags` in its settings."""

    times: Floats  # (n,), rising
    values: Floats  # (n, inputs), NaN where there is no number
    quality: Codes  # (n, inputs)

    @property
    def good_values(self) -> Floats:
        """NaN where the quality is not good."""
        return np.where(self.quality == Quality.GOOD.value, self.values, np.nan)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Readings":
        return Readings(self.times[rows], self.values[rows], self.quality[rows])


def with_nulls(values: Floats) -> Any:
    """As plain lists for JSON, with None where there is no finite number."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()

"""Where an input usually sits, so that a live value in another unit can be noticed."""

from dataclasses import dataclass
from math import log

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.detectors.stops import is_not_running
from softsensor.core.signals.readings import Readings

_UNIT_FACTORS = [factor**power for factor in (3.6, 10, 60, 100, 1e3, 3600, 1e5, 1e6) for power in (1, -1)]
# A tag that history shows as flat may still drift a little.
_LEAST_MARGIN = 0.05


@dataclass(frozen=True)
class Level:
    low: float  # 5% of the history is lower
    middle: float
    high: float
    span: float  # of that history, in seconds

    def holds(self, value: float) -> bool:
        margin = max((self.high - self.low) / 4, _LEAST_MARGIN * abs(self.middle))
        # The margin of a tag that varies widely reaches zero, and would take a value 1,000 times too small.
        is_tiny = self.low > 0 and value < self.low / 10
        return not is_tiny and self.low - margin <= value <= self.high + margin

    def likely_factor(self, value: float) -> float | None:
        """A usual conversion between units that would put `value` at this level."""
        if value * self.middle <= 0:
            return None
        factor = min(_UNIT_FACTORS, key=lambda factor: abs(log(factor * value / self.middle)))
        return factor if self.holds(factor * value) else None


def levels(settings: SensorSettings, screened: Readings) -> dict[str, Level]:
    """Of each input that has good values while the plant runs."""
    running = ~is_not_running(settings, tuple(settings.read_tags), screened.values)
    found = {}
    for column, name in enumerate(settings.read_tags):
        if (good := running & (screened.quality[:, column] == 0)).any():
            low, middle, high = np.percentile(screened.values[good, column], [5, 50, 95]).tolist()
            found[name] = Level(low, middle, high, float(np.ptp(screened.times[good])))
    return found

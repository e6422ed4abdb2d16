"""The analyser's results. Its tag shows each one until the next, so a result is a change of the tag.

An analyser that has failed or frozen then simply gives none.
"""

from dataclasses import dataclass, field

import numpy as np

from softsensor.core.settings import ANALYSER, ANALYSER_VALID, AnalyserSettings, SensorSettings
from softsensor.core.signals.readings import Readings
from softsensor.numerics.types import Bools, Floats

# Results are kept for this long, to be set beside the assays.
KEPT_FOR = 35 * 86400.0
# The recent results cover at least so many dead times, or a slow analyser would have only one among them.
_DEAD_TIMES_RECENT = 4
# At most about so many results count as recent. Of an analyser that is quicker, some are passed over.
_MOST_RECENT = 12


@dataclass(frozen=True)
class AnalyserResults:
    """Each array is (n,), in order of time."""

    known_at: Floats = field(default_factory=lambda: np.zeros(0))
    sampled_at: Floats = field(default_factory=lambda: np.zeros(0))  # one dead time earlier
    values: Floats = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Bools) -> "AnalyserResults":
        return AnalyserResults(self.known_at[rows], self.sampled_at[rows], self.values[rows])

    def known_between(self, start: float, end: float) -> "AnalyserResults":
        return self[self.known_at.searchsorted(start) : self.known_at.searchsorted(end, side="right")]


def recent_span(settings: SensorSettings) -> float:
    """For how long a result says something about the present."""
    assert settings.analyser
    return max(settings.lag_range, _DEAD_TIMES_RECENT * settings.analyser.dead_time)


def reach(settings: SensorSettings) -> float:
    """How long ago a result that is still in use can have been known: it is recent beside the newest, which is too."""
    return 2 * recent_span(settings)


def valid_readings(analyser: AnalyserSettings, tags: tuple[str, ...], values: Floats) -> Floats:
    """The analyser's column of the good values (n, tags), with NaN where its validity tag does not vouch for it."""
    readings = values[:, tags.index(ANALYSER)]
    if analyser.valid is None:
        return readings
    flags = values[:, tags.index(ANALYSER_VALID)]
    is_valid = flags == 0 if analyser.valid.inverted else abs(flags) > 0
    return np.where(is_valid, readings, np.nan)


class AnalyserLog:
    """It stays empty for a sensor that has no analyser."""

    def __init__(self, settings: SensorSettings) -> None:
        self._settings = settings
        self._last_reading = np.nan
        self.results = AnalyserResults()

    def extend(self, readings: Readings) -> None:
        """Takes screened readings in order of time. The first may repeat the last that it was given."""
        analyser = self._settings.analyser
        if analyser is None:
            return
        values = valid_readings(analyser, tuple(self._settings.read_tags), readings.good_values)
        times = readings.times[np.isfinite(values)]
        values = values[np.isfinite(values)]
        # The very first reading is no change, as nothing says how old it is.
        is_change = abs(np.diff(values, prepend=self._last_reading)) > 0
        if len(values):
            self._last_reading = float(values[-1])
        if not is_change.any():
            return
        known_at = np.append(self.results.known_at, times[is_change])
        values = np.append(self.results.values, values[is_change])
        # Slots are fixed in absolute time, so the choice does not depend on when the log began.
        slots = known_at // (recent_span(self._settings) / _MOST_RECENT)
        is_kept = (np.diff(slots, prepend=-np.inf) > 0) & (known_at >= readings.times[0] - KEPT_FOR)
        self.results = AnalyserResults(known_at, known_at - analyser.dead_time, values)[is_kept]

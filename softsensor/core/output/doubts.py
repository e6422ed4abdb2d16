"""What has happened since the last assay that the model cannot see, and how wrong it may have made the value."""

from dataclasses import dataclass
from math import inf

import numpy as np

from softsensor.core.output.situation import SensorFacts
from softsensor.core.signals import plant_events, suspects
from softsensor.numerics.types import Floats

# A jump may as well be the plant's as the instrument's, so the interval need not hold all of its effect.
_SHARE_OF_EFFECT = 0.8


@dataclass(frozen=True)
class Doubts:
    """For n moments."""

    size: Floats  # (n,), in product units
    jumped: list[list[str]]  # for each, the inputs that may have shifted
    upset_at: float  # the end of the first stop or cleaning since the last assay was drawn; infinite if there is none


def find_doubts(sensor: SensorFacts, times: Floats) -> Doubts:
    fitted, watch = sensor.fitted, sensor.watch
    size = np.zeros(len(times))
    jumped: list[list[str]] = [[] for _ in range(len(times))]
    if fitted.fit is None or fitted.model is None:
        return Doubts(size, jumped, inf)
    for name, effects in _effects_of_jumps(sensor, times).items():
        size = np.hypot(size, _SHARE_OF_EFFECT * effects)
        # A jump is named only if it matters beside the model's own error.
        for row in np.flatnonzero(abs(effects) > (fitted.model.record.error or 0) / 2):
            jumped[row].append(name)

    recent_stops = [stop for stop in watch.stops if stop.end > fitted.last_taken_at]
    upsets = plant_events.breaks(plant_events.since(fitted.events, fitted.last_taken_at), recent_stops, sensor.settings)
    upset_at = min(upsets.tolist(), default=inf)
    if upset_at < inf and fitted.last_upset_at <= fitted.last_taken_at:
        # The stop ended after the fit was made, so the fit does not allow for it yet.
        size = np.hypot(size, np.where(times >= upset_at, fitted.fit.upset_half_width, 0))
    return Doubts(size, jumped, upset_at)


def _effects_of_jumps(sensor: SensorFacts, times: Floats) -> dict[str, Floats]:
    fitted, watch, lag_range = sensor.fitted, sensor.watch, sensor.settings.lag_range
    # A jump shows in the product within a dead time and a lag, each of which is at most the lag range.
    since = fitted.last_taken_at - 2 * lag_range
    jumps = [jump for jump in watch.jumps if jump.at > since]
    events = plant_events.since(sensor.plant_events, since - lag_range)
    if fitted.model is None or not (jumps or events):
        return {}
    suspected = suspects.unusual(
        suspects.find_suspects(jumps, events, fitted.model.record, lag_range), fitted.usual_effects
    )
    return suspects.unchecked_effects(suspected, fitted.last_taken_at, watch.stops, times)

"""What has happened since the last assay that the model cannot see, and how wrong it may have made the value."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.output.situation import SensorFacts
from softsensor.core.signals import plant_events, suspects
from softsensor.numerics.types import Bools, Floats

# A jump may as well be the plant's as the instrument's, so the interval need not hold all of its effect.
_SHARE_OF_EFFECT = 0.8


@dataclass(frozen=True)
class Doubts:
    """For n moments."""

    size: Floats  # (n,), in product units
    inputs: tuple[str, ...]  # that may have shifted
    has_jumped: Bools  # (n, those inputs)
    follows_an_upset: Bools  # (n,): no assay has been drawn since a stop or a cleaning


def find_doubts(sensor: SensorFacts, times: Floats) -> Doubts:
    fitted, watch = sensor.fitted, sensor.watch
    if fitted.fit is None or fitted.model is None:
        return Doubts(np.zeros(len(times)), (), np.zeros((len(times), 0), dtype=bool), np.zeros(len(times), dtype=bool))
    by_input = _effects_of_jumps(sensor, times)
    effects = np.array(list(by_input.values())).reshape(-1, len(times)).T
    variance = ((_SHARE_OF_EFFECT * effects) ** 2).sum(axis=1)

    recent_stops = [stop for stop in watch.stops if stop.end > fitted.last_taken_at]
    upsets = plant_events.breaks(plant_events.since(fitted.events, fitted.last_taken_at), recent_stops, sensor.settings)
    follows_an_upset = times >= upsets.min(initial=np.inf)
    if fitted.last_upset_at <= fitted.last_taken_at:
        # The stop ended after the fit was made, so the fit does not allow for it yet.
        variance += np.where(follows_an_upset, fitted.fit.upset_half_width**2, 0)
    # A jump is named only if it matters beside the model's own error.
    has_jumped = abs(effects) > (fitted.model.record.error or 0) / 2
    return Doubts(np.sqrt(variance), tuple(by_input), has_jumped, follows_an_upset)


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

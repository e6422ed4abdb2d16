"""The one step from what is read and reported to a sensor's inputs, for the daemon and every study alike.

Readings and stored windows have a column for each of `settings.read_tags`. This step adds the derived inputs, of
the kinds in `derived.kinds`, which gives the columns of `settings.signals`.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from softsensor.core.records import PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events
from softsensor.core.signals.derived.kinds import KINDS, Windows
from softsensor.core.signals.derived.lab import LabInputs, LabValues
from softsensor.core.signals.detectors.stops import Stop
from softsensor.core.signals.history import PlausibleRanges, blank_implausible
from softsensor.core.signals.readings import Quality, Readings
from softsensor.numerics.masks import any_of
from softsensor.numerics.types import Bools, Floats


def with_derived(settings: SensorSettings, lab: LabInputs, events: Sequence[PlantEvent], tags: Readings) -> Readings:
    """Every signal at each row of the screened tags. A lab input shows its last result."""
    if not settings.derived_inputs:
        return tags
    signals = without_derived(settings, tags)
    for kind in KINDS:
        if kind.inputs(settings):
            kind.fill_readings(settings, lab, signals)
    return plant_events.mark_maintenance(signals, settings.signals, events)


def without_derived(settings: SensorSettings, tags: Readings) -> Readings:
    """The same columns, with every derived input missing."""
    shape = len(tags), len(settings.signals)
    values = np.full(shape, np.nan)
    quality = np.full(shape, Quality.MISSING.value, dtype=np.uint8)
    values[:, : len(settings.read_tags)] = tags.values
    quality[:, : len(settings.read_tags)] = tags.quality
    return Readings(tags.times, values, quality)


def complete_windows(
    settings: SensorSettings,
    lab: Mapping[str, LabValues],
    events: Sequence[PlantEvent],
    stops: Iterable[Stop],
    names: tuple[str, ...],
    step: float,
    at: Floats,
    cells: Floats,
) -> Bools:
    """Fills in the derived inputs of the windows (n, ages, names) that end at `at`, and applies the plant's events.

    `names` has all of `settings.signals`. Returns the rows that are in a stop, (n, ages).
    """
    # These columns may hold what a tag of the same name once read.
    for name in settings.derived_inputs:
        cells[..., names.index(name)] = np.nan
    in_stop = plant_events.apply_events(events, stops, settings, names, step, at, cells)
    for kind in KINDS:
        if own := kind.inputs(settings):
            kind.fill_windows(settings, lab, Windows(names, step, at, cells))
            if on_own := [event for event in events if event.input in own]:
                plant_events.apply_events(on_own, (), settings, names, step, at, cells)
            cells[in_stop] = np.nan
    return in_stop


def discard_implausible(
    settings: SensorSettings, names: tuple[str, ...], cells: Floats, ranges: PlausibleRanges
) -> Bools:
    """Blanks implausible cells, and all that is calculated from them. Returns which present values were, (n, names)."""
    implausible = blank_implausible(cells, names, ranges)
    if settings.derived_inputs and any_of(implausible):
        for name in settings.derived_inputs:
            sources = [names.index(source) for source in settings.resting_on([name]) if source in names]
            implausible[..., names.index(name)] |= implausible[..., sources].any(axis=-1)
        cells[implausible] = np.nan
    return implausible[:, 0]

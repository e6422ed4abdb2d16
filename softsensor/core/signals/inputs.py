"""The one step from what is read and reported to a sensor's inputs, for the daemon and every study alike.

Readings and stored windows have a column for each of `settings.read_tags`. This step adds the lab inputs and the
calculated ones, which gives the columns of `settings.signals`. A new kind of input gets a file in `derived`, and its
place in `with_derived` and `complete_windows`.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from softsensor.core.records import PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events
from softsensor.core.signals.derived import calculated
from softsensor.core.signals.derived.lab import LabInputs, LabSeries, LabValues
from softsensor.core.signals.detectors.stops import Stop
from softsensor.core.signals.history import PlausibleRanges, blank_implausible, cell_times
from softsensor.core.signals.readings import Quality, Readings
from softsensor.numerics.masks import any_of
from softsensor.numerics.types import Bools, Floats

_NO_RESULTS = LabSeries()


def with_derived(settings: SensorSettings, lab: LabInputs, events: Sequence[PlantEvent], tags: Readings) -> Readings:
    """Every signal at each row of the screened tags. A lab input shows its last result."""
    if not settings.derived_inputs:
        return tags
    names = settings.signals
    signals = without_derived(settings, tags)
    values, quality = signals.values, signals.quality
    good_values = calculated.by_name(settings.read_tags, tags.good_values)
    for name in settings.lab_inputs:
        column = names.index(name)
        values[:, column], quality[:, column] = lab.get(name, _NO_RESULTS).latest(tags.times)
        good_values[name] = np.where(quality[:, column] == Quality.GOOD.value, values[:, column], np.nan)
    calculated.fill_in(settings, good_values, signals)
    return plant_events.mark_maintenance(signals, names, events)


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
    if not settings.derived_inputs:
        return plant_events.apply_events(events, stops, settings, names, step, at, cells)
    # These columns may hold what a tag of the same name once read.
    for name in settings.derived_inputs:
        cells[..., names.index(name)] = np.nan
    if settings.lab_inputs:
        has_tags = ~np.isnan(cells).all(axis=(1, 2))
        times = cell_times(at[has_tags], step)
        for name in settings.lab_inputs:
            cells[has_tags, :, names.index(name)] = lab.get(name, _NO_RESULTS).values(times)
    in_stop = plant_events.apply_events(events, stops, settings, names, step, at, cells)
    results = calculated.calculate(settings, calculated.by_name(names, cells))
    for name, values in results.items():
        cells[..., names.index(name)] = values
    if on_results := [event for event in events if event.input in results]:
        plant_events.apply_events(on_results, (), settings, names, step, at, cells)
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

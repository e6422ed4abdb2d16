"""The inputs at some moments as the model sees them, and what is wrong with them."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.output.situation import SensorFacts
from softsensor.core.records import PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events
from softsensor.core.signals.history import project, remove_offsets, window_step
from softsensor.core.signals.inputs import complete_windows, discard_implausible
from softsensor.core.signals.readings import Codes, Quality
from softsensor.core.signals.tracker import Moments
from softsensor.numerics.masks import all_of, any_of
from softsensor.numerics.types import Bools, Floats

_IMPLAUSIBLE = np.uint8(Quality.IMPLAUSIBLE)


@dataclass(frozen=True)
class SeenInputs:
    """For n moments. The columns are the settings' `signals`."""

    windows: Window  # its cells are (n, ages, signals)
    # Each of these has an item for each moment, and means what it does in a `Situation`.
    faults: list[dict[str, Quality]]
    sparse: list[list[str]]
    is_blind: list[bool]
    is_cleaning: list[bool]
    is_stopped: list[bool]
    is_settling: list[bool]


def see_inputs(sensor: SensorFacts, moments: Moments, quality: Codes) -> SeenInputs:
    """`quality` is (n, signals). It may edit the cells of `moments`."""
    settings, times = sensor.settings, moments.times
    cells, in_stop, is_implausible = as_seen(sensor, moments.cells, times)
    quality = np.where(is_implausible, _IMPLAUSIBLE, quality)
    is_good = quality == Quality.GOOD.value
    is_blind = _is_blind(settings, is_good)
    cells[is_blind] = np.nan
    return SeenInputs(
        windows=Window(settings.signals, window_step(settings), cells),
        faults=_faults(settings, quality, is_good),
        sparse=_sparse_inputs(settings, cells, is_good),
        is_blind=is_blind.tolist(),
        is_cleaning=plant_events.is_cleaning(_events_in_reach(sensor, float(times[0])), times).tolist(),
        is_stopped=in_stop[:, 0].tolist(),
        is_settling=np.asarray(in_stop.any(axis=1)).tolist(),
    )


def as_seen(sensor: SensorFacts, tags: Floats, times: Floats) -> tuple[Floats, Bools, Bools]:
    """Windows of the tags as the model sees them; their rows that are in a stop; and what is implausible now."""
    settings, fitted = sensor.settings, sensor.fitted
    signals, step = settings.signals, window_step(settings)
    events = _events_in_reach(sensor, float(times[0]))
    cells = project(Window(tuple(settings.read_tags), step, tags), signals, step)
    in_stop = complete_windows(settings, sensor.lab_inputs, events, sensor.watch.stops, signals, step, times, cells)
    remove_offsets(cells, signals, step, times, fitted.offsets)
    return cells, in_stop, discard_implausible(settings, signals, cells, fitted.plausible)


def _is_blind(settings: SensorSettings, is_good: Bools) -> Bools:
    """Lab results alone are no ground for a value."""
    if all_of(is_good):
        return np.zeros(len(is_good), dtype=bool)
    columns = [settings.signals.index(name) for name in settings.live_inputs]
    return np.asarray(~is_good[:, columns].any(axis=1))


def _faults(settings: SensorSettings, quality: Codes, is_good: Bools) -> list[dict[str, Quality]]:
    faults: list[dict[str, Quality]] = [{} for _ in range(len(quality))]
    for row, column in zip(*(~is_good).nonzero(), strict=True):
        if (name := settings.signals[column]) in settings.needed_signals:
            faults[row][name] = Quality(quality[row, column])
    return faults


def _sparse_inputs(settings: SensorSettings, cells: Floats, is_good: Bools) -> list[list[str]]:
    """Those that are good, though most of their window is missing."""
    names: list[list[str]] = [[] for _ in range(len(cells))]
    is_missing = np.isnan(cells)
    if any_of(is_missing):
        for row, column in np.argwhere(is_good & (is_missing.sum(axis=1) > cells.shape[1] / 2)).tolist():
            if (name := settings.signals[column]) in settings.inputs:
                names[row].append(name)
    return names


def _events_in_reach(sensor: SensorFacts, first_time: float) -> list[PlantEvent]:
    """Those that can touch the windows.

    Readings must be in the fit's terms, so an instrument change counts only once the fit has it.
    """
    events = [event for event in sensor.plant_events if event.kind != "instrument_changed"]
    events += [event for event in sensor.fitted.events if event.kind == "instrument_changed"]
    return plant_events.since(events, first_time - sensor.settings.lag_range)

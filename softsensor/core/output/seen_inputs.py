"""The inputs at some moments as the model sees them, and what is wrong with them."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.output.situation import SensorFacts
from softsensor.core.records import PlantEvent, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.signals import plant_events
from softsensor.core.signals.history import project, remove_offsets, window_step
from softsensor.core.signals.inputs import complete_windows, discard_implausible, with_derived
from softsensor.core.signals.readings import Codes, Quality, Readings
from softsensor.core.signals.tracker import Moments
from softsensor.numerics.types import Bools, Floats


@dataclass(frozen=True)
class SeenInputs:
    """For n moments. The columns are the settings' `signals`."""

    windows: Window  # its cells are (n, ages, signals)
    quality: Codes  # (n, signals)
    # Each of these has an item for each moment, and means what it does in a `Situation`.
    faulty: list[list[str]]
    sparse: list[list[str]]
    is_blind: list[bool]
    is_cleaning: list[bool]
    is_stopped: list[bool]
    is_settling: list[bool]

    def faults_at(self, row: int) -> dict[str, Quality]:
        return {name: Quality(self.quality[row, self.windows.inputs.index(name)]) for name in self.faulty[row]}


def see_inputs(sensor: SensorFacts, moments: Moments) -> SeenInputs:
    """It may edit the cells of `moments`."""
    settings, times = sensor.settings, moments.times
    signals = settings.signals
    events = _events_in_reach(sensor, float(times[0]))
    present = Readings(times, moments.cells[:, 0], moments.quality)
    quality = with_derived(settings, sensor.lab_inputs, events, present).quality.copy()
    cells, in_stop, is_implausible = as_seen(sensor, moments.cells, times)
    quality[is_implausible] = Quality.IMPLAUSIBLE
    is_good = quality == Quality.GOOD.value
    is_blind = ~is_good[:, _live_inputs(settings, signals)].any(axis=1)
    cells[is_blind] = np.nan
    is_input = np.array([name in settings.inputs for name in signals])
    is_mostly_missing = np.isnan(cells).sum(axis=1) > cells.shape[1] / 2
    return SeenInputs(
        windows=Window(signals, window_step(settings), cells),
        quality=quality,
        faulty=names_by_row(~is_good & _is_needed(settings, signals), signals),
        sparse=names_by_row(is_good & is_input & is_mostly_missing, signals),
        is_blind=np.asarray(is_blind).tolist(),
        is_cleaning=plant_events.is_cleaning(events, times).tolist(),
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


def _live_inputs(settings: SensorSettings, signals: tuple[str, ...]) -> list[int]:
    """The columns of the inputs that rest on a tag. Lab results alone are no ground for a value."""
    if not settings.lab_inputs:
        return [column for column, name in enumerate(signals) if name in settings.inputs]
    tags = settings.read_tags.keys()
    return [signals.index(name) for name in settings.inputs if not tags.isdisjoint(settings.resting_on([name]))]


def _is_needed(settings: SensorSettings, signals: tuple[str, ...]) -> Bools:
    """The inputs, and the tags that they or the running condition rest on."""
    names = settings.resting_on([*settings.inputs, *(settings.running.names if settings.running else ())])
    return np.array([name in names for name in signals])


def _events_in_reach(sensor: SensorFacts, first_time: float) -> list[PlantEvent]:
    """Those that can touch the windows.

    Readings must be in the fit's terms, so an instrument change counts only once the fit has it.
    """
    events = [event for event in sensor.plant_events if event.kind != "instrument_changed"]
    events += [event for event in sensor.fitted.events if event.kind == "instrument_changed"]
    return plant_events.since(events, first_time - sensor.settings.lag_range)


def names_by_row(is_named: Bools, inputs: tuple[str, ...]) -> list[list[str]]:
    """For each row of `is_named`, (n, inputs), the names of the columns that are true."""
    names: list[list[str]] = [[] for _ in range(len(is_named))]
    for row, column in zip(*is_named.nonzero(), strict=True):
        names[row].append(inputs[column])
    return names

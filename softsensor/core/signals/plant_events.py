"""What declared plant events and the running condition mean for windows of tag history."""

from collections.abc import Iterable, Sequence

import numpy as np

from softsensor.core.records import PlantEvent, Rescaling
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.detectors.stops import Stop, found_stops, not_running_in_windows
from softsensor.core.signals.history import cell_times
from softsensor.core.signals.readings import Quality, Readings
from softsensor.core.times import CLOCK_SLACK
from softsensor.errors import UserError
from softsensor.model import ABSURD
from softsensor.numerics.types import Bools, Floats


def check_event(event: PlantEvent, settings: SensorSettings, now: float) -> None:
    if event.kind in ("maintenance", "instrument_changed"):
        if event.input not in settings.signals:
            cause = f"there is no input {event.input!r}" if event.input else "this event needs an input"
            raise UserError(f"{cause}; name one of {', '.join(settings.signals)}")
    elif event.input:
        raise UserError("this event is about the whole sensor; leave the input out")
    if event.end is not None and event.end <= event.start:
        raise UserError("the event ends before it starts; check both times")
    if event.kind == "instrument_changed":
        if event.end is not None or event.start > now + CLOCK_SLACK or event.gain == 0:
            raise UserError("an instrument change has a time in the past, no end, and a gain other than 0; correct it")
        if max(abs(event.gain), abs(event.offset)) >= ABSURD:
            raise UserError("no instrument has such a gain or offset; check both")
    elif is_rescaling(event):
        raise UserError("only an instrument change has a gain and an offset; leave them out")


def during(event: PlantEvent, times: Floats) -> Bools:
    return (times >= event.start) & (times < (np.inf if event.end is None else event.end))


def mark_maintenance(readings: Readings, inputs: tuple[str, ...], events: Iterable[PlantEvent]) -> Readings:
    quality = readings.quality
    for event in since(events, float(readings.times[0])):
        if event.kind == "maintenance" and event.input in inputs:
            quality = quality.copy()
            quality[during(event, readings.times), inputs.index(event.input)] = Quality.MAINTENANCE
    return Readings(readings.times, readings.values, quality)


def is_cleaning(events: Iterable[PlantEvent], times: Floats) -> Bools:
    cleaning = np.zeros(times.shape, dtype=bool)
    for event in events:
        if event.kind == "cleaning":
            cleaning |= during(event, times)
    return cleaning


def since(events: Iterable[PlantEvent], start: float) -> list[PlantEvent]:
    """Those that were not over by `start`."""
    return [event for event in events if _last_moment(event) >= start]


def _last_moment(event: PlantEvent) -> float:
    if event.kind == "instrument_changed":
        return event.start
    return np.inf if event.end is None else event.end


def apply_events(
    events: Iterable[PlantEvent],
    stops: Iterable[Stop],
    settings: SensorSettings,
    inputs: tuple[str, ...],
    step: float,
    at: Floats,
    cells: Floats,
) -> Bools:
    """Edits the windows `cells`, (n, rows, inputs), that end at `at`. Returns the rows in a stop, (n, rows).

    Old readings of a changed instrument are put in the new one's terms. Maintenance and stops become NaN.
    """
    times = cell_times(at, step)
    in_stop = np.zeros(times.shape, dtype=bool)
    for event in sorted(events, key=lambda event: event.start):
        if event.kind == "cleaning":
            in_stop |= during(event, times)
        elif event.input in inputs:
            tag = cells[..., inputs.index(event.input)]
            if event.kind == "maintenance":
                tag[during(event, times)] = np.nan
            else:
                before = times < event.start
                tag[before] = event.gain * tag[before] + event.offset
                if is_rescaling(event):
                    # A mean across the change is in neither instrument's terms.
                    tag[:, 1:][abs(times[:, 1:] - event.start) < step / 2] = np.nan
    in_stop |= not_running_in_windows(settings, inputs, cells)
    if found := found_stops(settings, stops):
        earliest, latest = times.min(initial=np.inf), times.max(initial=-np.inf)
        for stop in found:
            if stop.end > earliest and stop.start <= latest:
                in_stop |= (times >= stop.start) & (times < stop.end)
    cells[in_stop] = np.nan
    return in_stop


def is_rescaling(event: PlantEvent) -> bool:
    return (event.gain, event.offset) != (1, 0)


def rescalings(events: Iterable[PlantEvent]) -> tuple[Rescaling, ...]:
    changes = [event for event in events if is_rescaling(event)]
    return tuple(sorted(Rescaling(event.id, event.input, event.gain, event.offset) for event in changes))


def breaks(events: Iterable[PlantEvent], stops: Sequence[Stop], settings: SensorSettings) -> Floats:
    """The ends of stops and cleanings, after which the product's level may have moved."""
    ends = [stop.end for stop in stops if not (stop.collapsed and settings.running)]
    ends += [event.end for event in events if event.kind == "cleaning" and event.end is not None]
    return np.array(sorted({end for end in ends if end < np.inf}), dtype=float)

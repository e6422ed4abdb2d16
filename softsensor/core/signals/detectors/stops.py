"""The plant's stops: by the running condition if there is one, and otherwise by its flows falling to zero."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.calculated import by_name, calculate
from softsensor.core.signals.derived.expressions import parse
from softsensor.numerics.masks import any_of
from softsensor.numerics.types import Bools, Floats

_STOPS_KEPT = 500
# One input at zero may be a dead transmitter, and a few among many may be a spare line.
_FEWEST_COLLAPSED = 2
_LEAST_SHARE_COLLAPSED = 0.25


class Stop(NamedTuple):
    start: float
    end: float  # the first reading after it; infinite while it lasts
    collapsed: tuple[str, ...] = ()  # the inputs that showed it; none if the running condition did


def is_not_running(settings: SensorSettings, inputs: tuple[str, ...], values: Floats) -> Bools:
    """Where `values`, shaped (..., inputs), break the running condition. A missing value shows nothing."""
    result = np.zeros(values.shape[:-1], dtype=bool)
    if (running := settings.running) is None:
        return result
    names = set(running.names)
    columns = by_name(inputs, values)
    if not names.isdisjoint(settings.calculation_order):
        columns |= calculate(settings, columns)
    if not columns.keys() >= names:
        return result
    if running.expression:
        result |= parse(running.expression)(columns) == 0
    if running.above is not None:
        result |= columns[running.input] <= running.above
    if running.below is not None:
        result |= columns[running.input] >= running.below
    return result


def not_running_in_windows(settings: SensorSettings, inputs: tuple[str, ...], cells: Floats) -> Bools:
    """(n, ages, inputs) → (n, ages)."""
    is_stopped = is_not_running(settings, inputs, cells)
    if settings.running and settings.running.expression:
        # The means over a change of pump or mode can break a condition that every reading met, so one step is no stop.
        padded = np.pad(is_stopped, ((0, 0), (1, 1)))
        is_stopped[:, 1:] &= (padded[:, :-2] | padded[:, 2:])[:, 1:]
    return is_stopped


def looks_stopped(collapsed: Bools, steady_inputs: int) -> Bools:
    """(n, inputs) → (n,)."""
    return np.asarray(collapsed.sum(axis=1) >= max(_FEWEST_COLLAPSED, _LEAST_SHARE_COLLAPSED * steady_inputs))


def found_stops(settings: SensorSettings, stops: Iterable[Stop]) -> list[Stop]:
    """Those that were found from the tags. A running condition takes their place, also for the past."""
    return [] if settings.running else [stop for stop in stops if stop.collapsed]


def with_next_rows(
    stops: list[Stop], times: Floats, is_stopped: Bools, showing: Bools, inputs: tuple[str, ...]
) -> list[Stop]:
    """`showing` (n, inputs) marks the inputs that show the stop at each row."""
    was_stopped = bool(stops) and stops[-1].end == np.inf
    if not was_stopped and not any_of(is_stopped):
        return stops
    stops = list(stops)
    for row in np.flatnonzero(is_stopped != np.append(was_stopped, is_stopped[:-1])):
        if is_stopped[row]:
            stops.append(Stop(float(times[row]), np.inf, tuple(inputs[tag] for tag in np.flatnonzero(showing[row]))))
        else:
            stops[-1] = stops[-1]._replace(end=float(times[row]))
    return stops[-_STOPS_KEPT:]


def merged(ours: list[Stop], imported: list[Stop]) -> list[Stop]:
    """A stop that imported history ends in lasts only if nothing has been read since."""
    ended = [stop for stop in imported if stop.end < np.inf]
    return sorted({*ours, *ended}, key=lambda stop: (stop.end, stop.start))[-_STOPS_KEPT:]

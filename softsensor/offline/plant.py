"""A plant's history and settings, as the commands that study files need them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any
from zoneinfo import ZoneInfo

from softsensor.adapters.files import match_columns
from softsensor.config import Config
from softsensor.core.readings import Readings, TagSeries
from softsensor.core.records import LabResult, PlantEvent
from softsensor.core.settings import MAX_INPUTS, SensorSettings
from softsensor.core.times import iso
from softsensor.core.watch import align
from softsensor.errors import UserError
from softsensor.offline.defaults import derive


@dataclass(frozen=True)
class Plant:
    sensor: str
    settings: SensorSettings
    readings: Readings  # not yet screened
    results: Sequence[LabResult]  # by draw time, with report times
    zone: ZoneInfo
    events: Sequence[PlantEvent] = ()


def input_readings(series: dict[str, TagSeries], settings: SensorSettings, most_cells: float = inf) -> Readings:
    columns = match_columns({name: tag.column for name, tag in settings.inputs.items()}, series)
    return align([series[columns[name]] for name in settings.inputs], most_cells=most_cells)


def derived_table(series: dict[str, TagSeries], units: dict[str, str], results: Sequence[LabResult]) -> dict[str, Any]:
    """A sensor's table of the config file, with every tag as an input."""
    if len(series) > MAX_INPUTS:
        raise UserError(f"there are {len(series)} tags and a sensor takes {MAX_INPUTS}; name the inputs in a config")
    times = align(list(series.values())).times
    if len(times) < 2 or len({one.drawn_at for one in results if times[0] <= one.drawn_at <= times[-1]}) < 2:
        raise UserError(
            f"the tags run from {iso(times[0])} to {iso(times[-1])}, and fewer than two assays were drawn then; "
            "export the same period from both, and check the time zone and the order of day and month"
        )
    inputs = {name: {"unit": units[name]} if name in units else {} for name in series}
    return {**derive([tag.times for tag in series.values()], results), "inputs": inputs}


def declared_events(config: Config, sensor: str) -> list[PlantEvent]:
    """The plant events in the config's store, if it has one."""
    if not config.state_dir.exists():
        return []
    from softsensor.adapters.store.store import Store

    with Store(config.state_dir, config.store, simulated=None) as store:
        return [event for event in store.records.events(sensor) if not event.cancelled]

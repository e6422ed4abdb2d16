"""A plant's history and settings, as the commands that study files need them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from softsensor.adapters.files import match_columns
from softsensor.config import Config
from softsensor.core.records import LabResult, PlantEvent
from softsensor.core.settings import MAX_INPUTS, SensorSettings
from softsensor.core.signals.alignment import align
from softsensor.core.signals.readings import Readings, TagSeries
from softsensor.core.times import iso
from softsensor.errors import UserError
from softsensor.studies.defaults import derive

# Few, so that later data cannot change which tags are inputs.
_ASSAYS_COMPARED = 10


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


def check_overlap(series: dict[str, TagSeries], results: Sequence[LabResult]) -> None:
    if not results:
        raise UserError("the lab's files hold no usable result; export a period that has some")
    stamps = [tag.times for tag in series.values() if len(tag.times)]
    first, last = min(times[0] for times in stamps), max(times[-1] for times in stamps)
    if len({result.drawn_at for result in results if first <= result.drawn_at <= last}) < 2:
        raise UserError(
            f"the tags run from {iso(first)} to {iso(last)} and the assays from {iso(results[0].drawn_at)} to "
            f"{iso(results[-1].drawn_at)}, so fewer than two assays have tags; "
            "export the same period from both, and check the time zone and the order of day and month"
        )


def why_no_input(tag: TagSeries, results: Sequence[LabResult]) -> str:
    if np.isnan(tag.values).all():
        return "holds no number"
    return "repeats the lab's results" if _repeats_the_lab(tag, results) else ""


def _repeats_the_lab(tag: TagSeries, results: Sequence[LabResult]) -> bool:
    """Whether the tag is the lab's result, as historians keep it: dated at the draw, hours before anyone knew it."""
    drawn_at, values = np.array([(result.drawn_at, result.value) for result in results]).T
    known = np.isfinite(tag.values) & (tag.times >= drawn_at[0])
    times, readings = tag.times[known], tag.values[known]
    latest = drawn_at.searchsorted(times, side="right") - 1
    early = latest < latest[:1].sum() + _ASSAYS_COMPARED
    return len(np.unique(readings[early])) > 2 and np.allclose(readings[early], values[latest[early]], atol=0)


def derived_table(series: dict[str, TagSeries], units: dict[str, str], results: Sequence[LabResult]) -> dict[str, Any]:
    """A sensor's table of the config file, with every tag as an input."""
    if len(series) > MAX_INPUTS:
        raise UserError(
            f"there are {len(series)} tags and a sensor takes {MAX_INPUTS}; choose among them with `softsensor select`"
        )
    inputs = {name: {"unit": units[name]} if name in units else {} for name in series}
    return {**derive([tag.times for tag in series.values()], results), "inputs": inputs}


def declared_events(config: Config, sensor: str) -> list[PlantEvent]:
    """The plant events in the config's store, if it has one."""
    from softsensor.adapters.store.database import RECORDS
    from softsensor.adapters.store.store import Store

    if not RECORDS.path(config.state_dir).exists():
        return []
    with Store(config.state_dir, config.store, simulated=None) as store:
        return [event for event in store.records.events(sensor) if not event.cancelled]

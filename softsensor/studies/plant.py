"""A plant's history and settings, as the commands that study files need them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any
from zoneinfo import ZoneInfo

from softsensor.adapters.files import match_columns
from softsensor.config import Config
from softsensor.core.records import LabResult, PlantEvent
from softsensor.core.settings import GRADE, SensorSettings
from softsensor.core.signals.alignment import align
from softsensor.core.signals.candidates import InputChoice
from softsensor.core.signals.derived.lab import LabInputs
from softsensor.core.signals.readings import Readings, TagSeries
from softsensor.core.signals.words import with_stable_numbers
from softsensor.core.times import iso
from softsensor.errors import UserError
from softsensor.studies.defaults import derive
from softsensor.studies.screening import Finding


@dataclass(frozen=True)
class Plant:
    sensor: str
    settings: SensorSettings
    readings: Readings  # not yet screened
    results: Sequence[LabResult]  # by draw time, with report times
    zone: ZoneInfo
    events: Sequence[PlantEvent] = ()
    choice: InputChoice | None = None  # if the inputs are candidates, of which each retune chooses some
    findings: Sequence[Finding] = ()  # about the export's tags
    lab_inputs: LabInputs = field(default_factory=dict)


def input_readings(series: dict[str, TagSeries], settings: SensorSettings, most_cells: float = inf) -> Readings:
    columns = match_columns({name: tag.column for name, tag in settings.read_tags.items()}, series)
    tags = {name: series[columns[name]] for name in settings.read_tags}
    if settings.grade:
        tags[GRADE] = with_stable_numbers(tags[GRADE])
    return align(list(tags.values()), most_cells=most_cells)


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


def derived_table(series: dict[str, TagSeries], units: dict[str, str], results: Sequence[LabResult]) -> dict[str, Any]:
    """A sensor's table of the config file, with every tag as an input."""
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

"""A plant's history and settings, as the commands that study files need them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import compress
from math import inf
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import numpy as np

from softsensor.adapters.files import match_columns
from softsensor.config import Config
from softsensor.config.history import Periods
from softsensor.core.records import LabResult, PlantEvent
from softsensor.core.settings import GRADE, GradeSettings, OtherSensor, SensorSettings
from softsensor.core.signals.alignment import align
from softsensor.core.signals.candidates import InputChoice
from softsensor.core.signals.derived.lab import LabInputs
from softsensor.core.signals.readings import Readings, TagSeries
from softsensor.core.signals.words import with_stable_numbers
from softsensor.core.times import iso
from softsensor.errors import UserError
from softsensor.studies.data.screening import Finding

if TYPE_CHECKING:
    from softsensor.adapters.store.store import Store

_INPUTS_ASKED_ABOUT = 12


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
    rows_are_draws: bool = False  # so the export cannot show which of its columns are lab results
    kept: frozenset[str] = frozenset()  # inputs that a person has asked for
    grade_names: Mapping[float, str] = field(default_factory=dict)  # by the numbers that stand for them
    periods: Periods = field(default_factory=Periods)  # the assays of other times were left out

    def question_about(self, inputs: Iterable[str]) -> str:
        """For a verdict that rests on these inputs, the weightiest first. Empty if the files leave no doubt."""
        unsure = [name for name in inputs if self.settings.inputs[name].lab is None]
        if not (self.rows_are_draws and unsure):
            return ""
        return (
            f"This rests on {', '.join(unsure[:_INPUTS_ASKED_ABOUT])}. Does the plant have each of them at the "
            "moment of the draw? The rows are at the draws, so the files cannot tell. If one is a lab result, the "
            "error is flattered: run again with --lab-input NAME."
        )


def exported_tags(settings: SensorSettings) -> dict[str, str]:
    """The `column` of each tag that an export must have."""
    return {name: tag.column for name, tag in settings.read_tags.items() if not isinstance(tag, OtherSensor)}


def input_readings(series: Mapping[str, TagSeries], settings: SensorSettings, most_cells: float = inf) -> Readings:
    """Another sensor's value is in no export, so its column is left empty."""
    columns = match_columns(exported_tags(settings), series)
    if not columns:
        raise UserError("the sensor reads no tag of its own, so the files give it no samples; add one as an input")
    for name, column in columns.items():
        if (states := series[column].states) and not isinstance(settings.read_tags[name], GradeSettings):
            raise UserError(
                f"{column!r} holds words such as {states[0]!r}, so it cannot be {name}, which is a number; "
                "check its `column`, or export it as a number"
            )
    empty = TagSeries(np.zeros(0), np.zeros(0))
    tags = {name: series[columns[name]] if name in columns else empty for name in settings.read_tags}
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


def declared_events(config: Config, sensor: str) -> list[PlantEvent]:
    """The plant events in the config's store, if it has one."""
    with _existing_store(config) as store:
        return [event for event in store.records.events(sensor) if not event.cancelled] if store else []


def stored_results(config: Config, sensor: str) -> list[LabResult]:
    """The assays in the config's store, if it has one."""
    with _existing_store(config) as store:
        assays = store.records.assays(sensor, include_retired=True) if store else []
    return [LabResult(assay.drawn_at, assay.value, assay.reported_at) for assay in assays]


def tags_with_a_history(config: Config, sensor: str) -> set[str]:
    """Those of which the config's store has imported readings, or readings at an assay."""
    from softsensor.adapters.store.sensor.state import SensorState

    with _existing_store(config) as store:
        if store is None:
            return set()
        names = set(SensorState(store.records, sensor).imported_levels())
        for window in store.records.windows(sensor).values():
            names.update(compress(window.inputs, map(any, np.isfinite(window.cells).T)))
    return names


def _existing_store(config: Config) -> "AbstractContextManager[Store | None]":
    from softsensor.adapters.store.database import RECORDS
    from softsensor.adapters.store.store import Store

    if not RECORDS.path(config.state_dir).exists():
        return nullcontext()
    return Store(config.state_dir, config.store, simulated=None)

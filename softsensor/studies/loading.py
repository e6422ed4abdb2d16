"""From a historian's and a lab's exports to a Plant, for the commands and the notebook alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from softsensor.adapters.files import ReadOptions, TagFiles, read_assays, read_tags
from softsensor.config import Config, load
from softsensor.config.loading import validate
from softsensor.core.records import LabResult
from softsensor.core.settings import MAX_INPUTS, SensorSettings
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import exact_duration
from softsensor.errors import UserError
from softsensor.studies.plant import Plant, check_overlap, declared_events, derived_table, input_readings, why_no_input

# Tells the user what was read and what was left out.
Note = Callable[[str], None]


@dataclass(frozen=True)
class Sources:
    tags: Sequence[Path]
    assays: Sequence[Path]
    config: Path | None = None
    sensor: str = ""
    assay_column: str = ""
    reading: Mapping[str, Any] = field(default_factory=dict)  # fields of ReadOptions; they outrank the config's
    settings: Mapping[str, Any] = field(default_factory=dict)  # keys of a sensor's table; likewise


def load_plant(sources: Sources, note: Note, every_tag: bool = False) -> tuple[Plant, dict[str, Any] | None]:
    """The plant, and the config that was taken from its data if none was given.

    With `every_tag`, all the export's tags are inputs, however many there are and whichever the config names.
    """
    config = load(sources.config) if sources.config else None
    sensor = config.pick_sensor(sources.sensor) if config else sources.sensor
    history, results = _read_history(sources, config, sensor, note)
    series = _possible_inputs(history.series, results, note) if every_tag or not config else {}
    document = None
    if config is None:
        sensor = sensor or "product"
        table = derived_table(dict(islice(series.items(), MAX_INPUTS if every_tag else None)), history.units, results)
        if lab_files := _lab_files_table(sources):
            table["lab_files"] = lab_files
        document = {"timezone": sources.reading.get("timezone", "UTC"), "sensors": {sensor: table}}
        config = validate(document, "the config made from these files and options")
    settings: SensorSettings = config.sensors[sensor]
    if sources.settings:
        settings = _with_settings(config, sensor, sources.settings)
    if every_tag:
        from softsensor.studies.selection import with_every_tag

        settings = with_every_tag(settings, history.columns, series, history.units)
    events = declared_events(config, sensor) if sources.config else []
    readings = input_readings(history.columns, settings)
    return Plant(sensor, settings, readings, results, config.zone, events), document


def _read_history(sources: Sources, config: Config | None, sensor: str, note: Note) -> tuple[TagFiles, list[LabResult]]:
    tag_options = config.tag_options() if config else ReadOptions()
    lab_options = config.lab_options(sensor) if config else ReadOptions()
    column = sources.assay_column or (config.sensors[sensor].lab_files.column if config else "")
    history = read_tags(sources.tags, replace(tag_options, **sources.reading))
    note(f"tags: {history.summary}")
    try:
        lab = read_assays(sources.assays, replace(lab_options, **sources.reading), column, sensor)
    except UserError as error:
        if len(history.series) > 1:
            raise
        raise UserError(f"{error}. --tags gave only one tag, so check that the two files are not swapped") from None
    note(f"assays: {lab.summary}")
    check_overlap(history.series, lab.results)
    return history, lab.results


def _possible_inputs(series: dict[str, TagSeries], results: list[LabResult], note: Note) -> dict[str, TagSeries]:
    reasons = {name: why_no_input(tag, results) for name, tag in series.items()}
    refusals = [f"{name!r} {reason}" for name, reason in reasons.items() if reason]
    if len(refusals) == len(series):
        raise UserError(f"no tag can be an input ({', '.join(refusals[:3])}); give --tags the historian's export")
    for refusal in refusals:
        note(f"  {refusal}, so it is not an input")
    return {name: tag for name, tag in series.items() if not reasons[name]}


def _lab_files_table(sources: Sources) -> dict[str, Any]:
    """What a saved config must keep, to read the lab's later files the same way."""
    table: dict[str, Any] = {}
    if sources.assay_column:
        table["column"] = sources.assay_column
    if "turnaround" in sources.reading:
        table["turnaround"] = exact_duration(sources.reading["turnaround"])
    if "day_first" in sources.reading:
        table["day_first"] = sources.reading["day_first"]
    return table


def _with_settings(config: Config, sensor: str, settings: Mapping[str, Any]) -> SensorSettings:
    """Each key takes the place of the sensor's own, as a whole."""
    own = config.sensors[sensor].model_dump(include=set(SensorSettings.model_fields), exclude_unset=True)
    return validate({"sensors": {sensor: own | dict(settings)}}, "the sensor with these settings").sensors[sensor]

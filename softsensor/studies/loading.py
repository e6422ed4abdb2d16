"""From a historian's and a lab's exports to a Plant, for the commands and the notebook alike."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from softsensor.adapters.files import AssayFiles, ReadOptions, TagFiles, match_columns, read_assays, read_tags
from softsensor.config import Config, load
from softsensor.config.loading import validate
from softsensor.core.settings import MAX_INPUTS, InputSettings, SensorSettings
from softsensor.core.signals.candidates import MAX_CANDIDATES, InputChoice
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import exact_duration, parse_duration
from softsensor.errors import UserError
from softsensor.studies.defaults import derive
from softsensor.studies.plant import Plant, check_overlap, declared_events, derived_table, input_readings
from softsensor.studies.screening import Finding, screen_tags

# Tells the user what was read.
Note = Callable[[str], None]


@dataclass(frozen=True)
class Sources:
    tags: Sequence[Path]
    assays: Sequence[Path]  # none if the tags' files hold the lab's results too
    config: Path | None = None
    sensor: str = ""
    assay_column: str = ""
    reading: Mapping[str, Any] = field(default_factory=dict)  # fields of ReadOptions; they outrank the config's
    settings: Mapping[str, Any] = field(default_factory=dict)  # keys of a sensor's table; likewise
    keep: Collection[str] = ()  # tags that are inputs whatever the screening or a retune finds


def load_plant(sources: Sources, note: Note, every_tag: bool = False) -> tuple[Plant, dict[str, Any] | None]:
    """The plant, and the config that was taken from its data if none was given.

    With no config, or with `every_tag`, all the export's tags that pass the screening are inputs, however many.
    """
    config = load(sources.config) if sources.config else None
    sensor = config.pick_sensor(sources.sensor) if config else sources.sensor
    history, lab = _read_history(sources, config, sensor, note)
    results = lab.results
    keep = set(match_columns(dict.fromkeys(sources.keep, ""), history.columns).values())
    series = history.series
    if config:
        named = match_columns(
            {name: tag.column for name, tag in config.sensors[sensor].inputs.items()}, history.columns
        )
        keep |= set(named.values())
        series = {name: tag for name, tag in series.items() if every_tag or name in keep}
        lag_range = config.sensors[sensor].lag_range
    else:
        lag_range = parse_duration(derive([tag.times for tag in series.values()], results)["lag_range"])
    if len(series) > MAX_CANDIDATES:
        raise UserError(f"there are {len(series)} tags and the limit is {MAX_CANDIDATES}; export those of one unit")
    findings = screen_tags(series, results, lag_range, keep)
    series = _not_left_out(series, findings)

    document = None
    if config is None:
        sensor = sensor or _name_for(lab.column)
        table = derived_table(series, history.units, results)
        if lab_files := _lab_files_table(sources):
            table["lab_files"] = lab_files
        document = {"timezone": sources.reading.get("timezone", "UTC"), "sensors": {sensor: table}}
        # A config cannot hold them all, so the rest are added below.
        fewer = with_only(document, islice(series, MAX_INPUTS))
        config = validate(fewer, "the config made from these files and options")
    settings: SensorSettings = config.sensors[sensor]
    if sources.settings:
        settings = _with_settings(config, sensor, sources.settings)
    is_choosing = document is not None and "inputs" not in sources.settings
    if every_tag or is_choosing:
        settings = _with_tags(settings, history, series)
    events = declared_events(config, sensor) if sources.config else []
    readings = input_readings(history.columns, settings)
    choice = InputChoice(frozenset(keep)) if is_choosing else None
    return Plant(sensor, settings, readings, results, config.zone, events, choice, findings), document


def with_only(document: dict[str, Any], inputs: Iterable[str]) -> dict[str, Any]:
    """A config that was taken from the data, with only these of its inputs."""
    ((sensor, table),) = document["sensors"].items()
    return document | {"sensors": {sensor: table | {"inputs": {name: table["inputs"][name] for name in inputs}}}}


def _read_history(sources: Sources, config: Config | None, sensor: str, note: Note) -> tuple[TagFiles, AssayFiles]:
    tag_options = config.tag_options() if config else ReadOptions()
    lab_options = config.lab_options(sensor) if config else ReadOptions()
    column = sources.assay_column or (config.sensors[sensor].lab_files.column if config else "")
    if not (sources.assays or column or sensor):
        raise UserError("give the lab's export with --assays, or name its column in the tags' file with --assay-column")
    history = read_tags(sources.tags, replace(tag_options, **sources.reading))
    note(f"tags: {history.summary}")
    try:
        lab = read_assays(sources.assays or sources.tags, replace(lab_options, **sources.reading), column, sensor)
    except UserError as error:
        if len(history.series) > 1:
            raise
        raise UserError(f"{error}. --tags gave only one tag, so check that the two files are not swapped") from None
    note(f"assays: {lab.summary}")
    check_overlap(history.series, lab.results)
    if set(sources.assays or sources.tags) & set(sources.tags):
        history = replace(history, series={name: tag for name, tag in history.series.items() if name != lab.column})
        if not history.series:
            raise UserError(f"the only tag is the lab's result, {lab.column!r}; give --tags the historian's export")
    return history, lab


def _not_left_out(series: dict[str, TagSeries], findings: list[Finding]) -> dict[str, TagSeries]:
    left_out = {finding.tag: finding for finding in findings if finding.is_left_out}
    if left_out and len(left_out) == len(series):
        reasons = ", ".join(map(str, islice(left_out.values(), 3)))
        raise UserError(
            f"no tag can be an input ({reasons}); give --tags the historian's export, or name one with --keep"
        )
    return {name: tag for name, tag in series.items() if name not in left_out}


def _name_for(result_column: str) -> str:
    """Every study of the same files gives the sensor the same name: that of the lab's column, if it will do."""
    return result_column if re.fullmatch(r"\w[\w-]{0,60}", result_column) else "product"


def _with_tags(settings: SensorSettings, history: TagFiles, tags: Iterable[str]) -> SensorSettings:
    """Adds those of `tags` that are no input yet, past the number that a running sensor may have."""
    taken = set(match_columns({name: tag.column for name, tag in settings.inputs.items()}, history.columns).values())
    others = {
        f"{name} (export)" if name in settings.inputs else name: InputSettings(
            column=name, unit=history.units.get(name, "")
        )
        for name in tags
        if name not in taken
    }
    return settings.model_copy(update={"inputs": settings.inputs | others})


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

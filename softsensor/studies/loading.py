"""From a historian's and a lab's exports to a Plant, for the commands and the notebook alike."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from softsensor.adapters.files import (
    DEFAULT_TURNAROUND,
    AssayFiles,
    ReadOptions,
    TagFiles,
    read_assays,
    read_tags,
)
from softsensor.config import Config, load
from softsensor.config.history import HistorySettings, Periods
from softsensor.config.loading import validate
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.records import LabResult
from softsensor.core.settings import GRADE, MAX_INPUTS, SensorSettings
from softsensor.core.signals.candidates import InputChoice
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import exact_duration
from softsensor.errors import UserError
from softsensor.studies.data.choosing import DataChoice
from softsensor.studies.data.grades import find_grade, grade_names
from softsensor.studies.data.lab_columns import LabRounds, busiest_of
from softsensor.studies.data.offer import Offer, find_offer
from softsensor.studies.data.other_sensors import replayed, with_other_sensors
from softsensor.studies.data.signals import Exports, lab_series, product_files, within
from softsensor.studies.defaults import derive
from softsensor.studies.plant import Plant, check_overlap, declared_events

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
    choice: DataChoice = field(default_factory=DataChoice)


def load_plant(sources: Sources, note: Note, every_tag: bool = False) -> tuple[Plant, dict[str, Any] | None]:
    """The plant, and the config that was taken from its data if none was given.

    With no config, or with `every_tag`, all the export's tags that pass the screening are inputs, however many.
    """
    config = load(sources.config) if sources.config else None
    sensor = config.pick_sensor(sources.sensor) if config else sources.sensor
    periods = _periods(sources, config, sensor)
    history, lab = _read_history(sources, config, sensor, periods, note)
    results = lab.results
    rounds = LabRounds(busiest_of(history.series), results, DEFAULT_TURNAROUND)
    exports = Exports(history.columns, rounds, sources.assays, partial(_lab_options, sources, config, sensor))
    offer = find_offer(history, exports, results, sources.choice, config.sensors[sensor] if config else None, every_tag)
    choice = offer.choice

    document = None
    if config is None:
        sensor = sensor or _name_for(lab.column)
        table = _sensor_table(offer, history, results, note) | _kept_options(sources, periods)
        table["inputs"] = offer.tables
        document = {"timezone": sources.reading.get("timezone", "UTC"), "sensors": {sensor: table}}
        # A config cannot hold them all, so the rest are added below.
        tags_first = sorted(offer.tables, key=lambda name: bool(offer.tables[name].get("lab")))
        config = validate(with_only(document, tags_first[:MAX_INPUTS]), "the config made from these files and options")
    settings: SensorSettings = config.sensors[sensor]
    if sources.settings:
        settings = _with_settings(config, sensor, sources.settings)
    is_choosing = document is not None and "inputs" not in sources.settings
    if every_tag or is_choosing:
        settings = offer.added_to(settings, history)
    if sources.config:
        settings = choice.applied_to(settings)

    readings, late_tags = offer.exports.readings(settings)
    others = {name: _other_sensor(sources, name, note) for name in settings.other_sensors}
    plant = Plant(
        sensor,
        settings,
        with_other_sensors(readings, settings, others),
        results,
        config.zone,
        events=declared_events(config, sensor) if sources.config else [],
        choice=InputChoice(frozenset({*choice.keep, *choice.lab_inputs})) if is_choosing else None,
        findings=[*offer.findings, *late_tags],
        lab_inputs=lab_series(settings, offer.exports.lab_results(settings)),
        rows_are_draws=rounds.rows_are_draws,
        kept=frozenset(choice.keep),
        periods=periods,
        grade_names=grade_names(history.columns, settings),
    )
    return plant, document


def with_only(document: dict[str, Any], inputs: Iterable[str]) -> dict[str, Any]:
    """A config that was taken from the data, with only these of its inputs."""
    ((sensor, table),) = document["sensors"].items()
    return document | {"sensors": {sensor: table | {"inputs": {name: table["inputs"][name] for name in inputs}}}}


def _periods(sources: Sources, config: Config | None, sensor: str) -> Periods:
    options = replace(config.tag_options() if config else ReadOptions(), **sources.reading)
    saved = config.sensors[sensor].history if config else HistorySettings()
    return saved.under(sources.choice.history).periods(ZoneInfo(options.timezone))


def _lab_options(sources: Sources, config: Config | None, sensor: str, analysis: str = PRODUCT) -> ReadOptions:
    return replace(config.lab_options(sensor, analysis) if config else ReadOptions(), **sources.reading)


def _read_history(
    sources: Sources, config: Config | None, sensor: str, periods: Periods, note: Note
) -> tuple[TagFiles, AssayFiles]:
    column = sources.assay_column or (config.sensors[sensor].lab_files.column if config else "")
    if not (sources.assays or column or sensor):
        raise UserError("give the lab's export with --assays, or name its column in the tags' file with --assay-column")
    history = read_tags(sources.tags, replace(config.tag_options() if config else ReadOptions(), **sources.reading))
    note(f"tags: {history.summary}")
    lab_options = _lab_options(sources, config, sensor)
    files = sources.assays or sources.tags
    if config:
        files = product_files(files, config, sensor, lab_options, column)
    try:
        lab = read_assays(files, lab_options, column, sensor)
    except UserError as error:
        if len(history.series) > 1:
            raise
        hint = "--tags gave only one tag, so check that the two files are not swapped"
        raise UserError(f"{error}\n{hint}") from None
    note(f"assays: {lab.summary}")
    check_overlap(history.series, lab.results)
    if set(files) & set(sources.tags):
        history = _without_the_product(history, lab.column)
    if periods != Periods():
        history = within(history, periods)
        lab = replace(lab, results=[result for result in lab.results if periods.holds(result.drawn_at)])
        note(f"  {len(lab.results)} assays are in the chosen periods")
        if len(lab.results) < 2 or not any(len(tag.times) for tag in history.series.values()):
            raise UserError("the chosen periods leave too little; check --from, --to and --exclude-period")
    return history, lab


def _without_the_product(history: TagFiles, column: str) -> TagFiles:
    """For a table that holds both the tags and the lab's results."""
    series = {name: tag for name, tag in history.series.items() if name != column}
    if not series:
        raise UserError(f"the only tag is the lab's result, {column!r}; give --tags the historian's export")
    if all(tag.reported_at is not None for tag in series.values()):
        # Its one column of report times is the product's, and says nothing of the tags beside it.
        series = {name: replace(tag, reported_at=None) for name, tag in series.items()}
    return replace(history, series=series)


def _other_sensor(sources: Sources, sensor: str, note: Note) -> TagSeries:
    note(f"The value of {sensor} is needed, so its history is replayed first.")
    own = Sources(sources.tags, sources.assays, sources.config, sensor, reading=sources.reading)
    return replayed(load_plant(replace(own, choice=DataChoice(sources.choice.history)), note)[0])


def _name_for(result_column: str) -> str:
    """Every study of the same files gives the sensor the same name: that of the lab's column, if it will do."""
    return result_column if re.fullmatch(r"\w[\w-]{0,60}", result_column) else "product"


def _sensor_table(offer: Offer, history: TagFiles, results: list[LabResult], note: Note) -> dict[str, Any]:
    """What the data shows of a sensor, but for its inputs."""
    table = derive([offer.exports.columns[name].times for name in offer.tables], results)
    worded = {name: tag for name, tag in history.worded.items() if name not in offer.choice.drop}
    if GRADE not in offer.tables and (grade := find_grade(worded, results)):
        table["grade"] = {"column": grade}
        note(f"  {grade!r} is taken for the grade, so each of its values has its own level; --drop leaves it out")
    return table


def _kept_options(sources: Sources, periods: Periods) -> dict[str, Any]:
    tables = {"lab_files": _lab_files_table(sources), "history": periods.as_table()}
    return {key: table for key, table in tables.items() if table}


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
    keys = set(SensorSettings.model_fields)
    tables = {name: own.model_dump(include=keys, exclude_unset=True) for name, own in config.sensors.items()}
    tables[sensor] |= settings
    return validate({"sensors": tables}, "the sensor with these settings").sensors[sensor]

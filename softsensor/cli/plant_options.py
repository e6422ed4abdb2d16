"""The options that name a config, a sensor and a plant's history files, and the reading of those files."""

import os
import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.cli.file_options import FileOptions, read_options
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.adapters import files as exports
    from softsensor.config import Config
    from softsensor.core.records import LabResult
    from softsensor.core.signals.readings import TagSeries
    from softsensor.studies.plant import Plant

_CONFIG = typer.Option("--config", "-c", envvar="SOFTSENSOR_CONFIG", metavar="FILE", help="The config file.")
ConfigFile = Annotated[Path, _CONFIG]
OptionalConfig = Annotated[Path | None, _CONFIG]
# Not from SOFTSENSOR_CONFIG: whoever sets that to operate the daemon could then never start from the data alone.
StudyConfig = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="FILE", help="Take the settings from here, not from the data.")
]
SensorName = Annotated[str, typer.Option("--sensor", metavar="NAME", help="Needed if there are several.")]
TagFiles = Annotated[list[Path], typer.Option("--tags", metavar="FILE", help="One or more historian exports.")]
AssayFiles = Annotated[list[Path], typer.Option("--assays", metavar="FILE", help="One or more lab exports.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the search.")]


def load_plant(
    tags: list[Path],
    assays: list[Path],
    config_file: Path | None,
    sensor: str,
    assay_column: str,
    files: FileOptions,
    every_tag: bool = False,
) -> tuple["Plant", dict[str, Any] | None]:
    """The plant, and the config that was taken from its data if none was given.

    With `every_tag`, all the export's tags are inputs, however many there are and whichever the config names.
    """
    from softsensor.config import load
    from softsensor.config.loading import validate
    from softsensor.core.settings import MAX_INPUTS, SensorSettings
    from softsensor.studies.plant import Plant, declared_events, derived_table, input_readings

    config = load(config_file) if config_file else None
    sensor = config.pick_sensor(sensor) if config else sensor
    column = assay_column or (config.sensors[sensor].lab_files.column if config else "")
    history, results = _read_history(tags, assays, files, config, sensor, column)
    series = _possible_inputs(history.series, results) if every_tag or not config else {}
    document = None
    if config is None:
        sensor = sensor or "product"
        table = derived_table(dict(islice(series.items(), MAX_INPUTS if every_tag else None)), history.units, results)
        chosen = {"column": column, "turnaround": files.turnaround, "day_first": files.day_first}
        if lab_files := {key: value for key, value in chosen.items() if value not in (None, "")}:
            table["lab_files"] = lab_files
        document = {"timezone": files.timezone or "UTC", "sensors": {sensor: table}}
        config = validate(document, "the config made from these files and options")
    settings: SensorSettings = config.sensors[sensor]
    if every_tag:
        from softsensor.studies.selection import with_every_tag

        settings = with_every_tag(settings, history.columns, series, history.units)
    events = declared_events(config, sensor) if config_file else []
    readings = input_readings(history.columns, settings)
    return Plant(sensor, settings, readings, results, config.zone, events), document


def _read_history(
    tags: list[Path], assays: list[Path], files: FileOptions, config: "Config | None", sensor: str, column: str
) -> tuple["exports.TagFiles", "list[LabResult]"]:
    from softsensor.adapters.files import read_assays, read_tags
    from softsensor.studies.plant import check_overlap

    history = read_tags(tags, read_options(files, config.tag_options() if config else None))
    print(f"tags: {history.summary}", file=sys.stderr)
    try:
        lab = read_assays(assays, read_options(files, config.lab_options(sensor) if config else None), column, sensor)
    except UserError as error:
        if len(history.series) > 1:
            raise
        raise UserError(f"{error}. --tags gave only one tag, so check that the two files are not swapped") from None
    print(f"assays: {lab.summary}", file=sys.stderr)
    check_overlap(history.series, lab.results)
    return history, lab.results


def _possible_inputs(series: "dict[str, TagSeries]", results: "list[LabResult]") -> "dict[str, TagSeries]":
    from softsensor.studies.plant import why_no_input

    reasons = {name: why_no_input(tag, results) for name, tag in series.items()}
    refusals = [f"{name!r} {reason}" for name, reason in reasons.items() if reason]
    if len(refusals) == len(series):
        raise UserError(f"no tag can be an input ({', '.join(refusals[:3])}); give --tags the historian's export")
    for refusal in refusals:
        print(f"  {refusal}, so it is not an input", file=sys.stderr)
    return {name: tag for name, tag in series.items() if not reasons[name]}


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Before the long run, so that it is not wasted and no input is overwritten."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise UserError(f"{path} is given twice, and would be overwritten; choose another name")
        if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UserError(f"cannot write {path}; name a file in a folder that exists and that you may write to")
        taken.add(path.resolve())


def check_new_config(path: Path | None, config: Path | None) -> None:
    if path and config:
        raise UserError("--save-config keeps settings that were taken from the data; leave out --config")
    if path and path.exists():
        raise UserError(f"{path} exists, and a config is never overwritten; remove it, or give another name")

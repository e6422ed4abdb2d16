"""The options that name a config, a sensor and a plant's history files, and the reading of those files."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.cli.config_file import CONFIG_HERE, needed_config
from softsensor.cli.data_options import DataOptions
from softsensor.cli.file_options import FileOptions, typed_options
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.studies.plant import Plant

_config = partial(typer.Option, "--config", "-c", envvar="SOFTSENSOR_CONFIG", metavar="FILE", help="The config file.")
ConfigFile = Annotated[Path, _config(default_factory=needed_config, show_default=str(CONFIG_HERE))]
NewConfigFile = Annotated[Path, _config()]
OptionalConfig = Annotated[Path | None, _config()]
# Not from SOFTSENSOR_CONFIG: whoever sets that to operate the daemon could then never start from the data alone.
StudyConfig = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="FILE", help="Take the settings from here, not from the data.")
]
SensorName = Annotated[str, typer.Option("--sensor", metavar="NAME", help="Needed if there are several.")]
LabInput = Annotated[str, typer.Option("--input", metavar="NAME", help="A lab input, in place of the product.")]
TagFiles = Annotated[list[Path], typer.Option("--tags", metavar="FILE", help="One or more historian exports.")]
AssayFiles = Annotated[
    list[Path],
    typer.Option(
        "--assays",
        metavar="FILE",
        help="One or more lab exports.",
        default_factory=list,
        show_default="the tags' files",
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the search.")]


def load_plant(
    tags: list[Path],
    assays: list[Path],
    config_file: Path | None,
    sensor: str,
    assay_column: str,
    files: FileOptions,
    data: DataOptions,
    every_tag: bool = False,
) -> tuple["Plant", dict[str, Any] | None]:
    """`studies.loading.load_plant`, with its notes on standard error."""
    from softsensor.studies import loading

    sources = loading.Sources(
        tags, assays, config_file, sensor, assay_column, typed_options(files), choice=data.choice()
    )
    return loading.load_plant(sources, lambda note: print(note, file=sys.stderr), every_tag)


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

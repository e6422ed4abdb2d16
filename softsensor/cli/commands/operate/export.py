"""softsensor export"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from softsensor.cli.period import From, To, period
from softsensor.cli.plant_options import ConfigFile, SensorName, check_outputs
from softsensor.errors import UserError

app = typer.Typer()


class Kind(StrEnum):
    PREDICTIONS = "predictions"
    ASSAYS = "assays"


@app.command(rich_help_panel="Operate")
def export(
    kind: Annotated[Kind, typer.Argument(help="What to export.")],
    config: ConfigFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A new file, in place of standard output.")
    ] = None,
    sensor: SensorName = "",
    start: From = None,
    end: To = None,
) -> None:
    """Write predictions or assays as CSV that is safe in a spreadsheet. The daemon may be running or not."""
    from softsensor.commissioning.exporting import open_existing, write_assays, write_predictions
    from softsensor.config import load

    loaded = load(config)
    sensor = loaded.pick_sensor(sensor)
    check_outputs([output], [config])
    if output and output.exists():
        raise UserError(f"{output} exists; choose another name, or remove it")
    write = write_predictions if kind is Kind.PREDICTIONS else write_assays
    with open_existing(loaded) as store:
        # A simulator runs ahead of the wall clock, or far behind it.
        now = store.samples.last_time(sensor) if store.simulated else None
        chosen = sensor, *period(start, end, loaded.zone, now)
        if output is None:
            write(sys.stdout, store, *chosen)
            return
        try:
            with output.open("w", encoding="utf-8", newline="") as file:
                write(file, store, *chosen)
        except BaseException:
            output.unlink(missing_ok=True)  # a part could be taken for the whole
            raise

"""softsensor import"""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from softsensor.cli.client import local_user
from softsensor.cli.file_options import AssayColumn, FileOptions, read_options, reads_files
from softsensor.cli.output import AsJson, finish
from softsensor.cli.plant_options import ConfigFile, SensorName
from softsensor.errors import UserError

app = typer.Typer()


@app.command("import", rich_help_panel="Commission")
@reads_files
def import_history(
    config: ConfigFile,
    files: FileOptions,
    tags: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A historian export. May be repeated.")
    ] = None,
    assays: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A lab export. May be repeated.")] = None,
    sensor: SensorName = "",
    assay_column: AssayColumn = "",
    as_json: AsJson = False,
) -> None:
    """Load history, so that a sensor starts with a model. It works while the daemon runs."""
    from softsensor.adapters.files import read_assays, read_tags
    from softsensor.adapters.store.store import Store
    from softsensor.config import load
    from softsensor.daemon import importing
    from softsensor.offline.plant import input_readings

    loaded = load(config)
    sensor = loaded.pick_sensor(sensor)
    settings = loaded.sensors[sensor]
    if not tags and not assays:
        raise UserError("there is nothing to import; give --tags, --assays or both")
    readings, results = None, []
    if assays:
        options = read_options(files, loaded.lab_options(sensor))
        lab = read_assays(assays, options, assay_column or settings.lab_files.column, sensor)
        print(f"assays: {lab.summary}", file=sys.stderr)
        results = lab.results
    if tags:
        history = read_tags(tags, read_options(files, loaded.tag_options()))
        print(f"tags: {history.summary}", file=sys.stderr)
        readings = input_readings(history.series, settings)
        del history
    origin = ", ".join(path.name for path in [*(tags or ()), *(assays or ())])
    with Store(loaded.state_dir, loaded.store, loaded.simulated) as store:
        done = importing.import_history(store, sensor, settings, readings, results, f"local:{local_user()}", origin)
    kinds = Counter(receipt.kind for receipt in done.receipts)
    refused = Counter(receipt.reason for receipt in done.receipts if receipt.kind == "refused")
    lines = [
        f"Rows of tags: {done.new_rows:,} new.",
        f"Assays: {kinds['new']} new, {kinds['corrected']} corrected, {kinds['unchanged']} already known, "
        f"{kinds['refused']} refused.",
        *(f"  {count} refused: {reason}" for reason, count in refused.most_common(10)),
        f"{sensor} has {done.paired} assays paired with tags; a model needs {settings.min_assays}.",
    ]
    counts = {kind: kinds[kind] for kind in ("new", "corrected", "unchanged", "refused")}
    finish({"new_rows": done.new_rows, "assays": counts, "paired": done.paired}, as_json, lines)

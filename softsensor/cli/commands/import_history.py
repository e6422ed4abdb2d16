"""softsensor import"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.cli.client import local_user
from softsensor.cli.file_options import AssayColumn, FileOptions, read_options, reads_files
from softsensor.cli.output import AsJson, finish
from softsensor.cli.period import From, To, period
from softsensor.cli.plant_options import ConfigFile
from softsensor.core.times import iso
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.commissioning.importing import Imported
    from softsensor.config import Config
    from softsensor.core.records import LabResult
    from softsensor.core.signals.readings import Readings

app = typer.Typer()

TagsOf = Callable[[str], "Readings | None"]


def _server_option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False, rich_help_panel="From a server")


@app.command("import", rich_help_panel="Commission")
@reads_files
def import_history(
    config: ConfigFile,
    files: FileOptions,
    tags: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="One or more historian exports.")] = None,
    assays: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="One or more lab exports.")] = None,
    sensor: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this sensor, not all. May be repeated.")
    ] = None,
    start: From = None,
    end: To = None,
    opcua: Annotated[bool, _server_option("--opcua", help="Take tags from the OPC UA server's history.")] = False,
    influxdb: Annotated[str, _server_option(metavar="MEASUREMENT", help="Take tags from its fields.")] = "",
    where: Annotated[
        list[str] | None, _server_option(metavar="TAG=VALUE", help="Only such points. TAG=* if it names the input.")
    ] = None,
    bucket: Annotated[str, _server_option(metavar="NAME", help="The measurement's, if not the config's.")] = "",
    influxdb_assays: Annotated[
        bool, _server_option("--influxdb-assays", help="Take assays from the config's assay_influxdb.")
    ] = False,
    sql_assays: Annotated[
        bool, _server_option("--sql-assays", help="Take assays from the LIMS in the config's assay_sql.")
    ] = False,
    assay_column: AssayColumn = "",
    accept: Annotated[bool, typer.Option("--accept", help="Take assays that look like another analysis.")] = False,
    as_json: AsJson = False,
) -> None:
    """Load history from files or a server, so that a sensor starts with a model. It works while the daemon runs."""
    from softsensor.config import load

    loaded = load(config, live=opcua)
    sensors = list(dict.fromkeys(map(loaded.pick_sensor, sensor))) if sensor else list(loaded.sensors)
    first, last = period(start, end, loaded.zone)
    if bool(tags) + opcua + bool(influxdb) > 1 or bool(assays) + influxdb_assays + sql_assays > 1:
        raise UserError("tags or assays are to come from two sources; import from one at a time")
    if (where or bucket) and not influxdb:
        raise UserError("--where and --bucket go with --influxdb; add that, or leave them out")
    readings: dict[str, Readings] = {}
    results: dict[str, list[LabResult]] = {}
    if opcua or influxdb or influxdb_assays or sql_assays:
        import asyncio

        from softsensor.commissioning import history_sources as sources

        span = first, min(last, time.time())
        if not start or first >= span[1]:
            raise UserError('a server\'s history needs a start in the past; give one such as --from "90d ago"')
        if influxdb_assays:
            results = {name: sources.influx_assays(loaded, name, *span) for name in sensors}
        if sql_assays:
            results = {name: sources.sql_assays(loaded, name, *span, _say) for name in sensors}
        if influxdb:
            wanted = dict(pair.partition("=")[::2] for pair in where or ())
            readings = {name: sources.influx_tags(loaded, name, influxdb, wanted, bucket, *span) for name in sensors}
        if opcua:
            readings = asyncio.run(sources.opcua_tags(loaded, sensors, *span, _say))
    columns: dict[str, str] = {}
    if assays:
        for name in sensors:
            results[name], columns[name] = _lab_results(loaded, name, assays, files, assay_column, first, last)
    if not (tags or readings or results):
        raise UserError("there is nothing to import; give --tags, --assays or both, or a server to take them from")
    if not sensor and len({tuple(lab) for lab in results.values()}) < len(results):
        raise UserError("two sensors would get the same assays; give --sensor, or set lab_files.column for each")
    is_used = {"OPC UA": opcua, "InfluxDB": influxdb or influxdb_assays, "LIMS": sql_assays}
    servers = [name for name in is_used if is_used[name]]
    origin = ", ".join([*(path.name for path in [*(tags or ()), *(assays or ())]), *servers])
    tags_of = _file_tags(loaded, tags, files, first, last) if tags else readings.get
    done = _store(loaded, sensors, tags_of, results, origin, columns, accept)
    lines = (line for name in sensors for line in _summary(name, done[name], loaded.sensors[name].min_assays))
    finish({name: _figures(done[name]) for name in sensors}, as_json, lines)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _lab_results(
    config: "Config", sensor: str, paths: list[Path], files: FileOptions, column: str, start: float, end: float
) -> "tuple[list[LabResult], str]":
    """With what the files call the analysis."""
    from softsensor.adapters.files import ReadOptions, read_assays
    from softsensor.commissioning.exporting import is_assay_export

    if all(map(is_assay_export, paths)):  # the config's choices are about the lab's own files
        lab = read_assays(paths, ReadOptions(decimal_comma=False), "value")
    else:
        options = read_options(files, config.lab_options(sensor))
        lab = read_assays(paths, options, column or config.sensors[sensor].lab_files.column, sensor)
    _say(f"assays for {sensor}: {lab.summary}")
    if lab.results and not any(start <= result.drawn_at <= end for result in lab.results):
        raise UserError("no assay was drawn in that period; check --from and --to")
    return [result for result in lab.results if start <= result.drawn_at <= end], lab.column


def _file_tags(config: "Config", paths: list[Path], files: FileOptions, start: float, end: float) -> TagsOf:
    from softsensor.adapters.files import read_tags
    from softsensor.commissioning.importing import MOST_CELLS
    from softsensor.studies.plant import input_readings

    history = read_tags(paths, read_options(files, config.tag_options()))
    _say(f"tags: {history.summary}")

    # One sensor's at a time, as many may share a large export.
    @lru_cache(maxsize=1)
    def tags_of(sensor: str) -> "Readings":
        try:
            rows = input_readings(history.columns, config.sensors[sensor], MOST_CELLS)
        except UserError as error:
            others = ", or choose sensors with --sensor" if len(config.sensors) > 1 else ""
            raise UserError(f"{sensor}: {error}{others}") from None
        if rows := rows[int(rows.times.searchsorted(start)) : int(rows.times.searchsorted(end, side="right"))]:
            return rows
        raise UserError("the files have no tags in that period; check --from and --to")

    return tags_of


def _store(
    config: "Config",
    sensors: list[str],
    tags_of: TagsOf,
    results: "dict[str, list[LabResult]]",
    origin: str,
    columns: dict[str, str],
    accept: bool,
) -> "dict[str, Imported]":
    from softsensor.adapters.store.store import Store
    from softsensor.commissioning import importing

    for name in sensors:
        importing.check_history(config.sensors[name], tags_of(name), results.get(name, []), config.simulated)
    done, who = {}, f"local:{local_user()}"
    with Store(config.state_dir, config.store, config.simulated) as store:
        for name in sensors:
            history = tags_of(name), results.get(name, [])
            done[name] = importing.import_history(
                store, name, config.sensors[name], *history, who, origin, columns.get(name, ""), accept
            )
    return done


def _figures(done: "Imported") -> dict[str, Any]:
    kinds = Counter(receipt.kind for receipt in done.receipts)
    counts = {kind: kinds[kind] for kind in ("new", "corrected", "unchanged", "refused")}
    return {"new_rows": done.new_rows, "coverage": done.coverage, "assays": counts, "paired": done.paired}


def _summary(sensor: str, done: "Imported", min_assays: int) -> Iterator[str]:
    yield f"{sensor} has {done.paired} assays paired with tags; a model needs {min_assays}."
    if done.period:
        yield f"  Rows of tags: {done.new_rows:,} new, from {iso(done.period[0])} to {iso(done.period[1])}."
        yield f"  Coverage: {', '.join(f'{name} {share:.0%}' for name, share in done.coverage.items())}."
    if done.receipts:
        counts = _figures(done)["assays"]
        yield "  Assays: {new} new, {corrected} corrected, {unchanged} already known, {refused} refused.".format(
            **counts
        )
    refused = Counter(receipt.reason for receipt in done.receipts if receipt.kind == "refused")
    yield from (f"    {count} refused: {reason}" for reason, count in refused.most_common(10))
    if done.period and done.receipts and not done.paired:
        yield "  No assay has tags at its draw time; check the periods, --timezone and the order of day and month."

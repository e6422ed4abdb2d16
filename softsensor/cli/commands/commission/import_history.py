"""softsensor import"""

import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.cli.client import local_user
from softsensor.cli.file_options import AssayColumn, FileOptions, reads_files
from softsensor.cli.output import AsJson, finish
from softsensor.cli.period import From, To, period
from softsensor.cli.plant_options import ConfigFile
from softsensor.core.times import iso
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.cli.gathering import Gathered
    from softsensor.commissioning.importing import Imported
    from softsensor.config import Config
    from softsensor.core.assays.settlement import Receipt

app = typer.Typer()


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
    from softsensor.cli.gathering import Gathered
    from softsensor.config import load
    from softsensor.config.history import HistorySettings

    loaded = load(config, live=opcua)
    sensors = list(dict.fromkeys(map(loaded.pick_sensor, sensor))) if sensor else list(loaded.sensors)
    first, last = period(start, end, loaded.zone)
    if bool(tags) + opcua + bool(influxdb) > 1 or bool(assays) + influxdb_assays + sql_assays > 1:
        raise UserError("tags or assays are to come from two sources; import from one at a time")
    if (where or bucket) and not influxdb:
        raise UserError("--where and --bucket go with --influxdb; add that, or leave them out")
    if not (tags or assays or opcua or influxdb or influxdb_assays or sql_assays):
        raise UserError("there is nothing to import; give --tags, --assays or both, or a server to take them from")
    found = Gathered(loaded, sensors, HistorySettings(start=start or "", end=end or ""), files, _say)
    if opcua or influxdb or influxdb_assays or sql_assays:
        import asyncio

        from softsensor.commissioning import history_sources as sources

        span = first, min(last, time.time())
        if not start or first >= span[1]:
            raise UserError('a server\'s history needs a start in the past; give one such as --from "90d ago"')
        if influxdb_assays:
            found.take_results("assay_influxdb", lambda name, which: sources.influx_assays(loaded, name, *span, which))
        if sql_assays:
            found.take_results("assay_sql", lambda name, which: sources.sql_assays(loaded, name, *span, _say, which))
        if influxdb:
            wanted = dict(pair.partition("=")[::2] for pair in where or ())
            found.take_tags(
                {name: sources.influx_tags(loaded, name, influxdb, wanted, bucket, *span) for name in sensors}
            )
        if opcua:
            found.take_tags(asyncio.run(sources.opcua_tags(loaded, sensors, *span, _say)))
    if assays:
        found.read_assays(assays, assay_column)
    if not sensor and len({tuple(lab) for lab in found.results.values()}) < len(found.results):
        raise UserError("two sensors would get the same assays; give --sensor, or set lab_files.column for each")
    found.read_tags(tags or [], assays or [])
    is_used = {"OPC UA": opcua, "InfluxDB": influxdb or influxdb_assays, "LIMS": sql_assays}
    servers = [name for name in is_used if is_used[name]]
    origin = ", ".join([*(path.name for path in [*(tags or ()), *(assays or ())]), *servers])
    done = _store(loaded, sensors, found, origin, accept)
    lines = (line for name in sensors for line in _summary(name, done[name], loaded.sensors[name].min_assays))
    finish({name: _figures(done[name]) for name in sensors}, as_json, lines)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _store(config: "Config", sensors: list[str], found: "Gathered", origin: str, accept: bool) -> "dict[str, Imported]":
    from softsensor.adapters.store.store import Store
    from softsensor.commissioning import importing

    for name in sensors:
        importing.check_history(config.sensors[name], found.tags(name), found.results.get(name, []), config.simulated)
    done, who = {}, f"local:{local_user()}"
    with Store(config.state_dir, config.store, config.simulated) as store:
        for name in sensors:
            history = found.tags(name), found.results.get(name, [])
            column = found.columns.get(name, "")
            done[name] = importing.import_history(
                store, name, config.sensors[name], *history, who, origin, column, accept, found.lab_inputs[name]
            )
    return done


def _counts(receipts: "Sequence[Receipt]") -> dict[str, int]:
    kinds = Counter(receipt.kind for receipt in receipts)
    return {kind: kinds[kind] for kind in ("new", "corrected", "unchanged", "refused")}


def _figures(done: "Imported") -> dict[str, Any]:
    figures = {
        "new_rows": done.new_rows,
        "coverage": done.coverage,
        "assays": _counts(done.receipts),
        "paired": done.paired,
    }
    if done.lab_inputs:
        figures["lab_inputs"] = {name: _counts(receipts) for name, receipts in done.lab_inputs.items()}
    return figures


def _receipt_lines(subject: str, receipts: "Sequence[Receipt]") -> Iterator[str]:
    if receipts:
        counts = "{new} new, {corrected} corrected, {unchanged} already known, {refused} refused"
        yield f"  {subject}: {counts.format(**_counts(receipts))}."
    refused = Counter(receipt.reason for receipt in receipts if receipt.kind == "refused")
    yield from (f"    {count} refused: {reason}" for reason, count in refused.most_common(10))


def _summary(sensor: str, done: "Imported", min_assays: int) -> Iterator[str]:
    yield f"{sensor} has {done.paired} assays paired with tags; a model needs {min_assays}."
    if done.period:
        yield f"  Rows of tags: {done.new_rows:,} new, from {iso(done.period[0])} to {iso(done.period[1])}."
        yield f"  Coverage: {', '.join(f'{name} {share:.0%}' for name, share in done.coverage.items())}."
    yield from _receipt_lines("Assays", done.receipts)
    for name, receipts in done.lab_inputs.items():
        yield from _receipt_lines(f"Results of {name}", receipts)
    if done.period and done.receipts and not done.paired:
        yield "  No assay has tags at its draw time; check the periods, --timezone and the order of day and month."

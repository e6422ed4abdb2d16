"""softsensor report"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.cli.client import Client
from softsensor.cli.config_file import needed_config
from softsensor.cli.output import TIME_FORMS, AsJson, finish, number, table
from softsensor.cli.period import period
from softsensor.cli.plant_options import OptionalConfig, SensorName, check_outputs
from softsensor.cli.progress import progress_bar
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.commissioning.weekly.summary import SensorSummary

app = typer.Typer()

_WEEK = 7 * 86400.0


@app.command(rich_help_panel="Operate")
def report(
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="TIME", help=f"{TIME_FORMS} Default: 30d ago; a week with --all or --html."),
    ] = None,
    end: Annotated[str, typer.Option("--to", metavar="TIME")] = "now",
    every_sensor: Annotated[
        bool, typer.Option("--all", help="The weekly report on every sensor. The daemon may be running or not.")
    ] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the weekly report as one page.")] = None,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Score what was really published. On one sensor, it exits with 4 unless that is ready for control."""
    if every_sensor and sensor:
        raise UserError("--all is every sensor, and --sensor is one; give only one of them")
    if every_sensor or html:
        _weekly(config or needed_config(), None if every_sensor else sensor, start, end, html, as_json)
    else:
        _readiness(config, sensor, start or "30d ago", end, as_json)


def _readiness(config: Path | None, sensor: str, start: str, end: str, as_json: bool) -> None:
    client = Client(config, sensor, as_json)
    answer = client.get(f"{client.sensor}/report", start=start, end=end)
    lines = [
        f"From {answer['start']} to {answer['end']}",
        f"Assays scored     {answer['assays']}",
        f"Assays held back  {answer['held']}",
        f"Bias              {number(answer['bias'])} (assay − published)",
        f"RMSE              {number(answer['rmse'])} (last lab value: {number(answer['last_lab_rmse'])})",
        f"90% interval held {'-' if answer['coverage'] is None else format(answer['coverage'], '.0%')}",
        f"Status good       {answer['availability']:.1%} of the time in service",
        f"OK for control    {answer['ok_for_control']:.1%}",
        f"Ready for control within ±{answer['tolerance']:g}."
        if answer["ready_for_control"]
        else "Not ready for control:",
        *(f"  {reason}" for reason in answer["reasons"]),
    ]
    finish(answer, as_json, lines, answer["ready_for_control"])


def _weekly(config: Path, sensor: str | None, start: str | None, end: str, html: Path | None, as_json: bool) -> None:
    from softsensor.commissioning.exporting import open_existing
    from softsensor.commissioning.weekly.page import render
    from softsensor.commissioning.weekly.summary import summarise
    from softsensor.config import load

    loaded = load(config)
    names = list(loaded.sensors) if sensor is None else [loaded.pick_sensor(sensor)]
    check_outputs([html], [config])
    summaries = []
    with open_existing(loaded) as store, progress_bar("Report") as progress:
        now = time.time()
        if store.simulated:
            # A simulator runs ahead of the wall clock, or far behind it.
            now = max(filter(None, map(store.samples.last_time, names)), default=now)
        first, last = period(start, end, loaded.zone, now)
        last = min(last, now)
        first = first if start else last - _WEEK
        if first >= last:
            raise UserError("--from is in the future; give an earlier time")
        for done, name in enumerate(names):
            progress(done / len(names), name)
            summaries.append(summarise(store, name, loaded.sensors[name], first, last))
    if html:
        html.write_text(render(summaries, first, last, loaded.zone, store.simulated), encoding="utf-8")
    answer = [_main_figures(summary) for summary in summaries]
    rows = [
        (one["sensor"], _percent(one["ok_for_control"]), _percent(one["on_spec"]), one["giveaway"], one["rmse"])
        for one in answer
    ]
    lines = table(("sensor", "in control", "on spec", "giveaway", "error"), rows)
    lines += [f"{summary.name}: {item}" for summary in summaries for item in summary.attention]
    finish(answer, as_json, lines)


def _main_figures(summary: "SensorSummary") -> dict[str, Any]:
    figures = summary.now
    return {
        "sensor": summary.name,
        "ok_for_control": figures and figures.scores.ok_for_control,
        "on_spec": figures and figures.on_spec,
        "giveaway": figures and figures.giveaway,
        "rmse": figures and figures.scores.performance.rmse,
        "shed_seconds": figures.shed_by if figures else {},
        "attention": summary.attention,
    }


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"

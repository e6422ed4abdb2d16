"""softsensor forecast"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.cli.file_options import FileOptions, read_options, reads_files
from softsensor.cli.plant_options import Seed, check_outputs
from softsensor.cli.progress import progress_bar

if TYPE_CHECKING:
    from softsensor.studies.forecast.comparison import Forecast, Plan

app = typer.Typer()


def _count(help: str) -> Any:
    return typer.Option(metavar="N", help=help, show_default=False)


@app.command(rich_help_panel="Study")
@reads_files
def forecast(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Evenly spaced values, bare or with a column of times.")],
    files: FileOptions,
    method: Annotated[str, typer.Option(metavar="gep|lssvm", help="How the next value is learnt.")] = "lssvm",
    horizon: Annotated[int, typer.Option(metavar="N", help="Steps to forecast.")] = 12,
    holdout: Annotated[int | None, _count("Last values kept for the check. Default: a fifth, or the horizon.")] = None,
    train: Annotated[int | None, _count("Values before those to learn from. Default: all, up to 2000.")] = None,
    lags: Annotated[int | None, _count("Previous values that a step may use. Default: up to 13.")] = None,
    first: Annotated[str, typer.Option("--from", metavar="TIME", help="The first row, as the file writes it.")] = "",
    last: Annotated[str, typer.Option("--until", metavar="TIME", help="The last row, as the file writes it.")] = "",
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the forecast as CSV.")] = None,
    seed: Seed = 0,
) -> None:
    """Forecast one series from its own past, and check it against the naive forecast."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    from softsensor.adapters.files import read_series, write_csv
    from softsensor.studies.forecast import comparison as forecasting

    check_outputs([output], [file])
    series = read_series(file, read_options(files))
    rows = forecasting.stretch(series.values, series.labels, first, last)
    values, labels = series.values[rows], series.labels[rows]
    plan = forecasting.plan(len(values), horizon, holdout, train, lags)
    with progress_bar("Forecast") as progress, threadpool_limits(1):
        result = forecasting.forecast(values, method, plan, seed, progress)
    print(f"{len(values)} values" + (f", {labels[0]} to {labels[-1]}." if labels else "."))
    if gaps := int(np.isnan(values).sum()):
        print(f"Missing values, each taken to be the one before it and not scored: {gaps}.")
    _print_check(method, plan, result)
    used = ", ".join(f"the change {lag} back" if lag else "the level" for lag in result.used) or "the mean change alone"
    print(f"\nFitted again with the held-out values, each step uses {used}.\nForecast from {values[-1]:.6g}:")
    steps = list(enumerate(result.values.tolist(), start=1))
    print("\n".join(f"  {step:+5}  {value:.6g}" for step, value in steps))
    if output:
        with output.open("w", encoding="utf-8", newline="") as table:
            write_csv(table, ("steps_ahead", "forecast"), steps)


def _print_check(method: str, plan: "Plan", result: "Forecast") -> None:
    ours, naive, steps = result.errors, result.naive, min(plan.horizon, plan.holdout)
    print(
        f"\nRMSE on the last {plan.holdout} values, from a fit to the {plan.train} before them with {plan.lags} lags:"
    )
    print(f"  {'':38}{method:>11}{'naive':>11}")
    lines = [("1 step ahead", ours.next_value, naive.next_value)]
    if steps > 1:
        lines += [(f"1 to {steps} steps, from every start", ours.any_start, naive.any_start)]
        lines += [(f"1 to {steps} steps, from the split", ours.from_split, naive.from_split)]
    for name, own, rival in lines:
        print(f"  {name:38}{own:11.4g}{rival:11.4g}")
    if steps < plan.horizon:
        print(f"Steps past {steps} were not checked.")
    if ours.any_start >= naive.any_start:
        print("It did not beat the naive forecast, which repeats the last value. Trust it no more than that.")

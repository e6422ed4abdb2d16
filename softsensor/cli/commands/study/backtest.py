"""softsensor backtest"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softsensor.cli.data_options import DataOptions
from softsensor.cli.file_options import AssayColumn, FileOptions, reads_files
from softsensor.cli.plant_options import (
    AssayFiles,
    SensorName,
    StudyConfig,
    TagFiles,
    check_new_config,
    check_outputs,
    load_plant,
)
from softsensor.cli.progress import progress_bar
from softsensor.core.times import iso, rough_duration
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.studies.backtest.replay import Backtest, OnPublish
    from softsensor.studies.backtest.scoring import Scores
    from softsensor.studies.plant import Plant

app = typer.Typer()
_ERRORS = {"softsensor": "ours", "last lab value": "last_lab", "running mean": "assays_alone", "linear model": "linear"}


@app.command(rich_help_panel="Commission")
@reads_files
def backtest(
    tags: TagFiles,
    assays: AssayFiles,
    data: DataOptions,
    files: FileOptions,
    predictions: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a CSV row for each assay.")] = None,
    published: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write what the daemon would have published at each sample.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a self-contained HTML report.")] = None,
    config: StudyConfig = None,
    save_config: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the settings that it chose.")] = None,
    save_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the trained sensor, for `softsensor model import`.")
    ] = None,
    sensor: SensorName = "",
    assay_column: AssayColumn = "",
) -> None:
    """Replay history through the engine, and see how well it would have done."""
    import tomli_w
    from threadpoolctl import threadpool_limits

    from softsensor.studies.backtest import replay
    from softsensor.studies.backtest.driver import TRAINING_DELAY
    from softsensor.studies.backtest.scoring import score, why_unscored
    from softsensor.studies.loading import with_only

    check_outputs([predictions, published, report, save_config, save_model], [*tags, *assays, config])
    check_new_config(save_config, config)
    plant, document = load_plant(tags, assays, config, sensor, assay_column, files, data)
    settings = plant.settings
    print(
        f"Sample period {rough_duration(settings.sample_period)}, lag range {rough_duration(settings.lag_range)}, "
        f"retunes {settings.retune_cron or 'every ' + rough_duration(settings.retune_every)}, "
        f"each taken to last {rough_duration(TRAINING_DELAY)}."
    )
    # The matrices are small, so more threads only wait for each other.
    with progress_bar("Backtest") as progress, threadpool_limits(1), _publishing_to(published) as on_publish:
        result = replay.backtest(plant, progress, on_publish)
        scores = score(result)
    if predictions:
        _write_predictions(predictions, result)
    if save_config and document and result.last_to_serve:
        save_config.write_text(tomli_w.dumps(with_only(document, result.last_to_serve.inputs)), encoding="utf-8")
    if scores is None:
        raise UserError(f"no assay could be scored: {why_unscored(result)}")
    if save_model:
        from softsensor.adapters.store.formats.sensor_file import write_sensor

        write_sensor(save_model, result.engine.portable(plant.sensor, plant.zone.key, simulated=False))
    if report:
        from softsensor.studies.backtest.report import render_report

        report.write_text(render_report(plant, result, scores), encoding="utf-8")
    _print_summary(plant, result, scores)


@contextmanager
def _publishing_to(path: Path | None) -> "Iterator[OnPublish | None]":
    from softsensor.adapters.prediction_file import PredictionFile

    if path is None:
        yield None
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        out = PredictionFile(file, origin="backtest")
        yield lambda published: out.write_each(published.predictions)


def _write_predictions(path: Path, result: "Backtest") -> None:
    from softsensor.adapters.files import write_csv
    from softsensor.studies.backtest.replay import DRAW_COLUMNS

    rows = (draw.row for draw in result.draws)
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, DRAW_COLUMNS, [(iso(drawn_at), *rest) for drawn_at, *rest in rows])


def _print_summary(plant: "Plant", result: "Backtest", scores: "Scores") -> None:
    from softsensor.studies.backtest.control_time import meaning
    from softsensor.studies.backtest.scoring import verdict
    from softsensor.studies.data.screening import in_words

    promoted = sum(model.outcome == "promoted" for model in result.models)
    held = sum(outcome.state == "held" for outcome in result.outcomes.values())
    statuses = Counter(draw.assessment.status.value for draw in result.draws)
    print(f"\nRMSE over {scores.scored.sum()} of {len(result.draws)} assays, each predicted at its draw time:")
    for name, key in _ERRORS.items():
        taken = f"  ({getattr(scores.taken, key):.4g} on the assays that were taken)" if scores.taken else ""
        print(f"  {name:16}{getattr(scores, key):.4g}{taken}")
    print(f"The 90% interval held {scores.coverage:.0%} of them. Assays held back: {held}.")
    print(f"Status at the draws: {', '.join(f'{count} {status}' for status, count in statuses.most_common())}.")
    noticed = Counter(words for draw in result.draws for words in draw.assessment.notices.values())
    if noticed:
        print("Noticed most often at the draws:")
    for words, count in noticed.most_common(3):
        print(f"  {count} {words}")
    print(f"OK for control: {result.control_time.share:.1%} of the time in service, from the first value on.")
    for cause, share in result.control_time.shed_by.items():
        print(f"  {share:5.1%} {cause}: {meaning(cause)}")
    if stops := result.stops_in_words:
        print(stops)
    print(f"Retunes: {len(result.models)}, of which {promoted} served.")
    if result.failures:
        print(f"Retunes that failed: {len(result.failures)}. The last: {result.failures[-1]}")
    if result.last_to_serve and len(inputs := result.last_to_serve.inputs) < len(plant.settings.inputs):
        print(f"Each retune chose its inputs from {len(plant.settings.inputs)} tags. The last: {', '.join(inputs)}.")
    print(*in_words(plant.findings), verdict(plant, result, scores), sep="\n")

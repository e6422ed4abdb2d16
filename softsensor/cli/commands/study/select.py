"""softsensor select"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from softsensor.cli.data_options import DataOptions
from softsensor.cli.file_options import AssayColumn, FileOptions, reads_files
from softsensor.cli.plant_options import (
    AssayFiles,
    Seed,
    SensorName,
    StudyConfig,
    TagFiles,
    check_new_config,
    check_outputs,
    load_plant,
)
from softsensor.cli.progress import progress_bar
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.studies.holdout import Holdout
    from softsensor.studies.selection import LaterErrors, Ranking

app = typer.Typer()
_OTHERS_SHOWN = 10
_COLUMNS = ("rank", "tag", "chosen", "error_without", "explains_alone", "delay", "moves_with")


@app.command(rich_help_panel="Commission")
@reads_files
def select(
    tags: TagFiles,
    assays: AssayFiles,
    data: DataOptions,
    files: FileOptions,
    ranking: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a CSV row for each tag.")] = None,
    save_config: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a config of the chosen tags.")] = None,
    config: StudyConfig = None,
    sensor: SensorName = "",
    assay_column: AssayColumn = "",
    seed: Seed = 0,
) -> None:
    """Rank a wide export's tags, and name the few to wire up."""
    from threadpoolctl import threadpool_limits

    from softsensor.adapters.files import write_csv
    from softsensor.numerics.types import stage
    from softsensor.studies.data.screening import in_words
    from softsensor.studies.holdout import hold_out
    from softsensor.studies.selection import later_errors, rank

    check_outputs([ranking, save_config], [*tags, *assays, config])
    check_new_config(save_config, config)
    plant, document = load_plant(tags, assays, config, sensor, assay_column, files, data, every_tag=True)
    with progress_bar("Select") as progress, threadpool_limits(1):
        holdout = hold_out(plant, stage(progress, 0, 0.1, "pairing assays with tags"))
        ranked = rank(holdout, seed, stage(progress, 0.1, 0.6), plant.kept)
        errors = later_errors(holdout, ranked, stage(progress, 0.6, 1))
    rows = _rows(holdout, ranked)
    _print_ranking(holdout, ranked, rows)
    _print_errors(holdout, ranked, errors)
    for sentence in in_words(plant.findings):
        print(sentence)
    if question := plant.question_about(holdout.with_inputs(ranked.chosen).settings.inputs):
        print(question)
    if ranking:
        with ranking.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, _COLUMNS, rows)
    if save_config and document:
        _save_config(save_config, document, holdout, ranked)


def _rows(holdout: "Holdout", ranking: "Ranking") -> list[tuple[Any, ...]]:
    names = list(holdout.settings.inputs)
    return [
        (
            place,
            names[tag.tag],
            "no" if tag.loss is None else "yes",
            tag.loss,
            tag.alone,
            tag.delay.describe(holdout.data.step),
            "" if tag.like is None else names[tag.like],
        )
        for place, tag in enumerate(ranking.tags, start=1)
    ]


def _print_ranking(holdout: "Holdout", ranking: "Ranking", rows: list[tuple[Any, ...]]) -> None:
    names, shown = list(holdout.settings.inputs), rows[: len(ranking.chosen) + _OTHERS_SHOWN]
    width = max(len("tag"), *(len(row[1]) for row in shown))
    print(f"{len(rows)} tags ranked on the earlier {len(holdout.earlier)} assays:\n")
    print(f"rank  {'tag':{width}}  error without it  explains alone")
    for place, name, _, loss, alone, delay, like in shown:
        note = f"moves with {like}" if like else "" if loss is None else delay
        print(
            f"{place:4}  {name:{width}}  {'' if loss is None else f'{loss:+.0%}':>16}  {alone:14.0%}  {note}".rstrip()
        )
    if len(rows) > len(shown):
        print(f"      and {len(rows) - len(shown)} more; --ranking FILE writes them all")
    ranked = {tag.tag for tag in ranking.tags}
    if left_out := [name for tag, name in enumerate(names) if tag not in ranked]:
        print(f"\nLeft out as constant or mostly missing: {', '.join(left_out)}")
    if ranking.chosen:
        print(f"\nWire up: {', '.join(names[tag] for tag in ranking.chosen)}")
        print(f"The search ended at C = {ranking.C:.3g}, sigma = {ranking.sigma:.3g}.")
    else:
        print("\nNo tag is clearly better than chance. Check the draw times and time zone, or export a longer period.")


def _print_errors(holdout: "Holdout", ranking: "Ranking", errors: "LaterErrors") -> None:
    rivals = f"{'all' if errors.rival_count == len(ranking.tags) else 'the best'} {errors.rival_count} tags"
    print("", *holdout.notes(), sep="\n")
    print(f"RMSE on the later {len(holdout.later)} assays, which the search never saw:")
    for name, error in (
        ("the chosen tags", errors.chosen),
        (rivals, errors.rivals),
        ("last lab value", errors.last_lab),
    ):
        if error is not None:
            print(f"  {name:19}{error:.4g}")
    if errors.chosen is not None and errors.chosen >= errors.last_lab:
        print("The chosen tags did not beat the last lab value there. Export other tags, or a longer period.")


def _save_config(path: Path, document: dict[str, Any], holdout: "Holdout", ranking: "Ranking") -> None:
    import tomli_w

    if not ranking.chosen:
        raise UserError(f"no tag was chosen, so {path} was not written; export other tags")
    (sensor,) = document["sensors"].values()
    chosen = holdout.with_inputs(ranking.chosen).settings.inputs
    sensor["inputs"] = {name: tag.model_dump(exclude_defaults=True, exclude={"column"}) for name, tag in chosen.items()}
    path.write_text(tomli_w.dumps(document), encoding="utf-8")

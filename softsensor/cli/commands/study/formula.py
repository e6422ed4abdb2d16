"""softsensor formula"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softsensor.cli.data_options import DataOptions
from softsensor.cli.file_options import AssayColumn, FileOptions, reads_files
from softsensor.cli.plant_options import (
    AssayFiles,
    Seed,
    SensorName,
    StudyConfig,
    TagFiles,
    check_outputs,
    load_plant,
)
from softsensor.cli.progress import progress_bar
from softsensor.core.times import iso
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.studies.formula.search import Offer
    from softsensor.studies.holdout import Holdout

app = typer.Typer()


@app.command(rich_help_panel="Commission")
@reads_files
def formula(
    tags: TagFiles,
    assays: AssayFiles,
    data: DataOptions,
    files: FileOptions,
    structured_text: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a function block for each formula.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a CSV row for each later assay.")
    ] = None,
    config: StudyConfig = None,
    sensor: SensorName = "",
    assay_column: AssayColumn = "",
    seed: Seed = 0,
) -> None:
    """Find formulas that run in the control system, as text and as IEC 61131-3 Structured Text."""
    from threadpoolctl import threadpool_limits

    from softsensor.core.settings import MAX_INPUTS
    from softsensor.numerics.types import stage
    from softsensor.studies.data.screening import in_words
    from softsensor.studies.formula.plain_text import plain_text
    from softsensor.studies.formula.search import offer
    from softsensor.studies.holdout import hold_out

    check_outputs([structured_text, predictions], [*tags, *assays, config])
    plant, _ = load_plant(tags, assays, config, sensor, assay_column, files, data)
    for sentence in in_words(plant.findings):
        print(sentence, file=sys.stderr)
    if len(plant.settings.inputs) > MAX_INPUTS:
        raise UserError(f"a formula is searched among at most {MAX_INPUTS} tags; choose some with `softsensor select`")
    with progress_bar("Formula") as progress, threadpool_limits(1):
        holdout = hold_out(plant, stage(progress, 0, 0.05, "pairing assays with tags"))
        found = offer(holdout, seed, stage(progress, 0.05, 1))
    blocks = _blocks(plant.sensor, holdout, found)
    print(plain_text(found.formulas, holdout.settings, holdout.data.step), end="\n\n")
    if structured_text:
        structured_text.write_text("\n".join(blocks), encoding="utf-8")
    else:
        print(f"Formula {found.suggested + 1} as Structured Text (--structured-text FILE writes them all):\n")
        print(blocks[found.suggested])
    if predictions:
        _write_predictions(predictions, holdout, found)
    _print_errors(holdout, found)
    names = list(holdout.settings.inputs)
    if question := plant.question_about(names[tag] for tag in found.formulas[found.suggested].tags):
        print(question)


def _blocks(sensor: str, holdout: "Holdout", found: "Offer") -> list[str]:
    from softsensor.studies.formula.plain_text import identifiers
    from softsensor.studies.formula.structured_text import function_block

    (stem,) = identifiers([sensor], prefix="Soft_")
    unit = f" in {holdout.settings.unit}" if holdout.settings.unit else ""
    fitted_until, blocks = iso(holdout.data.drawn_at[holdout.earlier[-1]]), []
    for number, (formula, errors) in enumerate(zip(found.formulas, found.errors, strict=True), start=1):
        heading = (
            f"Formula {number} for {sensor}{unit}, fitted to assays up to {fitted_until}. RMSE on "
            f"{len(found.scored)} later assays: {errors.alone:.4g} alone, {errors.with_lab:.4g} with the lab bias."
        )
        blocks.append(function_block(formula, holdout.settings, holdout.data.step, f"{stem}_{number}", heading))
    return blocks


def _print_errors(holdout: "Holdout", found: "Offer") -> None:
    from softsensor.numerics.symbolic.expression import operations

    print(f"RMSE on the later {len(found.scored)} assays; the formulas come from the earlier {len(holdout.earlier)}:")
    print(f"  {'':12}{'tags':>4}{'operations':>12}{'alone':>11}{'with lab':>11}")
    for place, (formula, errors) in enumerate(zip(found.formulas, found.errors, strict=True)):
        size = f"{len(formula.tags):4}{operations(formula.expression):12}"
        mark = "  suggested" if place == found.suggested else ""
        print(f"  {f'formula {place + 1}':12}{size}{errors.alone:11.4g}{errors.with_lab:11.4g}{mark}")
    print(f"  {'LSSVM':12}{len(holdout.settings.inputs):4}{'':12}{found.lssvm.alone:11.4g}{found.lssvm.with_lab:11.4g}")
    print(f"  {'mean assay, last lab value':28}{found.assays.alone:11.4g}{found.assays.with_lab:11.4g}")
    for note in holdout.notes():
        print(note)
    if skipped := len(holdout.later) - len(found.scored):
        print(f"{skipped} more later assays were not scored, because a tag had no good value before them.")
    if found.errors[found.suggested].with_lab >= found.assays.with_lab:
        print("The suggested formula did not beat the last lab value there, so it is no use as a fallback.")


def _write_predictions(path: Path, holdout: "Holdout", found: "Offer") -> None:
    from softsensor.adapters.files import write_csv

    data, rows = holdout.data, found.scored
    table = {"sampled_at": list(map(iso, data.drawn_at[rows])), "assay": data.values[rows].tolist()}
    for formula in found.formulas:
        table |= {
            f"d{column + 1}": formula.delays[column].values(data.windows[rows]).tolist() for column in formula.used
        }
    for number, formula in enumerate(found.formulas, start=1):
        estimates = formula.estimates(data, rows)
        table[f"formula_{number}"] = estimates.tolist()
        table[f"formula_{number}_with_lab"] = (estimates + formula.biases(data, rows, estimates)).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, list(table), zip(*table.values(), strict=True))

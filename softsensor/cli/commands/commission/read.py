"""Shows what the reader makes of a file, before anything is imported."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softsensor.cli.config_file import config_here
from softsensor.cli.file_options import AssayColumn, FileOptions, read_options, reads_files
from softsensor.core.times import iso

if TYPE_CHECKING:
    from softsensor.adapters.files import ReadOptions
    from softsensor.core.signals.readings import TagSeries

app = typer.Typer()


@app.command(rich_help_panel="Commission")
@reads_files
def read(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, TSV, Excel or Parquet exports.")],
    files: FileOptions,
    assays: Annotated[bool, typer.Option("--assays", help="Read lab results, with their report times.")] = False,
    assay_column: AssayColumn = "",
) -> None:
    """Print what is understood of an export, as CSV. The summary goes to standard error."""
    from softsensor.adapters.files import read_assays, read_tags, write_csv

    options = read_options(files, _options_of_the_config_here())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # the same bytes in any locale
    if assays or assay_column:
        lab = read_assays(paths, options, assay_column)
        rows = ((iso(r.drawn_at), iso(r.reported_at or r.drawn_at), r.value, r.sample_id) for r in lab.results)
        write_csv(sys.stdout, ("sampled_at", "reported_at", "value", "sample_id"), rows)
        print(lab.summary, file=sys.stderr)
    else:
        tags = read_tags(paths, options)
        write_csv(sys.stdout, ("time", "tag", "value"), _in_time_order(tags.series))
        print(tags.summary, file=sys.stderr)


def _options_of_the_config_here() -> "ReadOptions | None":
    """So that times are in plant time, as `import` will take them."""
    from softsensor.config import load

    path = config_here()
    return load(path).tag_options() if path else None


def _in_time_order(series: "dict[str, TagSeries]") -> Iterator[tuple[str, str, float]]:
    import numpy as np

    if not series:
        return
    times = np.concatenate([tag.times for tag in series.values()])
    values = np.concatenate([tag.values for tag in series.values()])
    names = np.repeat(np.array(list(series), dtype=object), [len(tag.times) for tag in series.values()])
    for rows in np.array_split(np.argsort(times, kind="stable"), len(times) // 100_000 + 1):
        distinct, index = np.unique(times[rows], return_inverse=True)
        spelt = np.array([iso(at) for at in distinct.tolist()], dtype=object)
        yield from zip(spelt[index], names[rows], values[rows].tolist(), strict=True)

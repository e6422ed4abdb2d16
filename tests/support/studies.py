"""Files and commands for the tests of `select`, `formula` and `forecast`."""

import csv

from typer.testing import CliRunner

from softsensor.cli.main import app
from softsensor.core.times import iso


def run(*arguments):
    """The command's standard output. A user's error is raised."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def exported(plant, folder, names=None):
    """Writes the plant's two files, and returns the options that name them."""
    readings = plant.readings
    tags = [(iso(at), *row) for at, row in zip(readings.times.tolist(), readings.values.tolist(), strict=True)]
    assays = [(iso(result.drawn_at), iso(result.reported_at), result.value) for result in plant.results]
    for name, header, rows in (
        ("tags", ("time", *(names or plant.settings.inputs)), tags),
        ("assays", ("sampled_at", "reported_at", "value"), assays),
    ):
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
    return "--tags", folder / "tags.csv", "--assays", folder / "assays.csv"


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))

"""softsensor assay"""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from softsensor.cli.client import Client
from softsensor.cli.output import TIME_FORMS, AsJson, Why, finish, number, table
from softsensor.cli.plant_options import OptionalConfig, SensorName
from softsensor.errors import UserError

app = typer.Typer()
assay = typer.Typer(no_args_is_help=True, help="Enter, list and revise lab results.")
app.add_typer(assay, name="assay", rich_help_panel="Operate")

AssayId = Annotated[int, typer.Argument(metavar="ID", help="As `assay list` shows it.")]
DrawnAt = Annotated[str | None, typer.Option(metavar="TIME", help=f"When the sample was taken. {TIME_FORMS}")]
SampleId = Annotated[str, typer.Option(metavar="ID", help="The lab's name for the sample.")]
_STATES = {"held": "held back", "unused": "stored but not used", "pending": "stored"}


def _show(answer: dict[str, Any], as_json: bool) -> None:
    line = f"Assay {answer['id']}, {answer['value']:g} drawn {answer['drawn_at']}, is "
    line += _STATES.get(answer["state"], answer["state"]) + (answer["reason"] and f": {answer['reason']}")
    lines = [line] if answer["published"] is None else [line, f"Published at the draw: {number(answer['published'])}"]
    finish(answer, as_json, lines, answer["state"] not in ("held", "unused"))


# So that a negative value is not taken for an option.
@assay.command(context_settings={"ignore_unknown_options": True})
def add(
    value: float,
    drawn_at: DrawnAt = None,
    sample_id: SampleId = "",
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Enter a result. Exits with 4 if it is stored but held back or not used."""
    if not (drawn_at or sample_id):
        raise UserError("the draw time is missing; add --drawn-at 14:30 or --drawn-at now, or a noted --sample-id")
    if not math.isfinite(value):
        raise UserError(f"{value} is not a usable number; enter the lab's result")
    client = Client(config, sensor, as_json)
    _show(client.post(f"{client.sensor}/assays", value=value, drawn_at=drawn_at, sample_id=sample_id, why=why), as_json)


@assay.command()
def correct(
    assay_id: AssayId,
    value: Annotated[float | None, typer.Option(help="The right result.")] = None,
    drawn_at: DrawnAt = None,
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Put a value or a draw time right. The model is then as if it had always been so."""
    client = Client(config, sensor, as_json)
    _show(client.post(f"{client.sensor}/assays/{assay_id}/correct", value=value, drawn_at=drawn_at, why=why), as_json)


def _decision(verb: str, help: str) -> None:
    @assay.command(verb, help=help)
    def decide(
        assay_id: AssayId,
        why: Why = "",
        config: OptionalConfig = None,
        sensor: SensorName = "",
        as_json: AsJson = False,
    ) -> None:
        client = Client(config, sensor, as_json)
        _show(client.post(f"{client.sensor}/assays/{assay_id}/{verb}", why=why), as_json)


_decision("retract", "Stop using an assay.")
_decision("force", "Use an assay that was held back, left out or retracted.")


@assay.command("list")
def list_assays(
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest.")] = 20,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """List assays with what was published at each draw."""
    client = Client(config, sensor, as_json)
    assays = client.get(f"{client.sensor}/assays", limit=limit)
    keys = ("id", "drawn_at", "value", "published", "source", "sample_id", "state", "reason")
    finish(assays, as_json, table(keys, ([row[key] for key in keys] for row in assays)))


@assay.command()
def draw(
    sample_id: SampleId = "", config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False
) -> None:
    """Note that a sample is being taken now. A result with the same sample id gets this draw time."""
    client = Client(config, sensor, as_json)
    answer = client.post(f"{client.sensor}/draws", sample_id=sample_id)
    finish(answer, as_json, [f"Noted a sample drawn at {answer['drawn_at']}."])


@assay.command()
def upload(file: Path, config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False) -> None:
    """Send a lab file to the daemon. Exits with 4 if a result in it is refused."""
    client = Client(config, sensor, as_json)
    answer = client.upload(f"{client.sensor}/assay-files", file)
    counts = f"{answer['new']} new, {answer['corrected']} corrected, {answer['unchanged']} already known"
    lines = [*answer["summary"].splitlines(), counts, *(f"Refused {reason}" for reason in answer["refused"])]
    finish(answer, as_json, lines, not answer["refused"])

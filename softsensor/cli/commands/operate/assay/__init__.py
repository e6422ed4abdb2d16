"""softsensor assay"""

import math
from typing import Annotated, Any

import typer

from softsensor.cli.client import Client
from softsensor.cli.commands.operate.assay import files
from softsensor.cli.output import TIME_FORMS, AsJson, Why, finish, number, table_of_records
from softsensor.cli.plant_options import LabInput, OptionalConfig, SensorName
from softsensor.errors import UserError

app = typer.Typer()
assay = typer.Typer(no_args_is_help=True, help="Enter, list and revise lab results.")
app.add_typer(assay, name="assay", rich_help_panel="Operate")

AssayId = Annotated[int, typer.Argument(metavar="ID", help="As `assay list` shows it.")]
DrawnAt = Annotated[str | None, typer.Option(metavar="TIME", help=f"When the sample was taken. {TIME_FORMS}")]
SampleId = Annotated[str, typer.Option(metavar="ID", help="The lab's name for the sample.")]
Revision = Annotated[
    int | None,
    typer.Option(metavar="N", help="Refuse if the assay has changed since `assay list` showed this revision."),
]
_ENTRIES = {"repeat": "This sample was there already.", "correction": "This corrects your entry that was held back."}
_STATES = {"held": "held back", "unused": "stored but not used", "pending": "stored"}


def _show(answer: dict[str, Any], as_json: bool) -> None:
    line = f"Assay {answer['id']}, {answer['value']:g} drawn {answer['drawn_at']}, is "
    line += _STATES.get(answer["state"], answer["state"])
    lines = [f"{line}: {answer['reason']}" if answer["reason"] else line]
    if answer.get("entry") in _ENTRIES:
        lines.insert(0, _ENTRIES[answer["entry"]])
    if answer["published"] is not None:
        lines.append(f"Published at the draw: {number(answer['published'])}")
    finish(answer, as_json, lines, answer["state"] not in ("held", "unused"))


def _revise(client: Client, assay_id: int, verb: str, revision: int | None, **fields: object) -> Any:
    path = f"{client.sensor}/assays/{assay_id}"
    return client.post(f"{path}/{verb}", revision=revision or client.get(path)["revision"], **fields)


# So that a negative value is not taken for an option.
@assay.command(context_settings={"ignore_unknown_options": True})
def add(
    value: float,
    drawn_at: DrawnAt = None,
    sample_id: SampleId = "",
    draw: Annotated[int | None, typer.Option(metavar="ID", help="The noted sample, as `assay draws` shows it.")] = None,
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """Enter a result. Exits with 4 if it is stored but held back or not used."""
    if not (drawn_at or sample_id or draw):
        raise UserError("the draw time is missing; add --drawn-at 14:30 or --drawn-at now, or a noted --sample-id")
    if not math.isfinite(value):
        raise UserError(f"{value} is not a usable number; enter the lab's result")
    client = Client(config, sensor, as_json, lab_input)
    answer = client.post(
        f"{client.sensor}/assays", value=value, drawn_at=drawn_at, sample_id=sample_id, draw=draw, why=why
    )
    _show(answer, as_json)


@assay.command()
def correct(
    assay_id: AssayId,
    value: Annotated[float | None, typer.Option(help="The right result.")] = None,
    drawn_at: DrawnAt = None,
    revision: Revision = None,
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """Put a value or a draw time right. The model is then as if it had always been so."""
    client = Client(config, sensor, as_json, lab_input)
    _show(_revise(client, assay_id, "correct", revision, value=value, drawn_at=drawn_at, why=why), as_json)


def _decision(verb: str, help: str) -> None:
    @assay.command(verb, help=help)
    def decide(
        assay_id: AssayId,
        revision: Revision = None,
        why: Why = "",
        config: OptionalConfig = None,
        sensor: SensorName = "",
        lab_input: LabInput = "",
        as_json: AsJson = False,
    ) -> None:
        client = Client(config, sensor, as_json, lab_input)
        _show(_revise(client, assay_id, verb, revision, why=why), as_json)


_decision("retract", "Stop using an assay.")
_decision("force", "Use an assay that was held back, left out or retracted.")


@assay.command("list")
def list_assays(
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest.")] = 20,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """List assays with what was published at each draw."""
    client = Client(config, sensor, as_json, lab_input)
    assays = client.get(f"{client.sensor}/assays", limit=limit)
    keys = ("id", "drawn_at", "value", "published", "source", "sample_id", "revision", "state", "reason")
    finish(assays, as_json, table_of_records(keys, assays))


@assay.command()
def history(
    assay_id: AssayId,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """Show all that the lab and people have said about an assay's sample, and how the assay has changed."""
    client = Client(config, sensor, as_json, lab_input)
    answer = client.get(f"{client.sensor}/assays/{assay_id}")
    keys = ("at", "who", "kind", "value", "drawn_at", "sample_id", "file", "counts")
    lines = table_of_records(keys, answer["claims"])
    if answer["revisions"]:
        columns = ("at", "who", "value", "drawn_at", "decision", "cause")
        lines += ["", "Revisions", *table_of_records(columns, answer["revisions"])]
    finish(answer, as_json, lines)


@assay.command()
def draw(
    sample_id: SampleId = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """Note that a sample is being taken now. A result with the same sample id gets this draw time."""
    client = Client(config, sensor, as_json, lab_input)
    answer = client.post(f"{client.sensor}/draws", sample_id=sample_id)
    finish(answer, as_json, [f"Noted a sample drawn at {answer['drawn_at']}."])


@assay.command()
def draws(
    config: OptionalConfig = None, sensor: SensorName = "", lab_input: LabInput = "", as_json: AsJson = False
) -> None:
    """List the noted samples that wait for a result."""
    client = Client(config, sensor, as_json, lab_input)
    waiting = client.get(f"{client.sensor}/draws")
    keys = ("id", "drawn_at", "sample_id", "who")
    finish(waiting, as_json, table_of_records(keys, waiting))


@assay.command()
def drop(
    draw_id: Annotated[int, typer.Argument(metavar="ID", help="As `assay draws` shows it.")],
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """Drop a noted sample that will have no result."""
    client = Client(config, sensor, as_json, lab_input)
    answer = client.post(f"{client.sensor}/draws/{draw_id}/drop", why=why)
    finish(answer, as_json, [f"Dropped the sample drawn at {answer['drawn_at']}."])


assay.add_typer(files.commands)

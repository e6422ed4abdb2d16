"""The commands of `softsensor assay` that deal with whole files."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from softsensor.cli.client import Client
from softsensor.cli.output import AsJson, Why, finish, table, table_of_records
from softsensor.cli.plant_options import LabInput, OptionalConfig, SensorName
from softsensor.errors import UserError

commands = typer.Typer()

FileId = Annotated[int, typer.Argument(metavar="ID", help="As `assay files` shows it.")]
Preview = Annotated[bool, typer.Option("--preview", help="Show what would change, and change nothing.")]
_NOTHING_SAVED = "This is a preview, and nothing was saved."
_NO_CHANGE = "No assay changes. If one should, `softsensor assay history ID` shows which file or person it rests on."


@commands.command()
def upload(
    file: Path,
    preview: Preview = False,
    answer: Annotated[
        list[str] | None, typer.Option(metavar="SETTING=VALUE", help="If the file can be read in several ways.")
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Take it although it looks like another analysis.")] = False,
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """Send a lab file to the daemon. Exits with 4 if a result in it is refused."""
    client = Client(config, sensor, as_json, lab_input)
    path = f"{client.sensor}/assay-files"
    query: dict[str, object] = {setting: value for setting, _, value in (pair.partition("=") for pair in answer or ())}
    shown = client.upload(path, file, query | {"preview": True})
    if shown["question"]:
        raise UserError(_how_to_answer(shown["question"]))
    if preview:
        finish(shown, as_json, [*_upload_lines(shown), _NOTHING_SAVED], not (shown["refused"] or shown["doubt"]))
        return
    if shown["doubt"] and not accept:
        raise UserError(f"{file.name} may hold another analysis: {shown['doubt']}; check it, or add --accept")
    if shown["corrected"] and sys.stdin.isatty() and not as_json:
        finish(shown, as_json, _change_lines(shown))
        typer.confirm("Save these changes?", abort=True)
    saved = client.upload(path, file, query | {"seen": shown["seen"], "accept": accept, "why": why})
    lines = list(_upload_lines(saved))
    if saved["new"] or saved["corrected"]:
        which = f" --input {shlex.quote(lab_input)}" if lab_input else ""
        lines.append(f"To undo it: softsensor assay undo {saved['batch']}{which}")
    finish(saved, as_json, lines, not saved["refused"])


def _how_to_answer(question: dict[str, Any]) -> str:
    choices = [
        f'--answer "{question["setting"]}={choice["value"]}" ({choice["label"]})' for choice in question["choices"][:20]
    ]
    return f"{question['text']} Add {' or '.join(choices)}"


def _upload_lines(answer: dict[str, Any]) -> Iterator[str]:
    yield from answer["summary"].splitlines()
    yield from _change_lines(answer)
    yield f"{answer['new']} new, {answer['corrected']} corrected, {answer['unchanged']} already known"
    if answer["outranked"]:
        yield f"For {answer['outranked']} of those known, a later report or a person's decision stands instead."
    yield from (f"Refused {reason}" for reason in answer["refused"])
    if answer["doubt"]:
        yield f"It may hold another analysis: {answer['doubt']}."


def _change_lines(answer: dict[str, Any]) -> list[str]:
    header = ("change", "assay", "drawn_at", "value", "was")
    rows = [(row["kind"], row["assay"], row["drawn_at"], row["value"], row["old_value"]) for row in answer["changes"]]
    return table(header, rows) if rows else []


@commands.command("files")
def list_files(
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest.")] = 20,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    lab_input: LabInput = "",
    as_json: AsJson = False,
) -> None:
    """List uploads, imports and files from the watch folder. Exits with 4 if one is held for a person."""
    client = Client(config, sensor, as_json, lab_input)
    batches = client.get(f"{client.sensor}/batches", limit=limit)
    keys = ("id", "at", "who", "source", "name", "results", "state", "doubt")
    lines = table_of_records(keys, batches)
    finish(batches, as_json, lines, all(row["state"] != "held" for row in batches))


def _decision(verb: str, help: str) -> None:
    @commands.command(verb, help=help)
    def decide(
        file_id: FileId,
        preview: Preview = False,
        why: Why = "",
        config: OptionalConfig = None,
        sensor: SensorName = "",
        lab_input: LabInput = "",
        as_json: AsJson = False,
    ) -> None:
        client = Client(config, sensor, as_json, lab_input)
        path = f"{client.sensor}/batches/{file_id}/{verb}"
        answer = client.post(path, preview=True)
        outcome = _NOTHING_SAVED
        if not preview:
            answer = client.post(path, seen=answer["seen"], why=why)
            outcome = f"File {file_id}, {answer['batch']['name']}, is {answer['batch']['state']}."
        counts = f"{answer['new']} new, {answer['corrected']} corrected, {answer['withdrawn']} withdrawn"
        finish(answer, as_json, [*(_change_lines(answer) or [_NO_CHANGE]), counts, outcome])


_decision("undo", "Undo a lab file as a whole, or dismiss one that is held.")
_decision("accept", "Take a lab file that is held or undone.")

"""softsensor retrain, model and service"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from softsensor.cli.client import Client
from softsensor.cli.output import AsJson, Why, finish, table, table_of_records
from softsensor.cli.plant_options import ConfigFile, OptionalConfig, SensorName, check_outputs
from softsensor.cli.progress import progress_bar
from softsensor.core.times import rough_duration
from softsensor.errors import UserError

app = typer.Typer()
model = typer.Typer(no_args_is_help=True, help="See the model history; roll back, approve, export or import.")
service = typer.Typer(no_args_is_help=True, help="Take a sensor out of service, or return it.")
app.add_typer(model, name="model", rich_help_panel="Operate")
app.add_typer(service, name="service", rich_help_panel="Operate")


@app.command(rich_help_panel="Operate")
def retrain(why: Why = "", config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False) -> None:
    """Retune now, and wait for the verdict. Exits with 4 if the new model is turned down, or a hold blocks it."""
    client = Client(config, sensor, as_json)
    answer = client.post(f"{client.sensor}/retrain", why=why)
    with progress_bar("Retrain") as progress:
        while answer["state"] in ("queued", "running"):
            progress(answer["progress"], answer["message"])
            time.sleep(0.1)
            answer = client.get(f"{client.sensor}/retrain")
    if answer["state"] != "done":
        raise UserError(answer["message"] or "the daemon restarted; ask again")
    line = f"Model {answer['version']}: {answer['message']}" if answer["version"] else answer["message"]
    finish(answer, as_json, [line], answer["outcome"] != "rejected" and not answer["blocked"])


@model.command("list")
def list_models(
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest.")] = 20,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """List the retunes, then the dynamics and gains of the serving model and of one in shadow."""
    client = Client(config, sensor, as_json)
    models = client.get(f"{client.sensor}/models", limit=limit)
    keys = ("version", "trained_at", "state", "assays", "C", "sigma", "error", "serving_error", "verdict")
    lines = table_of_records(keys, models)
    state = client.get(client.sensor)
    for row in filter(None, [state["model"], *(row for row in models if row["state"] == "shadow")]):
        lines += _dynamics(row, state)
    finish(models, as_json, lines)


def _dynamics(row: dict[str, Any], sensor: dict[str, Any]) -> Iterator[str]:
    units = {tag["name"]: tag["unit"] for tag in sensor["inputs"]}
    yield from ("", f"Model {row['version']} ({row['state']})")
    rows = [
        (
            name,
            rough_duration(tag["dead_time"]),
            rough_duration(tag["lag"]),
            f"{tag['weight']:.2f}",
            f"{tag['gain']:+.3g} {sensor['unit'] or 'units'} per {units.get(name) or 'unit'}",
        )
        for name, tag in row["inputs"].items()
    ]
    yield from table(("input", "dead time", "lag", "weight", "steady-state gain"), rows)


def _serving(answer: dict[str, Any]) -> list[str]:
    line = f"Model {answer['model']['version']} serves." if answer["model"] else "No model serves."
    if not answer["in_service"]:
        line = f"{answer['name']} is out of service."
    if answer["held"]:
        line += " It holds until `softsensor model release`."
    return [line]


@model.command()
def rollback(
    to: Annotated[int | None, typer.Option(metavar="VERSION", help="Refuse unless this model would serve.")] = None,
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Go back to the model before, and hold it."""
    client = Client(config, sensor, as_json)
    seen = client.get(client.sensor)
    if seen["held"] and seen["rollback_to"] and to is None:
        # The command may have been typed twice, or by two people.
        raise UserError(f"a rollback is being held already; to go back one more, add --to {seen['rollback_to']}")
    answer = client.post(f"{client.sensor}/rollback", serving=_version(seen), to=to or seen["rollback_to"], why=why)
    finish(answer, as_json, _serving(answer))


@model.command()
def release(why: Why = "", config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False) -> None:
    """Let retunes run again after a rollback."""
    client = Client(config, sensor, as_json)
    answer = client.post(f"{client.sensor}/release", serving=_version(client.get(client.sensor)), why=why)
    finish(answer, as_json, _serving(answer))


@model.command("export")
def export_model(
    file: Annotated[Path, typer.Argument(help="A new file, such as Lout.json.")],
    config: ConfigFile,
    sensor: SensorName = "",
) -> None:
    """Save the serving model with its assays, for another machine or for Python. The daemon may be running or not."""
    from softsensor.adapters.store.formats.sensor_file import write_sensor
    from softsensor.commissioning.exporting import stored_sensor
    from softsensor.config import load

    loaded = load(config)
    check_outputs([file], [config])
    if file.exists():
        raise UserError(f"{file} exists; choose another name, or remove it")
    portable = stored_sensor(loaded, loaded.pick_sensor(sensor))
    write_sensor(file, portable)
    print(f"Model {portable.model.record.version} of {portable.name} is in {file}, with {len(portable.paired)} assays.")


@model.command("import")
def import_model(
    file: Annotated[Path, typer.Argument(help="From `model export`, `backtest --save-model` or Python.")],
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Let a model from elsewhere challenge the serving one. Exits with 4 if it is turned down."""
    client = Client(config, sensor, as_json)
    answer = client.upload(f"{client.sensor}/model-file", file, {"why": why})
    imported = answer["model"]
    lines = [f"Model {imported['version']}: {imported['verdict']}"]
    if answer["assays_taken"]:
        lines.append(f"The sensor was still collecting, so it took the file's {answer['assays_taken']} assays too.")
    finish(answer, as_json, lines, imported["state"] != "rejected")


def _version(sensor: dict[str, Any]) -> int | None:
    return sensor["model"]["version"] if sensor["model"] else None


def _service(name: str, help: str, in_service: bool) -> None:
    @service.command(name, help=help)
    def switch(why: Why = "", config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False) -> None:
        client = Client(config, sensor, as_json)
        answer = client.post(f"{client.sensor}/service", in_service=in_service, why=why)
        returned = [f"{answer['name']} is in service."] if answer["in_service"] else []
        finish(answer, as_json, [*returned, *_serving(answer)])


def _decision(verb: str, help: str) -> None:
    @model.command(verb, help=help)
    def decide(
        version: int, why: Why = "", config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False
    ) -> None:
        client = Client(config, sensor, as_json)
        answer = client.post(f"{client.sensor}/{verb}", version=version, why=why)
        finish(answer, as_json, _serving(answer))


_decision("approve", "Let the model that waits in shadow serve.")
_decision("decline", "Drop the model that waits in shadow.")
_service("out", "Stop publishing a value.", in_service=False)
_service("in", "Publish again.", in_service=True)

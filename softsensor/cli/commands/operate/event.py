"""softsensor event"""

from typing import Annotated, Any, Literal

import typer

from softsensor.cli.client import Client
from softsensor.cli.output import TIME_FORMS, AsJson, Why, finish, table_of_records
from softsensor.cli.plant_options import OptionalConfig, SensorName

app = typer.Typer()
event = typer.Typer(no_args_is_help=True, help="Declare maintenance, an instrument change, an exclusion or a cleaning.")
app.add_typer(event, name="event", rich_help_panel="Operate")

EventId = Annotated[int, typer.Argument(metavar="ID", help="As `event list` shows it.")]


def _lines(events: list[dict[str, Any]]) -> list[str]:
    keys = ("id", "kind", "input", "start", "end", "gain", "offset", "cancelled", "note")
    return table_of_records(keys, events)


def _change(client: Client, event_id: int, verb: str, **fields: object) -> Any:
    path = f"{client.sensor}/events"
    revision = next((row["revision"] for row in client.get(path) if row["id"] == event_id), None)
    return client.post(f"{path}/{event_id}/{verb}", revision=revision, **fields)


@event.command()
def add(
    kind: Literal["maintenance", "instrument_changed", "excluded", "cleaning"],
    start: Annotated[str, typer.Option("--from", metavar="TIME", help=TIME_FORMS)] = "now",
    end: Annotated[str | None, typer.Option("--to", metavar="TIME", help="Without it, until `event end`.")] = None,
    input: Annotated[str, typer.Option(metavar="NAME", help="For maintenance and instrument_changed.")] = "",
    gain: Annotated[float, typer.Option(help="New reading = gain × old reading + offset.")] = 1.0,
    offset: float = 0.0,
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Declare an event. It may be back-dated."""
    client = Client(config, sensor, as_json)
    fields = {"kind": kind, "start": start, "end": end, "input": input, "gain": gain, "offset": offset}
    answer = client.post(f"{client.sensor}/events", why=why, **fields)
    finish(answer, as_json, _lines([answer]))


@event.command()
def end(
    event_id: EventId,
    at: Annotated[str, typer.Option(metavar="TIME", help=TIME_FORMS)] = "now",
    why: Why = "",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """End an event, or move its end."""
    client = Client(config, sensor, as_json)
    answer = _change(client, event_id, "end", end=at, why=why)
    finish(answer, as_json, _lines([answer]))


@event.command()
def cancel(
    event_id: EventId, why: Why = "", config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False
) -> None:
    """Undo an event, as if it had never been declared."""
    client = Client(config, sensor, as_json)
    answer = _change(client, event_id, "cancel", why=why)
    finish(answer, as_json, _lines([answer]))


@event.command("list")
def list_events(config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False) -> None:
    """List the events."""
    client = Client(config, sensor, as_json)
    events = client.get(f"{client.sensor}/events")
    finish(events, as_json, _lines(events))

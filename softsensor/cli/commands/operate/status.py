"""softsensor status, audit and reload"""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from softsensor.cli.client import Client
from softsensor.cli.output import AsJson, estimate, finish, spec_words, table, to_its_digits
from softsensor.cli.plant_options import OptionalConfig, SensorName
from softsensor.core.times import rough_duration

app = typer.Typer()


@app.command(rich_help_panel="Operate")
def status(config: OptionalConfig = None, sensor: SensorName = "", as_json: AsJson = False) -> None:
    """Show each sensor's value and status. Exits with 4 unless all is well."""
    client = Client(config, sensor, as_json)
    answer = client.get("/status")
    if sensor:
        answer["sensors"] = [client.get(client.sensor)]
    is_fine = not answer["problems"] and all(s["status"] == "good" and not s["problems"] for s in answer["sensors"])
    finish(answer, as_json, _status_lines(answer, client.url), is_fine)


def _status_lines(answer: dict[str, Any], url: str) -> Iterator[str]:
    yield f"{url} at {answer['now']}{', simulated' * answer['simulated']}"
    for server in answer["servers"]:
        state = f"connected to {server['address']}" if server["connected"] else "not connected"
        yield f"OPC UA {server['name']}: {state}" if server["name"] else f"OPC UA: {state}"
    outbox = answer["outbox"]
    if answer["influxdb"]:
        room = "" if outbox["room_days"] is None else f", room for {outbox['room_days']:,.0f} days"
        yield f"Outbox: {outbox['points']:,} waiting{room}, {outbox['lost']:,} lost, {outbox['set_aside']:,} set aside"
    yield from (f"Problem: {problem}" for problem in answer["problems"])
    for sensor in answer["sensors"]:
        yield ""
        age = "" if sensor["age"] is None else f", {rough_duration(sensor['age'])} old"
        yield f"{sensor['name']}: {estimate(sensor)}, {sensor['status'].replace('_', ' ')}{age}"
        yield from (f"  {line}" for line in _sensor_lines(sensor))


def _sensor_lines(sensor: dict[str, Any]) -> Iterator[str]:
    if sensor["reason"]:
        yield f"Cause: {sensor['reason']}"
        yield f"To do: {sensor['remedy']}"
    if sensor["grade"]:
        yield f"Grade: {sensor['grade']!r}"
    if (analyser := sensor["analyser"]) and analyser["bias"] is not None:
        yield f"Analyser: {analyser['bias']:+.2g} from the lab; it moves the value by {analyser['correction']:+.2g}"
    if sensor["off_spec"] is not None:
        yield f"Chance of off spec: {sensor['off_spec']:.0%} (spec: {spec_words(sensor['spec'])})"
    if sensor["ahead"] is not None:
        ahead, settled = (to_its_digits(sensor[key], sensor["upper"] - sensor["value"]) for key in ("ahead", "settled"))
        yield f"In {rough_duration(sensor['look_ahead'])}: {ahead}; settles at {settled} if nothing is moved"
    yield from (f"Problem: {problem}" for problem in sensor["problems"])
    if model := sensor["model"]:
        plan = "held after a rollback" if sensor["held"] else f"next retune {sensor['next_retune']}"
        yield f"Model {model['version']}: C={model['C']:.4g}, σ={model['sigma']:.4g}, {sensor['assays']} assays; {plan}"
    if sensor["shadow"]:
        yield f"Model {sensor['shadow']} waits for approval."
    if sensor["retrain"]["state"] in ("queued", "running"):
        yield f"Retune: {sensor['retrain']['progress']:.0%}, {sensor['retrain']['message']}"
    rows = [(tag["name"], tag["value"], tag["unit"], f"{tag['quality']}  {tag['problem']}") for tag in sensor["inputs"]]
    yield from table(("input", "value", "unit", "quality"), rows)


@app.command(rich_help_panel="Operate")
def audit(
    limit: Annotated[int, typer.Option(min=1, help="How many entries.")] = 30,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Show who did what, when and why, newest first."""
    entries = Client(config, "", as_json).get("/audit", sensor=sensor or None, limit=limit)
    keys = ("at", "who", "sensor", "action", "why", "detail")
    finish(entries, as_json, table(keys, ([entry[key] for key in keys] for entry in entries)))


@app.command(rich_help_panel="Run")
def reload(config: OptionalConfig = None, as_json: AsJson = False) -> None:
    """Have the daemon read its config again. A bad one is refused, and the old one stays."""
    finish(Client(config, "", as_json).post("/reload"), as_json, ["The new config is in force."])

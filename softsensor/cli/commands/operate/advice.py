"""softsensor explain and whatif"""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from softsensor.cli.client import Client
from softsensor.cli.output import TIME_FORMS, AsJson, finish, number, table, to_its_digits
from softsensor.cli.plant_options import OptionalConfig, SensorName
from softsensor.core.times import parse_duration, rough_duration
from softsensor.errors import UserError

app = typer.Typer()

_INPUTS_SHOWN = 12
# Of the response's 41 rows. They are closer together early on, where it changes most.
_ROWS_SHOWN = (0, 2, 5, 10, 15, 20, 30, 40)
_USUAL_CHANCE = "95%"


@app.command(rich_help_panel="Operate")
def explain(
    since: Annotated[
        str, typer.Option("--since", "--from", metavar="TIME", help=f'A duration, such as "1h". Or: {TIME_FORMS}')
    ] = "1h",
    until: Annotated[str, typer.Option("--until", "--to", metavar="TIME")] = "now",
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Say why the value moved: the part of each input, of the lab's corrections, and of a change of model."""
    client = Client(config, sensor, as_json)
    answer = client.get(f"{client.sensor}/explain", start=_as_time(since), end=_as_time(until))
    finish(answer, as_json, _explanation_lines(answer, client.get(client.sensor)))


def _as_time(text: str) -> str:
    try:
        parse_duration(text)
    except ValueError:
        return text
    return f"{text} ago"


def _explanation_lines(answer: dict[str, Any], sensor: dict[str, Any]) -> Iterator[str]:
    parts = answer["inputs"]
    largest = max(abs(size) for size in (answer["lab"], answer["model"], answer["grade"], parts[0]["change"]))

    def shown(value: float, sign: str = "+") -> str:
        return to_its_digits(value, largest / 10, sign)

    yield (
        f"From {answer['start']} to {answer['end']}, {sensor['name']} went from {shown(answer['start_value'], '')} "
        f"to {shown(answer['end_value'], '')} {sensor['unit']}".rstrip()
    )
    rows = [
        (part["input"], shown(part["change"]), f"±{shown(part['half_width'], '')}", _input_move(part, sensor))
        for part in parts[:_INPUTS_SHOWN]
    ]
    if rest := parts[_INPUTS_SHOWN:]:
        rows.append((f"{len(rest)} other inputs", shown(sum(part["change"] for part in rest)), "", ""))
    if answer["grade"]:
        rows.append(("a change of grade", shown(answer["grade"]), "", ""))
    corrections = "the lab and the analyser" if sensor["analyser"] else "the lab's corrections"
    rows.append((corrections, shown(answer["lab"]), "", f"new assays: {answer['assays']}"))
    if answer["start_version"] != answer["end_version"]:
        rows.append(("a new model", shown(answer["model"]), "", f"{answer['start_version']} → {answer['end_version']}"))
    rows.append(("in all", shown(answer["change"]), "", ""))
    yield from table(("due to", "change", "90%", "what reached the product"), rows)


def _input_move(move: dict[str, Any], sensor: dict[str, Any]) -> str:
    unit = next((tag["unit"] for tag in sensor["inputs"] if tag["name"] == move["input"]), "")
    return f"{number(move['before'], 4)} → {number(move['after'], 4)} {unit}".rstrip()


@app.command(rich_help_panel="Operate")
def whatif(
    moves: Annotated[
        list[str] | None, typer.Argument(metavar="[INPUT=MOVE]...", help="F2=+5% or F2=-1.5 changes it; F2=42 sets it.")
    ] = None,
    move: Annotated[str | None, typer.Option(metavar="INPUT", help="Find the setting of this input.")] = None,
    target: Annotated[float | None, typer.Option(help="The value that --move is to settle at.")] = None,
    chance: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help=f"With no target: stay on spec this surely. Default: {_USUAL_CHANCE}."),
    ] = None,
    most: Annotated[
        bool, typer.Option("--most", help="The highest setting that stays on spec, not the least.")
    ] = False,
    config: OptionalConfig = None,
    sensor: SensorName = "",
    as_json: AsJson = False,
) -> None:
    """Show what a move would do, or find the setting for a goal. It is advice, and writes nothing."""
    if move and moves:
        raise UserError("--move finds a setting, and INPUT=MOVE tries one; give only one of them")
    if not move and (target is not None or chance or most):
        raise UserError("no input is named to reach that goal with; add --move INPUT")
    client = Client(config, sensor, as_json)
    goal = ""
    if move:
        share = _share(chance or _USUAL_CHANCE) if chance or target is None else None
        answer = client.get(f"{client.sensor}/setting", move=move, target=target, chance=share, most=most)
        if share is None:
            goal = f"To settle at {target:g}"
        else:
            goal = f"The {'most' if most else 'least'} that stays on spec with a chance of {100 * share:g}%"
    else:
        answer = client.get(f"{client.sensor}/whatif", move=moves)
    finish(answer, as_json, _response_lines(answer, client.get(client.sensor), goal))


def _share(text: str) -> float:
    """Takes 95%, 95 or 0.95."""
    try:
        typed = float(text.strip().removesuffix("%"))
    except ValueError:
        raise UserError(f"{text!r} is not a chance; write it as {_USUAL_CHANCE}") from None
    return typed / 100 if "%" in text or typed > 1 else typed


def _response_lines(answer: dict[str, Any], sensor: dict[str, Any], goal: str) -> Iterator[str]:
    steps = ", ".join(f"{step['input']} {_input_move(step, sensor)}" for step in answer["steps"])
    yield f"{goal or 'If stepped now'}: {steps}" if steps else "If nothing is moved:"
    if answer["is_at_limit"]:
        yield "That is the end of what the assays cover. A setting beyond it may do too."
    if answer["caution"]:
        yield f"Caution: {answer['caution']}"

    def with_doubt(name: str, half_name: str, row: int, sign: str = "") -> str:
        usual = answer[half_name][-1]
        return f"{to_its_digits(answer[name][row], usual, sign)} ± {to_its_digits(answer[half_name][row], usual)}"

    waits = [rough_duration(answer["waits"][row]) for row in _ROWS_SHOWN]
    columns = {"after": ["now", *waits[1:-1], "settled"]}
    columns[f"value {sensor['unit']}"] = [with_doubt("value", "half_width", row) for row in _ROWS_SHOWN]
    if steps:
        columns["due to the move"] = [with_doubt("change", "change_half_width", row, "+") for row in _ROWS_SHOWN]
    if answer["off_spec"]:
        columns["off spec"] = [f"{answer['off_spec'][row]:.0%}" for row in _ROWS_SHOWN]
    yield from table(list(columns), zip(*columns.values(), strict=True))
    yield "The intervals are 90%, and hold if nothing else is moved."

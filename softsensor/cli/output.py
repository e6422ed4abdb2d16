"""How the operating commands print, and how they exit."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer

# 2 is Typer's, for a command that is typed wrongly.
REFUSED, NO_DAEMON, NEEDS_ATTENTION = 1, 3, 4

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Why = Annotated[str, typer.Option(metavar="TEXT", help="The reason, for the audit log.")]
TIME_FORMS = 'Plant time: "2027-01-31 14:30", "14:30", "2h ago" or "now".'


def finish(answer: Any, as_json: bool, lines: Iterable[str], is_fine: bool = True) -> None:
    if as_json:
        print(json.dumps(answer, indent=2))
    else:
        for line in lines:
            # Text from files and servers must not steer the terminal.
            print("".join(char if char.isprintable() else " " for char in line))
    if not is_fine:
        raise typer.Exit(NEEDS_ATTENTION)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [
        list(header),
        *([number(cell) if isinstance(cell, float | None) else str(cell) for cell in row] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def table_of_records(keys: Sequence[str], records: Iterable[Mapping[str, object]]) -> list[str]:
    """The keys choose the columns, and head them."""
    return table(keys, ([record[key] for key in keys] for record in records))


def number(value: float | None, digits: int = 5) -> str:
    return "-" if value is None else f"{value:.{digits}g}"


def estimate(sensor: dict[str, Any]) -> str:
    """The value and its interval, to the digits that the interval supports."""
    if sensor["value"] is None:
        return "no value"
    half_width = (sensor["upper"] - sensor["lower"]) / 2
    value, lower, upper = (to_its_digits(sensor[key], half_width) for key in ("value", "lower", "upper"))
    return " ".join(filter(None, [value, sensor["unit"], f"({lower} to {upper})"]))


def to_its_digits(value: float, half_width: float, sign: str = "") -> str:
    """As many decimals as give the half width two digits. With the sign "+", a positive value shows it."""
    digits = min(max(1 - math.floor(math.log10(half_width)), 0), 9) if half_width > 0 else 3
    return f"{value:{sign}z.{digits}f}"


def spec_words(spec: dict[str, float | None]) -> str:
    low, high = spec["low"], spec["high"]
    if low is None:
        return f"at most {high:g}"
    return f"at least {low:g}" if high is None else f"{low:g} to {high:g}"

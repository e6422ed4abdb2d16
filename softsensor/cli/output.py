"""How the operating commands print, and how they exit."""

import json
import math
from collections.abc import Iterable, Sequence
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


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.5g}"


def estimate(sensor: dict[str, Any]) -> str:
    """The value and its interval, to the digits that the interval supports."""
    if sensor["value"] is None:
        return "no value"
    width = sensor["upper"] - sensor["lower"]
    digits = min(max(1 - math.floor(math.log10(width / 2)), 0), 9) if width > 0 else 3
    value, lower, upper = (f"{sensor[key]:.{digits}f}" for key in ("value", "lower", "upper"))
    return " ".join(filter(None, [value, sensor["unit"], f"({lower} to {upper})"]))

"""The --from and --to of the commands that move history in and out."""

import time
from datetime import tzinfo
from math import inf
from typing import Annotated

import typer

from softsensor.core.typed_times import parse_time
from softsensor.errors import UserError

From = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help='Plant time: "2027-01-31 14:30" or "30d ago".')
]
To = Annotated[str | None, typer.Option("--to", metavar="TIME", help="The end of the period.")]


def period(start: str | None, end: str | None, zone: tzinfo, now: float | None = None) -> tuple[float, float]:
    """An end that is not given is infinite. `now` is for data that has a clock of its own."""
    now = time.time() if now is None else now
    first, last = parse_time(start, zone, now) if start else -inf, parse_time(end, zone, now) if end else inf
    if first >= last:
        raise UserError("--from is not before --to; swap them")
    return first, last

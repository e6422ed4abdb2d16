"""Writes simulated history and a daemon config, never over files that came from elsewhere."""

from pathlib import Path
from typing import Any

import tomli_w

from softsensor.core.times import iso
from softsensor.errors import UserError
from softsensor.numerics.types import Progress, no_progress
from softsensor.simulator.evaporator import TAGS, UNIT, Evaporator
from softsensor.simulator.sources import report_time

MAX_DAYS = 3660
NOTE = "SIMULATED.txt"


def save_history(folder: Path, days: float, seed: int, end: float, progress: Progress = no_progress) -> int:
    """Writes one-minute rows up to `end`, and the assays reported by then. Returns how many those are."""
    from softsensor.adapters.files import write_csv  # slow to import

    if not 1 <= days <= MAX_DAYS:
        raise UserError(f"history is 1 to {MAX_DAYS} days long; change --days")
    tags, assays, truth = folder / "tags.csv", folder / "assays.csv", folder / "truth.csv"
    if any(path.exists() for path in (tags, assays, truth)) and not (folder / NOTE).exists():
        raise UserError(f"{folder} holds data that is not marked as simulated; choose another folder")
    history = Evaporator(seed, end - days * 86400).record(days, progress=progress)
    folder.mkdir(parents=True, exist_ok=True)
    units = ", ".join(f"{name} in {tag.unit}" for name, tag in TAGS.items())
    (folder / NOTE).write_text(
        f"tags.csv, assays.csv and truth.csv are simulated, not measured: {units}; assays and truth in {UNIT}.\n"
        f"The same plant goes on with: {resume_command(seed, end)}\n",
        encoding="utf-8",
    )
    with tags.open("w", encoding="utf-8", newline="") as file:
        columns = (tag.values for tag in history.tags.values())
        write_csv(file, ("time", *history.tags), zip(map(iso, history.times), *columns, strict=True))
    with assays.open("w", encoding="utf-8", newline="") as file:
        rows = ((iso(result.drawn_at), iso(report_time(result)), result.value) for result in history.assays)
        write_csv(file, ("sampled_at", "reported_at", "value"), rows)
    with truth.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ("time", "value"), zip(map(iso, history.times), history.truth.round(2), strict=True))
    return len(history.assays)


def resume_command(seed: int, at: float) -> str:
    return f"softsensor simulate --seed {seed} --start {iso(at)}"


def save_config(path: Path, config: dict[str, Any]) -> None:
    text = "# For `softsensor simulate`. The daemon follows the simulator's clock.\n" + tomli_w.dumps(config)
    if path.exists() and path.read_bytes() != text.encode():
        raise UserError(f"{path} exists and differs; remove it, choose another name, or leave out --save-config")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())

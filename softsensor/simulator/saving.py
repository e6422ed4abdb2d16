"""Writes simulated history and a daemon config, never over files that came from elsewhere."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import iso
from softsensor.errors import UserError
from softsensor.numerics.types import Progress, no_progress
from softsensor.simulator.evaporator import TAGS, UNIT, Evaporator
from softsensor.simulator.options import resume_command
from softsensor.simulator.signals import LAB_INPUT, NO_SIGNALS, Signals
from softsensor.simulator.sources import report_time

MAX_DAYS = 3660
NOTE = "SIMULATED.txt"
FEED_ASSAYS = f"{LAB_INPUT}.csv"


def save_history(
    folder: Path, days: float, seed: int, end: float, progress: Progress = no_progress, signals: Signals = NO_SIGNALS
) -> int:
    """Writes one-minute rows up to `end`, and the assays reported by then. Returns how many assays those are."""
    if not 1 <= days <= MAX_DAYS:
        raise UserError(f"history is 1 to {MAX_DAYS} days long; change --days")
    files = ["tags.csv", "assays.csv", "truth.csv"]
    if signals.lab_input:
        files.append(FEED_ASSAYS)
    note = folder / NOTE
    # The note names the files that an earlier run wrote, and only those may be replaced.
    old_note = note.read_text(encoding="utf-8") if note.exists() else ""
    for name in files:
        if (folder / name).exists() and name not in old_note:
            raise UserError(f"{folder / name} is not marked as simulated; choose another folder")

    history = Evaporator(seed, end - days * 86400, signals=signals).record(days, progress=progress)
    folder.mkdir(parents=True, exist_ok=True)
    if FEED_ASSAYS in old_note:
        (folder / FEED_ASSAYS).unlink(missing_ok=True)  # it belongs to the history that is now replaced
    units = ", ".join(f"{name} in {tag.unit}" for name, tag in TAGS.items())
    note.write_text(
        f"{', '.join(files)} are simulated, not measured: {units}; the product in {UNIT}.\n"
        f"The same plant goes on with: {resume_command(seed, end, signals)}\n",
        encoding="utf-8",
    )
    columns = map(_cells, history.tags.values())
    _write(folder / "tags.csv", ("time", *history.tags), zip(map(iso, history.times), *columns, strict=True))
    _write(folder / "truth.csv", ("time", "value"), zip(map(iso, history.times), history.truth.round(2), strict=True))
    _write_results(folder / "assays.csv", "value", history.assays)
    if signals.lab_input:
        _write_results(folder / FEED_ASSAYS, LAB_INPUT, history.feed_assays)
    return len(history.assays)


def _cells(tag: TagSeries) -> Iterable[object]:
    if tag.states:
        return (tag.states[int(place)] for place in tag.values)
    return tag.values


def _write_results(path: Path, column: str, results: list[LabResult]) -> None:
    rows = ((iso(result.drawn_at), iso(report_time(result)), result.value) for result in results)
    _write(path, ("sampled_at", "reported_at", column), rows)


def _write(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    from softsensor.adapters.files import write_csv  # slow to import

    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, header, rows)


def save_config(path: Path, config: dict[str, Any]) -> None:
    text = "# For `softsensor simulate`. The daemon follows the simulator's clock.\n" + tomli_w.dumps(config)
    if path.exists() and path.read_bytes() != text.encode():
        raise UserError(f"{path} exists and differs; remove it, choose another name, or leave out --save-config")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())

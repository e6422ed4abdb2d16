"""Finds damage inside rows, which SQLite's own check of a file does not see."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from softsensor.adapters.store.database import RECORDS, SAMPLES, Database, inspect
from softsensor.adapters.store.records.assays import decode_window
from softsensor.adapters.store.records.records import Records
from softsensor.adapters.store.samples.blocks import is_intact
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.core.times import iso
from softsensor.errors import UserError

_MOST_NAMED = 10  # damaged rows of one kind and sensor, in a message


@dataclass(frozen=True)
class Damage:
    cause: str
    remedy: str
    stops_the_sensor: bool = False

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}"


def find_damage(folder: Path) -> list[Damage]:
    """Reads the whole store, and changes nothing. The folder must have passed `store.check`."""
    with closing(Database(folder, RECORDS, read_only=True)) as records_file:
        found = [*_windows(records_file), *_models(records_file), *_decisions(records_file)]
    if inspect(folder, SAMPLES):
        with closing(Database(folder, SAMPLES, read_only=True)) as samples_file:
            found += _blocks(samples_file)
    return found


def sensors_with_state(records_file: Database) -> list[str]:
    query = "SELECT sensor FROM state WHERE sensor != '' UNION SELECT sensor FROM events"
    return [sensor for (sensor,) in records_file.rows(query)]


def _windows(records_file: Database) -> Iterator[Damage]:
    with records_file.read() as db:
        rows = db.execute("SELECT sensor, id, inputs, step, cells FROM windows")
        damaged = [(sensor, id) for sensor, id, *stored in rows if decode_window(*stored) is None]
    for sensor, ids in _by_sensor(damaged).items():
        yield Damage(
            f"{sensor}: the stored window of tags before assay {ids} is damaged",
            "check the disk, and restart the daemon. It cuts the window again from the stored samples,"
            " or trains without that assay if they are gone",
        )


def _models(records_file: Database) -> Iterator[Damage]:
    for sensor, versions in _by_sensor(Records(records_file).damaged_models()).items():
        yield Damage(
            f"{sensor}: model {versions} is damaged",
            "check the disk. If that model served, the daemon trains a new one. To get it back, restore a backup",
        )


def _decisions(records_file: Database) -> Iterator[Damage]:
    records = Records(records_file)
    for sensor in sensors_with_state(records_file):
        state = SensorState(records, sensor)
        try:
            state.registry()
            state.in_service()
            records.events(sensor)
        except UserError as error:
            cause, _, remedy = str(error).rpartition("; ")
            yield Damage(f"{sensor}: {cause}", remedy, stops_the_sensor=True)


def _blocks(samples_file: Database) -> Iterator[Damage]:
    with samples_file.read() as db:
        rows = db.execute("SELECT sensor, first, last, CAST(data AS BLOB) FROM blocks JOIN contents USING (id)")
        damaged = [
            (sensor, f"{iso(first)} to {iso(last)}") for sensor, first, last, data in rows if not is_intact(data)
        ]
    for sensor, periods in _by_sensor(damaged).items():
        yield Damage(
            f"{sensor}: the samples from {periods} are damaged",
            "check the disk. They read as a gap. To fill it, import the tags of that time or restore a backup",
        )


def _by_sensor(damaged: Sequence[tuple[str, object]]) -> dict[str, str]:
    """For each sensor, its damaged rows as a short list in words."""
    rows = defaultdict(list)
    for sensor, row in damaged:
        rows[sensor].append(str(row))
    listed = {}
    for sensor, names in rows.items():
        listed[sensor] = ", ".join(names[:_MOST_NAMED])
        if len(names) > _MOST_NAMED:
            listed[sensor] += f" and {len(names) - _MOST_NAMED} more"
    return listed

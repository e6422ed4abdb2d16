"""What InfluxDB has yet to acknowledge. It is a set of marks on the samples and records, and copies neither."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from softsensor.adapters.store.database import Database, scalar
from softsensor.adapters.store.records.records import Activation, Records
from softsensor.adapters.store.samples import upkeep
from softsensor.adapters.store.samples.block_table import RECENT, BlockTable
from softsensor.adapters.store.samples.blocks import Block, to_cells
from softsensor.adapters.store.samples.samples import Samples
from softsensor.core.records import Assay, AssayOutcome, ModelRecord, PlantEvent

SET_ASIDE = "set-aside.lp"
SET_ASIDE_BYTES = 16_000_000  # in that file, and again in its predecessor
_BATCH_SAMPLES = 1000
_BATCH_RECORDS = 500
_BATCH_BLOCKS = 64


@dataclass(frozen=True)
class Change:
    """What is true now of the point at `at`. An assay or event with another time of its own has moved away."""

    sensor: str
    at: float
    record: Assay | ModelRecord | Activation | PlantEvent
    outcome: AssayOutcome | None = None


@dataclass(frozen=True)
class Batch:
    items: Sequence[Block | Change]
    acknowledge: Callable[[], None]
    full: bool  # more of its kind may be waiting

    @property
    def points(self) -> int:
        return sum(len(item.rows) if isinstance(item, Block) else 1 for item in self.items)


class Waiting(NamedTuple):
    points: int
    bytes: int


@dataclass(frozen=True)
class OutboxCounts:
    points: int = 0  # samples and records that wait; a sample is a prediction with its inputs
    bytes: int = 0
    room_days: float | None = None  # until undelivered samples are dropped; None before the rate is known
    lost: int = 0  # samples that could not be stored, or were dropped undelivered; since the store was made
    set_aside: int = 0  # lines that InfluxDB refused for good; likewise
    store_bytes: int = 0  # in use in the samples file


class Outbox:
    def __init__(self, block_table: BlockTable, samples: Samples, records: Records, records_file: Database) -> None:
        self._block_table = block_table
        self._samples = samples
        self._samples_file = block_table.database
        self._records = records
        self._records_file = records_file
        self._bytes_per_second: float | None = None

    def expect_delivery(self, expected: bool) -> None:
        """While delivery is expected, age removes no undelivered sample, and one that the cap removes is a loss."""
        with self._samples_file.write() as db:
            db.execute("UPDATE counters SET value = ? WHERE name = 'delivering' AND value != ?", [expected] * 2)

    def live(self) -> Batch | None:
        """The newest samples."""
        rows = self._samples_file.rows(f"{RECENT} WHERE unsent ORDER BY seq DESC LIMIT ?", _BATCH_SAMPLES)[::-1]
        if not rows:
            return None
        done = "UPDATE recent SET unsent = 0 WHERE unsent AND seq BETWEEN ? AND ?"
        blocks = [block for block, _ in self._block_table.gather(rows)]
        acknowledge = partial(_execute, self._samples_file, done, [(rows[0][0], rows[-1][0])])
        return Batch(blocks, acknowledge, len(rows) == _BATCH_SAMPLES)

    def unstored(self) -> Batch | None:
        """Samples that the disk had no room for. They get one try, so that the dashboards stay live."""
        waiting = self._samples.unstored
        samples = [waiting.popleft() for _ in range(len(waiting))]
        blocks = [Block.from_cells(s.sensor, s.inputs, [to_cells(s)], [s.prediction.reason]) for s in samples]
        return Batch(blocks, lambda: None, False) if blocks else None

    def backlog(self) -> Batch | None:
        """The oldest packed samples."""
        waiting = self._samples_file.rows(
            "SELECT id, unsent FROM blocks WHERE unsent > 0 ORDER BY id LIMIT ?", _BATCH_BLOCKS
        )
        blocks = []
        left = []  # for each block, the rows that will still wait, and its id
        room = _BATCH_SAMPLES
        damaged = 0
        for block_id, unsent in waiting:
            taken = min(unsent, room)
            if block := self._block_table.get(block_id):
                blocks.append(block[-unsent:][:taken])
            else:
                damaged += taken
            left.append((unsent - taken, block_id))
            room -= taken
            if not room:
                break

        def acknowledge() -> None:
            with self._samples_file.write() as db:
                updated = db.executemany("UPDATE blocks SET unsent = ? WHERE id = ?", left).rowcount
                # A block that retention has removed meanwhile also reads as damaged, but is already counted as lost.
                if updated == len(left):
                    db.execute("UPDATE counters SET value = value + ? WHERE name = 'lost'", [damaged])

        return Batch(blocks, acknowledge, True) if waiting else None

    def changes(self) -> Batch | None:
        """The newest changes to records, each as it stands now."""
        rows = self._records_file.rows("SELECT * FROM unsent ORDER BY seq DESC LIMIT ?", _BATCH_RECORDS)[::-1]
        if not rows:
            return None
        changes = [change for _, *row in rows if (change := self._change(*row))]
        done = "DELETE FROM unsent WHERE seq = ?"
        acknowledge = partial(_execute, self._records_file, done, [row[:1] for row in rows])
        return Batch(changes, acknowledge, len(rows) == _BATCH_RECORDS)

    def set_aside(self, lines: Sequence[str], refused: int, reason: str) -> None:
        """Keeps refused lines in a file that can be sent again by hand."""
        path = self._samples_file.path.with_name(SET_ASIDE)
        # Even in a comment, an open quote would make InfluxDB read on through the lines below.
        comment = re.sub(r'["\\\s]+', " ", reason)
        text = "\n".join([f"# {comment}", *lines, ""]).encode(errors="replace")
        if path.exists() and path.stat().st_size + len(text) > SET_ASIDE_BYTES:
            path.replace(path.with_suffix(".old.lp"))
        with open(path, "ab", opener=partial(os.open, mode=0o600)) as file:
            file.write(text)
        _execute(self._samples_file, "UPDATE counters SET value = value + ? WHERE name = 'set_aside'", [(refused,)])

    def waiting(self) -> Waiting:
        """Nothing waits unless delivery is expected."""
        with self._samples_file.read() as db:
            if not scalar(db, "SELECT value FROM counters WHERE name = 'delivering'"):
                return Waiting(0, 0)
            samples, size = db.execute(
                "SELECT total(points), total(bytes) FROM ("
                " SELECT count(*) AS points, total(length(cells)) AS bytes FROM recent WHERE unsent"
                " UNION ALL SELECT total(unsent), total(bytes) FROM blocks WHERE unsent > 0)"
            ).fetchone()
        records = self._records_file.value("SELECT count(*) FROM unsent")
        return Waiting(int(samples + records), int(size))

    def counts(self) -> OutboxCounts:
        database = self._samples_file
        counters = dict(database.rows("SELECT name, value FROM counters"))
        waiting = self.waiting()
        # Rows are measured before packing, so the room is if anything understated.
        self._bytes_per_second = self._bytes_per_second_now() or self._bytes_per_second
        room = max(0.0, upkeep.capacity(database, self._samples.settings) - waiting.bytes)
        return OutboxCounts(
            points=waiting.points,
            bytes=waiting.bytes,
            room_days=room / self._bytes_per_second / 86400 if self._bytes_per_second else None,
            lost=counters["lost"] + self._samples.unrecorded_losses,
            set_aside=counters["set_aside"],
            store_bytes=upkeep.used_bytes(database),
        )

    def _bytes_per_second_now(self) -> float | None:
        rate: float | None = self._samples_file.value(
            "SELECT sum(rate) FROM (SELECT avg(size) * (count(*) - 1) / (max(at) - min(at)) AS rate FROM"
            " (SELECT layout, at, length(cells) AS size FROM recent ORDER BY seq DESC LIMIT 2000) GROUP BY layout)"
        )
        return rate

    def _change(self, kind: str, sensor: str, id: int, at: float) -> Change | None:
        """None for a damaged model, which must not hold up the other changes."""
        if kind == "assay":
            assay = self._assay_at(sensor, id, at)
            return Change(sensor, at, assay, self._records.outcome(sensor, assay.id))
        if kind == "activation":
            [row] = self._records_file.rows("SELECT at, version, reason FROM activations WHERE seq = ?", id)
            return Change(sensor, at, Activation(*row))
        record = self._records.model(sensor, id) if kind == "model" else self._records.event(sensor, id)
        return Change(sensor, at, record) if record else None

    def _assay_at(self, sensor: str, id: int, at: float) -> Assay:
        """Assays with one draw time share a point, so one that is retracted or has moved must not hide another."""
        if here := self._records.assays(sensor, at, at, include_retired=True):
            return max(here, key=lambda assay: (assay.decision != "retracted", assay.id))
        moved = self._records.assay(sensor, id)
        assert moved
        return moved


def _execute(database: Database, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
    with database.write() as db:
        db.executemany(statement, rows)

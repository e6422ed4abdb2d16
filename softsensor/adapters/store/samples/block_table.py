"""Puts blocks into the samples file, and finds them again."""

import json
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal

from softsensor.adapters.store.database import Database, scalar
from softsensor.adapters.store.samples.blocks import ROW_FORMAT, Block

log = logging.getLogger(__name__)

Kind = Literal["live", "imported", "staged", "ahead"]
RecentRow = tuple[int, int, int, int, str, bytes]
RECENT = "SELECT seq, layout, unsent, row_format, reason, cells FROM recent"
OF_SENSOR = "layout IN (SELECT id FROM layouts WHERE sensor = ?)"


class BlockTable:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._layouts: dict[int, tuple[str, tuple[str, ...]]] = {}
        self._layout_ids: dict[tuple[str, tuple[str, ...]], int] = {}

    def layout_id(self, sensor: str, inputs: tuple[str, ...]) -> int:
        """Call it outside a transaction, so that no rollback can undo an id that is remembered."""
        if (sensor, inputs) not in self._layout_ids:
            key = sensor, json.dumps(inputs)
            with self.database.write() as db:
                db.execute("INSERT OR IGNORE INTO layouts (sensor, inputs) VALUES (?, ?)", key)
                found = scalar(db, "SELECT id FROM layouts WHERE sensor = ? AND inputs = ?", *key)
            self._layout_ids[sensor, inputs] = found
        return self._layout_ids[sensor, inputs]

    def layout(self, layout_id: int) -> tuple[str, tuple[str, ...]]:
        if layout_id not in self._layouts:
            [(sensor, inputs)] = self.database.rows("SELECT sensor, inputs FROM layouts WHERE id = ?", layout_id)
            self._layouts[layout_id] = sensor, tuple(json.loads(inputs))
        return self._layouts[layout_id]

    def put(self, db: sqlite3.Connection, layout: int, kind: Kind, block: Block, data: bytes, unsent: int = 0) -> int:
        first, last = float(block.rows["at"].min()), float(block.rows["at"].max())
        row = block.sensor, layout, kind, first, last, len(data), unsent, last if kind == "live" else None
        block_id = db.execute(
            "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, ROW_FORMAT)
        ).lastrowid
        assert block_id is not None
        db.execute("INSERT INTO contents VALUES (?, ?)", (block_id, data))
        return block_id

    def get(self, block_id: int) -> Block | None:
        """None if retention has just removed it, or if it is damaged."""
        query = "SELECT layout, kind, row_format, data FROM blocks JOIN contents USING (id) WHERE id = ?"
        for layout, kind, row_format, data in self.database.rows(query, block_id):
            block = _unpack(*self.layout(layout), kind in ("live", "ahead"), data, row_format)
            if block is None:
                _report_damage(str(self.database.path), block_id)
            return block
        return None

    def find(self, sensor: str, kind: Kind, start: float, end: float) -> Iterator[Block]:
        """Whole blocks that reach into the period or hold the last row before it; one in memory at a time.

        Live blocks come in time order. Imported ones may overlap, and come in the order of their import.
        """
        return self.find_in_periods(sensor, kind, [(start, end)])

    def find_in_periods(self, sensor: str, kind: Kind, periods: Sequence[tuple[float, float]]) -> Iterator[Block]:
        """As `find`, for periods in time order. All sensors' recent rows lie mixed, so they are read only once."""
        with self.database.read() as db:
            packed = [block_id for period in periods for block_id in _packed_ids(db, sensor, kind, *period)]
            recent = _recent_rows(db, sensor, periods[-1][1]) if periods and kind == "live" else []
        for block_id in dict.fromkeys(packed):
            if block := self.get(block_id):
                yield block
        yield from (block for block, _ in self.gather(recent))

    def gather(self, rows: Iterable[RecentRow], size: int = 4096) -> Iterator[tuple[Block, list[RecentRow]]]:
        """Recent rows as blocks of at most `size` rows, each with the rows from which it was made."""
        by_sensor = defaultdict(list)
        for row in rows:
            by_sensor[self.layout(row[1])[0]].append(row)
        for of_sensor in by_sensor.values():
            for (layout, row_format), group in groupby(of_sensor, lambda row: (row[1], row[3])):
                run = list(group)
                for part in (run[at : at + size] for at in range(0, len(run), size)):
                    *_, reasons, cells = zip(*part, strict=True)
                    yield Block.from_cells(*self.layout(layout), cells, reasons, row_format), part


def _packed_ids(db: sqlite3.Connection, sensor: str, kind: Kind, start: float, end: float) -> list[int]:
    of_kind = "FROM blocks WHERE sensor = :sensor AND kind = :kind"
    found = db.execute(
        f"SELECT first, id {of_kind} AND first <= :end"
        f" AND last >= coalesce((SELECT max(last) {of_kind} AND last < :start), :start)",
        {"sensor": sensor, "kind": kind, "start": start, "end": end},
    ).fetchall()
    return [block_id for _, block_id in sorted(found, key=lambda row: row if kind == "live" else row[1])]


def _recent_rows(db: sqlite3.Connection, sensor: str, end: float) -> list[RecentRow]:
    return db.execute(f"{RECENT} WHERE {OF_SENSOR} AND at <= ? ORDER BY at", (sensor, end)).fetchall()


# Pairing a run of assays asks for the same block again and again. Its bytes are the key, so it is never out of date.
@lru_cache(maxsize=2)
def _unpack(sensor: str, inputs: tuple[str, ...], is_live: bool, data: bytes, row_format: int) -> Block | None:
    block = Block.unpack(sensor, inputs, is_live, data, row_format)
    if block:
        block.rows.flags.writeable = False
    return block


@lru_cache(maxsize=1024)  # once for each block
def _report_damage(path: str, block_id: int) -> None:
    log.error("block %d of %s is damaged and reads as a gap; check the disk, and restore a backup", block_id, path)

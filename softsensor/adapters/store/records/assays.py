"""What the claims add up to: assays as append-only revisions, with the window and the outcome of each."""

import json
import sqlite3
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import lru_cache
from math import inf

import numpy as np

from softsensor.adapters.store import reserve
from softsensor.adapters.store.database import Database, scalar
from softsensor.adapters.store.records.claims import ClaimRecords
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.records import Assay, AssayOutcome, Window

_COLUMNS = "id, drawn_at, reported_at, value, source, sample_id, decision"
_IN_USE = "(? OR NOT EXISTS (SELECT 1 FROM retired WHERE sensor = listed.sensor AND id = listed.id))"


@dataclass(frozen=True, slots=True)
class Revision:
    assay: Assay
    at: float
    who: str
    cause: str  # in words; empty if it was stored under schema 1
    is_withdrawn: bool  # no claim stood behind it any more


class AssayRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._writer = uuid.uuid4().hex
        self._seen_touch = database.value("SELECT coalesce(max(seq), 0) FROM touches")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All that this thread writes inside is on disk at the end, or none of it is. Do not `await` inside."""
        reserve.draw(self._database.path.parent)
        with self._database.write() as db:
            yield db

    def next_assay_id(self, sensor: str) -> int:
        """Take it in the transaction that adds the assay, as another process may be adding too."""
        return int(self._database.value("SELECT coalesce(max(id), 0) + 1 FROM revisions WHERE sensor = ?", sensor))

    def claims(self, sensor: str, analysis: str = PRODUCT) -> ClaimRecords:
        return ClaimRecords(self._database, sensor, analysis)

    def add_assay(
        self,
        sensor: str,
        assay: Assay,
        at: float,
        who: str,
        cause: str = "",
        is_withdrawn: bool = False,
        analysis: str = PRODUCT,
    ) -> None:
        """A new assay, or a new revision of the one with this id. A sensor's analyses share one series of ids."""
        with self.transaction() as db:
            # InfluxDB may have a point at the former draw time.
            self._queue_assay(db, sensor, assay.id)
            db.execute(
                f"INSERT INTO revisions (sensor, analysis, at, who, cause, is_withdrawn, {_COLUMNS})"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (sensor, analysis, at, who, cause, is_withdrawn, *astuple(assay)),
            )
            self._queue_assay(db, sensor, assay.id)
            self.touch(sensor)

    def assays(
        self, sensor: str, start: float = -inf, end: float = inf, include_retired: bool = False, analysis: str = PRODUCT
    ) -> list[Assay]:
        """Latest revisions drawn from `start` to `end`, by draw time."""
        query = (
            f"SELECT {_COLUMNS} FROM assays AS listed WHERE sensor = ? AND analysis = ? AND drawn_at BETWEEN ? AND ?"
            f" AND {_IN_USE} ORDER BY drawn_at, id"
        )
        return [Assay(*row) for row in self._database.rows(query, sensor, analysis, start, end, include_retired)]

    def values_near(self, sensor: str, at: float, count: int, analysis: str = PRODUCT) -> list[float]:
        """Of up to `count` assays on each side of that time, leaving out those that are retracted."""
        query = "SELECT value FROM assays WHERE sensor = ? AND analysis = ? AND decision != 'retracted' AND drawn_at"
        sides = ("<= ? ORDER BY drawn_at DESC", "> ? ORDER BY drawn_at")
        rows = [self._database.rows(f"{query} {side} LIMIT ?", sensor, analysis, at, count) for side in sides]
        return [value for side in rows for (value,) in side]

    def assay(self, sensor: str, id: int) -> Assay | None:
        revisions = self.revisions(sensor, id)
        return revisions[-1].assay if revisions else None

    def revisions(self, sensor: str, id: int) -> list[Revision]:
        """Oldest first."""
        query = (
            f"SELECT at, who, cause, is_withdrawn, {_COLUMNS} FROM revisions WHERE sensor = ? AND id = ? ORDER BY seq"
        )
        rows = self._database.rows(query, sensor, id)
        return [Revision(Assay(*assay), at, who, cause, bool(withdrawn)) for at, who, cause, withdrawn, *assay in rows]

    def set_window(self, sensor: str, id: int, window: Window | None) -> None:
        with self.transaction() as db:
            db.execute("DELETE FROM windows WHERE sensor = ? AND id = ?", (sensor, id))
            if window is not None:
                cells = zlib.compress(np.asarray(window.cells, "<f8").tobytes(), 1)
                row = sensor, id, json.dumps(window.inputs), window.step, cells
                db.execute("INSERT INTO windows VALUES (?, ?, ?, ?, ?)", row)

    def windows(
        self, sensor: str, include_retired: bool = False, ids: Iterable[int] | None = None
    ) -> dict[int, Window]:
        """A damaged window is left out, so that it is cut again from the samples like one that is missing."""
        query = f"SELECT id, inputs, step, cells FROM windows AS listed WHERE sensor = ? AND {_IN_USE}"
        if ids is None:
            rows = self._database.rows(query, sensor, include_retired)
        else:
            rows = [
                row for id in ids for row in self._database.rows(f"{query} AND id = ?", sensor, include_retired, id)
            ]
        windows = {}
        for id, *stored in rows:
            if window := decode_window(*stored):
                windows[id] = window
        return windows

    def set_outcomes(self, sensor: str, outcomes: Mapping[int, AssayOutcome]) -> None:
        """Only those that changed are written, and sent to InfluxDB again."""
        with self.transaction() as db:
            for id, outcome in outcomes.items():
                if outcome != self.outcome(sensor, id):
                    db.execute("REPLACE INTO outcomes VALUES (?, ?, ?, ?)", (sensor, id, outcome.state, outcome.reason))
                    self._queue_assay(db, sensor, id)

    def outcome(self, sensor: str, id: int) -> AssayOutcome | None:
        rows = self._database.rows("SELECT state, reason FROM outcomes WHERE sensor = ? AND id = ?", sensor, id)
        return AssayOutcome(*rows[0]) if rows else None

    def outcomes(self, sensor: str) -> dict[int, AssayOutcome]:
        rows = self._database.rows("SELECT id, state, reason FROM outcomes WHERE sensor = ?", sensor)
        return {id: AssayOutcome(state, reason) for id, state, reason in rows}

    def retire(self, sensor: str, ids: Iterable[int], retired: bool = True) -> None:
        """A retired assay is kept, with its window, but is listed only on request."""
        change = "REPLACE INTO retired VALUES (?, ?)" if retired else "DELETE FROM retired WHERE sensor = ? AND id = ?"
        with self.transaction() as db:
            db.executemany(change, [(sensor, int(id)) for id in ids])

    def touch(self, sensor: str) -> None:
        """Makes `changed_elsewhere` name the sensor in other processes, as adding an assay does."""
        with self.transaction() as db:
            db.execute("INSERT INTO touches (sensor, writer) VALUES (?, ?)", (sensor, self._writer))

    def changed_elsewhere(self) -> set[str]:
        """Sensors whose assays another process has changed since the last call. It is cheap enough for every tick."""
        rows = self._database.rows("SELECT seq, sensor, writer FROM touches WHERE seq > ?", self._seen_touch)
        self._seen_touch = max((row[0] for row in rows), default=self._seen_touch)
        return {sensor for _, sensor, writer in rows if writer != self._writer}

    def _queue_assay(self, db: sqlite3.Connection, sensor: str, id: int) -> None:
        query = "SELECT drawn_at FROM revisions WHERE sensor = ? AND id = ? AND analysis = ? ORDER BY seq DESC"
        drawn_at = scalar(db, query, sensor, id, PRODUCT)
        if drawn_at is not None:
            queue(db, "assay", sensor, id, drawn_at)


def decode_window(names: str, step: float, cells: bytes) -> Window | None:
    """None if the row is damaged. The compressed cells carry a checksum."""
    try:
        inputs = _decode_names(names)
        table = np.frombuffer(zlib.decompress(cells), "<f8").reshape(-1, len(inputs))
    except (zlib.error, ValueError, TypeError):
        return None
    return Window(inputs, step, table.copy())


@lru_cache(maxsize=64)
def _decode_names(names: str) -> tuple[str, ...]:
    """A sensor's windows share one tuple of names, which would otherwise be a tenth of its memory."""
    return tuple(json.loads(names))


def queue(db: sqlite3.Connection, kind: str, sensor: str, id: int, at: float) -> None:
    """Notes that InfluxDB's point for this record at this time is out of date."""
    db.execute("INSERT INTO unsent (kind, sensor, id, at) VALUES (?, ?, ?, ?)", (kind, sensor, id, at))

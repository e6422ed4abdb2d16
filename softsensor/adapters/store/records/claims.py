"""The claims and batches of one analysis of one sensor."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from softsensor.adapters.store.database import Database
from softsensor.core.assays.claims import Batch, BatchState, Claim

_FIELDS = "id, kind, drawn_at, value, sample_id, source, origin, who, at, reported_at, known_at, dated"
_COUNTS = "batch IS NULL OR (SELECT state FROM batches_now WHERE id = claims.batch) = 'taken'"
# The claims of a batch that was never taken are kept, but have no part in the record.
_IS_IN_RECORD = "(batch IS NULL OR assay IS NOT NULL)"
# Dropping a noted sample leaves a claim at the same draw time.
_IS_NOT_DROPPED = """kind != 'dropped' AND (kind != 'noted' OR NOT EXISTS (
    SELECT 1 FROM claims AS later WHERE later.sensor = claims.sensor AND later.analysis = claims.analysis
    AND later.drawn_at = claims.drawn_at AND later.kind = 'dropped' AND later.replaces = CAST(claims.id AS TEXT)))"""
_BATCH_FIELDS = "id, at, who, source, name, heading, digest, results, doubt, state"

# A claim, and the id of the assay that it belongs to, if any.
Filed = tuple[Claim, int | None]


class ClaimRecords:
    """Take new ids in the transaction that uses them, as another process may be adding too."""

    def __init__(self, database: Database, sensor: str, analysis: str) -> None:
        self._database = database
        self._key = sensor, analysis

    def next_id(self) -> int:
        return int(self._database.value("SELECT coalesce(max(id), 0) + 1 FROM claims"))

    def add(self, claims: Iterable[Claim]) -> None:
        columns = f"sensor, analysis, {_FIELDS}, replaces, apart_from, batch"
        marks = ", ".join("?" for _ in columns.split(", "))
        with self._database.write() as db:
            db.executemany(f"INSERT INTO claims ({columns}) VALUES ({marks})", [self._key + _row(c) for c in claims])

    def file_under(self, assay_ids: Mapping[int, int | None]) -> None:
        """Notes the assay that each claim now belongs to."""
        with self._database.write() as db:
            db.executemany("UPDATE claims SET assay = ? WHERE id = ?", [(assay, id) for id, assay in assay_ids.items()])

    def drawn(self, start: float, end: float) -> list[Filed]:
        return self._select(f"drawn_at BETWEEN ? AND ? AND {_IS_IN_RECORD} AND {_IS_NOT_DROPPED}", start, end)

    def from_origin(self, origin: str, start: float, end: float) -> list[Filed]:
        return self._select(f"drawn_at BETWEEN ? AND ? AND origin = ? AND {_IS_IN_RECORD}", start, end, origin)

    def of_assay(self, assay_id: int) -> list[Filed]:
        return self._select("assay = ?", assay_id, index="claims_by_assay")

    def of_batch(self, batch_id: int) -> list[Filed]:
        return self._select("batch = ?", batch_id, index="claims_by_batch")

    def noted(self, since: float) -> list[Filed]:
        """The noted samples that have not been dropped."""
        return self._select(f"drawn_at >= ? AND kind = 'noted' AND {_IS_NOT_DROPPED}", since)

    def _select(self, condition: str, *parameters: object, index: str = "claims_by_draw") -> list[Filed]:
        """Oldest first. The index is named because SQLite, with no statistics, may choose to read the whole sensor."""
        query = (
            f"SELECT {_FIELDS}, replaces, apart_from, batch, {_COUNTS}, assay FROM claims INDEXED BY {index}"
            f" WHERE sensor = ? AND analysis = ? AND {condition} ORDER BY id"
        )
        return [(_claim(row[:-1]), row[-1]) for row in self._database.rows(query, *self._key, *parameters)]

    def next_batch_id(self) -> int:
        return int(self._database.value("SELECT coalesce(max(id), 0) + 1 FROM batches"))

    def add_batch(self, batch: Batch) -> None:
        row = (batch.at, batch.who, batch.source, batch.name, batch.column, batch.digest, batch.results, batch.doubt)
        with self._database.write() as db:
            db.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (batch.id, *self._key, *row))
            self.set_batch_state(batch.id, batch.state, batch.at, batch.who)

    def set_batch_state(self, batch_id: int, state: BatchState, at: float, who: str) -> None:
        with self._database.write() as db:
            db.execute("INSERT INTO batch_states VALUES (NULL, ?, ?, ?, ?)", (batch_id, at, who, state))

    def batch(self, batch_id: int) -> Batch | None:
        return next(iter(self._batches("id = ?", batch_id)), None)

    def batches(self, limit: int) -> list[Batch]:
        return self._batches("1", limit=limit)

    def held_batches(self) -> list[Batch]:
        return self._batches("doubt != '' AND state = 'held'")

    def batches_with(self, digest: str) -> list[Batch]:
        return self._batches("digest = ?", digest)

    def headings(self) -> list[str]:
        """What the files that were taken call this analysis, the latest first."""
        query = (
            "SELECT heading FROM batches_now WHERE sensor = ? AND analysis = ? AND heading != '' AND state = 'taken'"
            " GROUP BY heading ORDER BY max(id) DESC"
        )
        return [heading for (heading,) in self._database.rows(query, *self._key)]

    def _batches(self, condition: str, *parameters: object, limit: int = -1) -> list[Batch]:
        """Newest first."""
        query = f"SELECT {_BATCH_FIELDS} FROM batches_now WHERE sensor = ? AND analysis = ? AND {condition}"
        rows = self._database.rows(f"{query} ORDER BY id DESC LIMIT ?", *self._key, *parameters, limit)
        return [Batch(*row) for row in rows]


def _row(claim: Claim) -> tuple[object, ...]:
    fields = (getattr(claim, name) for name in _FIELDS.split(", "))
    return *fields, ",".join(map(str, claim.replaces)), ",".join(map(str, claim.apart_from)), claim.batch


def _claim(row: Sequence[Any]) -> Claim:
    *fields, replaces, apart_from, batch, counts = row
    named = dict(zip(_FIELDS.split(", "), fields, strict=True))
    # SQLite stores NaN as NULL.
    if named["value"] is None:
        named["value"] = math.nan
    return Claim(**named, replaces=_ids(replaces), apart_from=_ids(apart_from), batch=batch, counts=bool(counts))


def _ids(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(","))) if text else ()

"""The answers to recent changes through the API, by who asked and the key that they gave."""

from dataclasses import astuple, dataclass

from softsensor.adapters.store.database import Database

KEPT_FOR = 86400.0


@dataclass(frozen=True, slots=True)
class Reply:
    request: str  # a digest of what was asked
    status: int
    body: bytes


class Replies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, who: str, key: str, now: float) -> Reply | None:
        query = "SELECT request, status, body FROM replies WHERE who = ? AND key = ? AND at >= ?"
        rows = self._database.rows(query, who, key, now - KEPT_FOR)
        return Reply(*rows[0]) if rows else None

    def put(self, who: str, key: str, reply: Reply, now: float) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM replies WHERE at < ?", [now - KEPT_FOR])
            db.execute("REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?)", (who, key, now, *astuple(reply)))

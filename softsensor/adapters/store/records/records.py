"""What is few and precious: assays, models, plant events, state, the audit log and API tokens."""

import json
from dataclasses import asdict, astuple, dataclass
from math import inf
from typing import Any

from softsensor.adapters.store.database import scalar
from softsensor.adapters.store.records.assays import AssayRecords, queue
from softsensor.core.records import AuditEntry, ModelRecord, PlantEvent
from softsensor.errors import UserError


@dataclass(frozen=True, slots=True)
class Activation:
    at: float
    version: int
    reason: str


@dataclass(frozen=True, slots=True)
class Token:
    name: str
    role: str
    hash: str


class Records(AssayRecords):
    """Each write is on disk when it returns, or when the `transaction()` around it ends."""

    def add_model(self, sensor: str, model: ModelRecord) -> None:
        """It replaces a record of the same version."""
        with self.transaction() as db:
            db.execute("REPLACE INTO models VALUES (?, ?, ?)", (sensor, model.version, json.dumps(asdict(model))))
            queue(db, "model", sensor, model.version, model.trained_at)

    def models(self, sensor: str, limit: int | None = None) -> list[ModelRecord]:
        """Newest first."""
        query = "SELECT json FROM models WHERE sensor = ? ORDER BY version DESC LIMIT coalesce(?, -1)"
        return [_model(text) for (text,) in self._database.rows(query, sensor, limit)]

    def model(self, sensor: str, version: int) -> ModelRecord | None:
        text = self._database.value("SELECT json FROM models WHERE sensor = ? AND version = ?", sensor, version)
        return _model(text) if text else None

    def add_activation(self, sensor: str, at: float, version: int, reason: str) -> None:
        with self.transaction() as db:
            row = sensor, at, version, reason
            seq = scalar(db, "INSERT INTO activations VALUES (NULL, ?, ?, ?, ?) RETURNING seq", *row)
            queue(db, "activation", sensor, seq, at)

    def activations(self, sensor: str) -> list[Activation]:
        """Oldest first."""
        query = "SELECT at, version, reason FROM activations WHERE sensor = ? ORDER BY seq"
        return [Activation(*row) for row in self._database.rows(query, sensor)]

    def put_event(self, sensor: str, event: PlantEvent) -> None:
        """It replaces an event of the same id."""
        with self.transaction() as db:
            if former := self.event(sensor, event.id):
                queue(db, "event", sensor, event.id, former.start)
            db.execute("REPLACE INTO events VALUES (?, ?, ?)", (sensor, event.id, json.dumps(asdict(event))))
            queue(db, "event", sensor, event.id, event.start)

    def events(self, sensor: str) -> list[PlantEvent]:
        """By id, cancelled ones included."""
        rows = self._database.rows("SELECT json FROM events WHERE sensor = ? ORDER BY id", sensor)
        return [PlantEvent(**json.loads(text)) for (text,) in rows]

    def event(self, sensor: str, id: int) -> PlantEvent | None:
        text = self._database.value("SELECT json FROM events WHERE sensor = ? AND id = ?", sensor, id)
        return PlantEvent(**json.loads(text)) if text else None

    def put_state(self, sensor: str, key: str, value: Any) -> None:
        with self.transaction() as db:
            db.execute("REPLACE INTO state VALUES (?, ?, ?)", (sensor, key, json.dumps(value)))

    def get_state(self, sensor: str, key: str, default: Any = None) -> Any:
        text = self._database.value("SELECT json FROM state WHERE sensor = ? AND key = ?", sensor, key)
        return default if text is None else json.loads(text)

    def add_audit(self, entry: AuditEntry) -> None:
        with self.transaction() as db:
            db.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)", astuple(entry))

    def audit(self, sensor: str | None = None, limit: int = 100, before: float | None = None) -> list[AuditEntry]:
        """Newest first, for one sensor or for all, from earlier than the time `before`."""
        query = "SELECT at, who, sensor, action, detail, why FROM audit WHERE sensor = coalesce(?, sensor) AND at < ?"
        rows = self._database.rows(
            f"{query} ORDER BY seq DESC LIMIT ?", sensor, inf if before is None else before, limit
        )
        return [AuditEntry(*row) for row in rows]

    def add_token(self, name: str, role: str, hash: str) -> None:
        with self.transaction() as db:
            if not db.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?)", (name, role, hash)).rowcount:
                raise UserError(f"a token named {name!r} exists; remove it first, or choose another name")

    def tokens(self) -> list[Token]:
        return [Token(*row) for row in self._database.rows("SELECT name, role, hash FROM tokens ORDER BY name")]

    def remove_token(self, name: str) -> bool:
        """False if there was none of that name."""
        with self.transaction() as db:
            return db.execute("DELETE FROM tokens WHERE name = ?", [name]).rowcount > 0


def _model(text: str) -> ModelRecord:
    fields = json.loads(text)
    return ModelRecord(**fields | {"inputs": tuple(fields["inputs"])})

"""What is few and precious: assays, models, plant events, state, the audit log and API tokens."""

import json
from dataclasses import astuple, dataclass
from math import inf
from typing import Any

from softsensor.adapters.store.formats.model_record import dump_model, load_model, load_record
from softsensor.adapters.store.formats.plant_event import dump_event, load_event
from softsensor.adapters.store.records.assays import AssayRecords, queue
from softsensor.adapters.store.records.replies import Replies
from softsensor.core.lifecycle.model import Model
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

    @property
    def replies(self) -> Replies:
        return Replies(self._database)

    def add_model(self, sensor: str, model: Model) -> None:
        """It replaces a model of the same version."""
        record = model.record
        with self.transaction() as db:
            db.execute("REPLACE INTO models VALUES (?, ?, ?)", (sensor, record.version, dump_model(model)))
            queue(db, "model", sensor, record.version, record.trained_at)

    def models(self, sensor: str, limit: int | None = None) -> list[ModelRecord]:
        """Newest first. One that is damaged is left out."""
        query = "SELECT version FROM models WHERE sensor = ? ORDER BY version DESC LIMIT coalesce(?, -1)"
        found = (self.model(sensor, version) for (version,) in self._database.rows(query, sensor, limit))
        return [record for record in found if record]

    def model(self, sensor: str, version: int) -> ModelRecord | None:
        text = self._model_text(sensor, version)
        return _readable(text) if text else None

    def whole_model(self, sensor: str, version: int) -> Model | None:
        """With its hyperparameters. Raises UserError if it is damaged."""
        text = self._model_text(sensor, version)
        return load_model(text) if text else None

    def damaged_models(self) -> list[tuple[str, int]]:
        """The sensor and the version of each."""
        damaged = []
        for sensor, version in self._database.rows("SELECT sensor, version FROM models"):
            try:
                self.whole_model(sensor, version)
            except UserError:
                damaged.append((sensor, version))
        return damaged

    def _model_text(self, sensor: str, version: int) -> str | None:
        query = "SELECT CAST(json AS BLOB) FROM models WHERE sensor = ? AND version = ?"
        return _decoded(self._database.value(query, sensor, version))

    def add_activation(self, sensor: str, at: float, version: int, reason: str) -> None:
        with self.transaction() as db:
            seq = db.execute(
                "INSERT INTO activations VALUES (NULL, ?, ?, ?, ?)", (sensor, at, version, reason)
            ).lastrowid
            assert seq is not None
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
            db.execute("REPLACE INTO events VALUES (?, ?, ?)", (sensor, event.id, dump_event(event)))
            queue(db, "event", sensor, event.id, event.start)

    def events(self, sensor: str) -> list[PlantEvent]:
        """By id, cancelled ones included."""
        rows = self._database.rows("SELECT json FROM events WHERE sensor = ? ORDER BY id", sensor)
        return [load_event(text) for (text,) in rows]

    def event(self, sensor: str, id: int) -> PlantEvent | None:
        text = self._database.value("SELECT json FROM events WHERE sensor = ? AND id = ?", sensor, id)
        return load_event(text) if text else None

    def put_state(self, sensor: str, key: str, value: Any) -> None:
        self.put_state_text(sensor, key, json.dumps(value))

    def get_state(self, sensor: str, key: str, default: Any = None) -> Any:
        text = self.state_text(sensor, key)
        return default if text is None else json.loads(text)

    def put_state_text(self, sensor: str, key: str, text: str) -> None:
        with self.transaction() as db:
            db.execute("REPLACE INTO state VALUES (?, ?, ?)", (sensor, key, text))

    def state_text(self, sensor: str, key: str) -> str | None:
        query = "SELECT CAST(json AS BLOB) FROM state WHERE sensor = ? AND key = ?"
        return _decoded(self._database.value(query, sensor, key))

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


def _decoded(stored: bytes | None) -> str | None:
    """SQLite would refuse the whole query for one flipped bit that spoils the UTF-8."""
    return None if stored is None else stored.decode(errors="replace")


def _readable(text: str) -> ModelRecord | None:
    try:
        return load_record(text)
    except UserError:
        return None

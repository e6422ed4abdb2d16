"""One SQLite file: its checks, its schema version, and transactions from any thread."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from softsensor.errors import UserError

OLDEST_SQLITE = (3, 26)  # RHEL 8's. The store uses no SQL that came later.
_BUSY_SECONDS = 5.0
_IMPATIENT_SECONDS = 0.02
_IDLE_READERS = 2
_LOG_BYTES = 4_000_000  # a longer log is folded into the file


class StoreError(UserError):
    """The store cannot be opened, read or written."""


@dataclass(frozen=True)
class Schema:
    """Version n is reached by running `schema/NAME-1.sql` to `schema/NAME-n.sql`. A released script never changes."""

    name: str
    application_id: int
    version: int
    synchronous: str
    checked_bytes: float  # a larger file is not read through at each start
    remedy: str

    @property
    def file(self) -> str:
        return f"{self.name}.db"

    def path(self, folder: Path) -> Path:
        return folder / self.file

    def script(self, version: int) -> str:
        return (files(__package__) / "schema" / f"{self.name}-{version}.sql").read_text(encoding="utf-8")


_RESTORE = "restore a backup with `softsensor restore`"
RECORDS = Schema("records", 0x53535243, version=2, synchronous="FULL", checked_bytes=float("inf"), remedy=_RESTORE)
SAMPLES = Schema(
    "samples",
    0x53535341,
    version=2,
    synchronous="NORMAL",
    checked_bytes=256e6,
    remedy=f"{_RESTORE}, or move the file away to start a new trend",
)


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        raise StoreError(
            f"the store needs SQLite {oldest} or later, and this Python has {sqlite3.sqlite_version};"
            " update the system's SQLite, or use a Python that has a newer one"
        )


def connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    db = sqlite3.connect(uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
    # One damaged byte of text would otherwise fail the whole query, with its sound rows.
    db.text_factory = partial(str, encoding="utf-8", errors="replace")
    return db


def inspect(folder: Path, schema: Schema) -> int:
    """The file's schema version, or 0 if it holds nothing yet. It refuses a bad file, and changes none."""
    path = schema.path(folder)
    if not path.exists():
        return 0
    with closing(Database(folder, schema, read_only=True)) as database, database.read() as db:
        application_id, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables and not application_id:
            return 0
        if application_id != schema.application_id:
            raise StoreError(f"{path} belongs to another program; move it away, or choose another state_dir")
        if version > schema.version:
            raise StoreError(f"{path} was written by a newer release; upgrade softsensor, or {_RESTORE}")
        if path.stat().st_size <= schema.checked_bytes and scalar(db, "PRAGMA quick_check(1)") != "ok":
            raise sqlite3.DatabaseError("its pages are inconsistent")
        return int(version)


def scalar(db: sqlite3.Connection, query: str, *parameters: object) -> Any:
    row = db.execute(query, parameters).fetchone()
    return row[0] if row else None


def _explain(error: sqlite3.Error, path: Path, schema: Schema) -> StoreError:
    if type(error) is sqlite3.DatabaseError:
        return StoreError(f"{path} is damaged ({error}); {schema.remedy}")
    if "locked" in str(error):
        return StoreError(f"{path} is held by another program; close that program, or try again")
    return StoreError(f"cannot use {path} ({error}); check the disk's free space and the folder's owner")


class Database:
    """One writer at a time, and readers that never wait for it.

    With `read_only` the folder stays exactly as it is, and the file keeps its schema version.
    """

    def __init__(self, folder: Path, schema: Schema, read_only: bool = False) -> None:
        self.path = schema.path(folder)
        self._log_path = f"{self.path}-wal"
        self._schema = schema
        self._lock = threading.RLock()
        self._writing_thread: int | None = None
        self._readers: list[sqlite3.Connection] = []
        self._closed = False
        # Closing a writable connection would fold a leftover log into the file; a read-only one would create a log.
        self._mode = "ro" if read_only and os.path.exists(self._log_path) else "rw"
        if read_only:
            with self._explained():
                self._writer = connect(self.path, self._mode)
                self._writer.execute("PRAGMA query_only = ON")
        else:
            self._open_for_writing()

    def _open_for_writing(self) -> None:
        # Only a new file is opened by hand: closing any descriptor would drop this process's SQLite locks on it.
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        with self._explained():
            self._writer = connect(self.path)
            self._writer.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = {self._schema.synchronous};"
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF;"
                # SQLite's own checkpoints do not hold the write lock; see `checkpoint`.
                f"PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {_LOG_BYTES};"
            )
            if scalar(self._writer, "PRAGMA user_version") < self._schema.version:
                self._migrate()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """A transaction. One inside another is undone alone if it fails, and commits with the outermost."""
        with self._lock:
            with self._transaction() as db:
                yield db
            if self._writing_thread is None:
                # The commit stands even if this fails, and the next one tries again.
                with suppress(StoreError, OSError):
                    if os.path.getsize(self._log_path) > _LOG_BYTES:
                        self.checkpoint()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            db = self._writer
            outer = self._writing_thread
            db.execute("SAVEPOINT inner" if outer else "BEGIN IMMEDIATE")
            self._writing_thread = threading.get_ident()
            try:
                yield db
                db.execute("RELEASE inner" if outer else "COMMIT")
            except BaseException:
                # On a full disk SQLite has rolled back by itself.
                if db.in_transaction and outer:
                    db.execute("ROLLBACK TO inner")
                    db.execute("RELEASE inner")
                elif db.in_transaction:
                    db.execute("ROLLBACK")
                raise
            finally:
                self._writing_thread = outer

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """A consistent view. Inside this thread's transaction it includes what that has written."""
        with self._explained():
            if self._writing_thread == threading.get_ident():
                yield self._writer
                return
            try:
                db = self._readers.pop()
            except IndexError:
                db = connect(self.path, self._mode)
            try:
                db.execute("BEGIN")
                yield db
            finally:
                db.rollback()
                if self._closed or len(self._readers) >= _IDLE_READERS:
                    db.close()
                else:
                    self._readers.append(db)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self.read() as db:
            try:
                return db.execute(query, parameters).fetchall()
            except OverflowError:  # no row has so large an id
                return []

    def value(self, query: str, *parameters: object) -> Any:
        rows = self.rows(query, *parameters)
        return rows[0][0] if rows else None

    def set_patient(self, patient: bool) -> None:
        """Whether a write waits for another process's write to end."""
        seconds = _BUSY_SECONDS if patient else _IMPATIENT_SECONDS
        with self._lock, suppress(sqlite3.Error):
            self._writer.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")

    def checkpoint(self) -> None:
        """Folds the log into the file on the caller's thread, so that a later commit need not.

        Before SQLite 3.51.3, a commit on another connection during a checkpoint could corrupt the file. The empty
        transaction holds the write lock, which keeps out other processes as well as other threads.
        """
        with self._transaction(), closing(connect(self.path)) as db:
            db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._readers:
                self._readers.pop().close()
            self._writer.close()

    def _migrate(self) -> None:
        with self.write() as db:
            for version in range(scalar(db, "PRAGMA user_version") + 1, self._schema.version + 1):
                # `executescript` would commit, and a migration must be all or nothing.
                for statement in self._schema.script(version).split(";\n"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {version}")
            db.execute(f"PRAGMA application_id = {self._schema.application_id}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise _explain(error, self.path, self._schema) from error

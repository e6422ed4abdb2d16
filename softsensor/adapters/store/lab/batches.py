"""Lab files, each of which is taken, held for a person, or undone as a whole."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from softsensor.adapters.files.columns import candidates
from softsensor.adapters.store.lab.claim_book import ClaimBook, Plan
from softsensor.core.assays.claims import Batch, BatchState
from softsensor.core.assays.intake import Arrival, row_key
from softsensor.core.assays.other_analysis import doubt_about_values
from softsensor.core.assays.settlement import Intake
from softsensor.core.records import AuditEntry, LabResult
from softsensor.errors import ConflictError, NotFoundError, UserError

# Enough assays to know the product's range, and few enough to be from the same season as the file.
_NEIGHBOURS = 25


@dataclass(frozen=True)
class LabFile:
    source: Literal["upload", "import", "folder"]
    name: str
    results: Sequence[LabResult]
    column: str = ""  # what the file calls its analysis
    expected_column: str = ""  # what the config calls it
    saved_at: float | None = None


@dataclass(frozen=True)
class FileIntake(Intake):
    batch: Batch | None = None  # None in a preview, or if the file brought nothing to store
    doubt: str = ""
    is_preview: bool = False


class Batches:
    """In `take` and `set_state`, `seen` is the digest of the preview that the person agreed to."""

    def __init__(self, book: ClaimBook) -> None:
        self._book = book
        self._claims = book.claims
        self._records = book.records

    def latest(self, limit: int) -> list[Batch]:
        """Newest first, with every one that is held."""
        batches = {*self._claims.batches(limit), *self.held()}
        return sorted(batches, key=lambda batch: -batch.id)

    def held(self) -> list[Batch]:
        return self._claims.held_batches()

    def preview(self, file: LabFile, by: AuditEntry) -> FileIntake:
        return replace(self._plan(file, by)[1], batch=None, is_preview=True)

    def take(self, file: LabFile, by: AuditEntry, accept: bool = False, seen: str | None = None) -> FileIntake:
        """A doubtful file is refused unless the person will `accept` it. One from the folder is held for a person."""
        with self._records.transaction():
            plan, intake = self._plan(file, by)
            _check_seen(intake, seen)
            batch = intake.batch
            if batch is None or not plan.added:
                return intake
            if intake.doubt and not accept:
                if file.source != "folder":
                    raise UserError(f"{file.name} may hold another analysis: {intake.doubt}; check it, or accept it")
                return self._hold(replace(batch, state="held"), plan, by)
            self._claims.add_batch(batch)
            self._book.commit(plan, by, cause=f"file {file.name}")
            self._audit(f"{file.source} assays", batch, intake, by)
        return intake

    def preview_state(self, batch_id: int, state: BatchState) -> FileIntake:
        batch = self.batch(batch_id)
        changes = self._plan_state(batch, state).settlement.changes
        return FileIntake(changes, batch=batch, doubt=batch.doubt, is_preview=True)

    def set_state(self, batch_id: int, state: BatchState, by: AuditEntry, seen: str | None = None) -> FileIntake:
        with self._records.transaction():
            batch = self.batch(batch_id)
            plan = self._plan_state(batch, state)
            intake = FileIntake(plan.settlement.changes, batch=replace(batch, state=state), doubt=batch.doubt)
            _check_seen(intake, seen)
            if batch.state == state:
                return intake
            self._claims.set_batch_state(batch.id, state, by.at, by.who)
            is_undone = state == "undone"
            self._book.commit(plan, by, cause=f"file {batch.name} {'undone' if is_undone else 'accepted'}")
            self._audit("undo file" if is_undone else "accept file", batch, intake, by)
        return intake

    def batch(self, batch_id: int) -> Batch:
        if batch := self._claims.batch(batch_id):
            return batch
        raise NotFoundError(f"{self._book.sensor} has no lab file {batch_id}; list the files to see their ids")

    def _plan_state(self, batch: Batch, state: BatchState) -> Plan:
        counts = state == "taken"
        if counts == (batch.state == "taken"):
            return self._book.plan()
        filed = self._claims.of_batch(batch.id)
        return self._book.plan(stored=[(replace(claim, counts=counts), assay_id) for claim, assay_id in filed])

    def _plan(self, file: LabFile, by: AuditEntry) -> tuple[Plan, FileIntake]:
        digest = _digest(file.results)
        alike = self._claims.batches_with(digest)
        batch_id = self._claims.next_batch_id()
        if file.source == "folder":
            # A file that grows keeps its origin, so each of its batches has only the rows that are news.
            origin = f"folder {file.name}"
            sent_before = None
        else:
            sent_before = next((batch for batch in alike if batch.source != "folder" and batch.state == "taken"), None)
            origin = f"batch {sent_before.id if sent_before else batch_id}"
        source = "folder" if file.source == "folder" else "import"
        arrival = Arrival(source, origin, by.who, by.at, file.saved_at, batch_id)
        plan, intake = self._book.plan_listing(file.results, arrival, is_whole=True)
        if not plan.added:
            return plan, FileIntake(intake.changes, intake.receipts, sent_before)
        doubt = self._doubt(file, intake)
        if file.source == "folder" and alike and alike[0].state == "undone":
            doubt = doubt or f"it has the same results as {alike[0].name}, which was undone"
        batch = Batch(
            batch_id, by.at, by.who, file.source, file.name, file.column, digest, len(plan.added), doubt, "taken"
        )
        return plan, FileIntake(intake.changes, intake.receipts, batch, doubt)

    def _doubt(self, file: LabFile, intake: Intake) -> str:
        known_names = [name for name in (file.expected_column, *self._claims.headings()) if name]
        own_name = self._book.analysis or self._book.sensor
        is_named_otherwise = bool(file.column) and not any(
            candidates(name, [file.column]) or candidates(file.column, [name]) for name in (*known_names, own_name)
        )
        if is_named_otherwise and known_names:
            return f"its results are headed {file.column!r}, not {known_names[0]!r}"
        changed = [change for change in intake.changes if change.kind in ("new", "corrected")]
        if not changed:
            return ""
        overlaps = [(change.before.value, change.after.value) for change in changed if change.before]
        # A row that a later report outranks changes nothing, but it contradicts the record all the same.
        unchanged = [row for row in intake.receipts if row.kind == "unchanged"]
        overlaps += [((row.assay or row.result).value, row.result.value) for row in unchanged]
        middle = changed[len(changed) // 2].after.drawn_at
        record = self._records.values_near(self._book.sensor, middle, _NEIGHBOURS, self._book.analysis)
        return doubt_about_values([change.after.value for change in changed], overlaps, record, is_named_otherwise)

    def _hold(self, batch: Batch, plan: Plan, by: AuditEntry) -> FileIntake:
        """The folder gives each file again at a restart, and a file that was held or dismissed then stays so."""
        for earlier in self._claims.batches_with(batch.digest):
            if (earlier.source, earlier.name) == (batch.source, batch.name):
                return FileIntake(batch=earlier, doubt=earlier.doubt)
        rows = {(row_key(claim), claim.value) for claim in plan.added}
        for earlier in self.held():
            is_earlier_version = earlier.name == batch.name and all(
                (row_key(claim), claim.value) in rows for claim, _ in self._claims.of_batch(earlier.id)
            )
            if is_earlier_version:
                self._claims.set_batch_state(earlier.id, "undone", by.at, by.who)
        self._claims.add_batch(batch)
        self._claims.add(plan.added)
        self._records.add_audit(replace(by, action="hold file", detail=f"file {batch.id}, {batch.name}: {batch.doubt}"))
        return FileIntake(batch=batch, doubt=batch.doubt)

    def _audit(self, action: str, batch: Batch, intake: Intake, by: AuditEntry) -> None:
        self._book.audit_corrections(intake.changes, by)
        # The folder's routine files would bury people's actions. They are in the list of files.
        if action == "folder assays":
            return
        kinds = Counter(change.kind for change in intake.changes)
        counts = f"{kinds['new']} new, {kinds['corrected']} corrected, {kinds['withdrawn']} withdrawn"
        self._records.add_audit(replace(by, action=action, detail=f"file {batch.id}, {batch.name}: {counts}"))


def _digest(results: Sequence[LabResult]) -> str:
    rows = [(*row_key(row), row.value, None if row.report_is_assumed else row.reported_at) for row in results]
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def _check_seen(intake: Intake, seen: str | None) -> None:
    if seen is not None and seen != intake.digest:
        raise ConflictError("the assays have changed since the preview, so nothing was saved; look at it again")

"""What a restore must not undo: a token that was removed, and a sensor that was taken out of service."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from softsensor.adapters.store.database import RECORDS, Database
from softsensor.adapters.store.integrity import sensors_with_state
from softsensor.adapters.store.records.records import Records, Token
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.core.records import AuditEntry
from softsensor.errors import UserError


@dataclass(frozen=True)
class _Decisions:
    tokens: list[Token]
    # From the audit log. That a store lacks a token says nothing: it may be a new one, on a rebuilt machine.
    removals: list[AuditEntry]
    out_of_service: set[str]
    unreadable: set[str]  # sensors of which it is not known whether they are in service


def carry_over(former_folder: Path, restored_folder: Path, by: AuditEntry) -> list[str]:
    """Applies the former store's decisions to the restored one. Returns what a person should know, in sentences."""
    former = _read_former(former_folder)
    with closing(Database(restored_folder, RECORDS)) as records_file:
        records = Records(records_file)
        restored = _read(records_file)
        with records.transaction():
            records.add_audit(by)
            if former is None:
                return _without_former(restored)
            return [*_carry_tokens(former, restored, records), *_carry_service(former, restored, records, by)]


def _read_former(folder: Path) -> _Decisions | None:
    """A store is usually replaced because it is damaged, so this reads what it can without checking the rest."""
    try:
        with closing(Database(folder, RECORDS, read_only=True)) as records_file:
            return _read(records_file)
    except UserError:
        return None


def _read(records_file: Database) -> _Decisions:
    records = Records(records_file)
    out_of_service = set()
    unreadable = set()
    for sensor in sensors_with_state(records_file):
        try:
            if not SensorState(records, sensor).in_service():
                out_of_service.add(sensor)
        except UserError:
            unreadable.add(sensor)
    query = "SELECT at, who, sensor, action, detail, why FROM audit WHERE action = 'remove token' ORDER BY seq"
    removals = [AuditEntry(*row) for row in records_file.rows(query)]
    return _Decisions(records.tokens(), removals, out_of_service, unreadable)


def _without_former(restored: _Decisions) -> list[str]:
    notes = ["No former store could be read, so each sensor is in or out of service as it was at the backup."]
    if restored.tokens:
        names = ", ".join(token.name for token in restored.tokens)
        notes.append(f"These tokens work, even if they were removed after the backup: {names}.")
    return notes


def _carry_tokens(former: _Decisions, restored: _Decisions, records: Records) -> list[str]:
    later_removals = [entry for entry in former.removals if entry not in restored.removals]
    # The entries are copied, so that the next restore knows of them too.
    for entry in later_removals:
        records.add_audit(entry)
    removed_names = {entry.detail for entry in later_removals}
    notes = []
    for token in restored.tokens:
        if token.name in removed_names and token not in former.tokens:
            records.remove_token(token.name)
            notes.append(f"The token {token.name} was removed after the backup, and stays removed.")
    for token in former.tokens:
        if token not in restored.tokens:
            notes.append(f"The present token {token.name} is not in the backup, and no longer works; add it again.")
    return notes


def _carry_service(former: _Decisions, restored: _Decisions, records: Records, by: AuditEntry) -> list[str]:
    notes = []
    for sensor in sorted(former.out_of_service - restored.out_of_service):
        SensorState(records, sensor).save_service(False)
        records.add_audit(replace(by, sensor=sensor, action="take out of service", detail="as before the restore"))
        notes.append(f"{sensor} was taken out of service after the backup, and stays out of service.")
    for sensor in sorted(restored.out_of_service - former.out_of_service):
        notes.append(f"{sensor} is out of service, as it was at the backup; return it to service when it is ready.")
    for sensor in sorted(former.unreadable - restored.out_of_service):
        notes.append(f"{sensor} is in service, as at the backup. The former store cannot say if that had changed.")
    return notes

"""Copies a state folder while the daemon runs, and puts a copy back."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from softsensor.adapters.store import reserve
from softsensor.adapters.store.carry_over import carry_over
from softsensor.adapters.store.database import RECORDS, SAMPLES, StoreError, connect
from softsensor.adapters.store.integrity import Damage, find_damage
from softsensor.adapters.store.store import LOCK, check, take_lock
from softsensor.core.records import AuditEntry
from softsensor.endpoint import ENDPOINT_FILE

_REPLACED = "replaced-"
_NOT_COPIED = (RECORDS.file, SAMPLES.file, LOCK, ENDPOINT_FILE, reserve.NAME, _REPLACED)  # how their names begin


@dataclass(frozen=True)
class Restored:
    replaced: Path | None  # the folder to which the former contents were moved, if there were any
    notes: list[str]  # about tokens, and about sensors that are out of service
    damage: list[Damage]


def back_up(state_dir: Path, destination: Path) -> list[Damage]:
    """The new folder `destination` appears whole and checked, or not at all.

    Damaged rows are returned and do not stop it, since a failing disk is when a backup is needed most.
    """
    if not check(state_dir):
        raise StoreError(f"{state_dir} holds no store; check state_dir in the config")
    if destination.resolve().is_relative_to(state_dir.resolve()):
        raise StoreError(f"{destination} is inside the state folder; choose a place outside it, best on another disk")
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise StoreError(f"{destination} exists; name a new folder")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=destination.parent) as scratch:
        copy = Path(scratch, "copy")
        _copy(state_dir, copy)
        damage = find_damage(copy)
        copy.replace(destination)
    _sync(destination.parent)
    return damage


def restore(backup: Path, state_dir: Path, who: str, now: float) -> Restored:
    if not check(backup):
        raise StoreError(f"{backup} holds no store; name a folder that `softsensor backup` wrote")
    if backup.resolve() == state_dir.resolve():
        raise StoreError(f"{backup} is the state folder itself; name a folder that `softsensor backup` wrote")
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with take_lock(state_dir), tempfile.TemporaryDirectory(prefix=f"{_REPLACED}partial-", dir=state_dir) as scratch:
        copy = Path(scratch, "copy")
        _copy(backup, copy)
        damage = find_damage(copy)
        # This comes before the exchange, so that no crash can leave a store in which a removed token works.
        notes = carry_over(state_dir, copy, AuditEntry(now, who, "", "restore", backup.resolve().name))
        if os.geteuid() == 0:  # the daemon's user must own what root restores
            owner = state_dir.stat()
            for path in (state_dir / LOCK, *copy.rglob("*")):
                os.chown(path, owner.st_uid, owner.st_gid)
        replaced = _move_aside(state_dir, {path.name for path in copy.iterdir()})
        for path in sorted(copy.iterdir()):
            path.replace(state_dir / path.name)
        _sync(state_dir)
    return Restored(replaced, notes, damage)


def _move_aside(state_dir: Path, names: set[str]) -> Path | None:
    # A log that is left behind would be played into the restored file.
    databases = {f"{schema.file}{end}" for schema in (RECORDS, SAMPLES) for end in ("", "-wal", "-shm")}
    former = [state_dir / name for name in names | databases if (state_dir / name).exists()]
    if not former:
        return None
    folder = Path(tempfile.mkdtemp(prefix=_REPLACED, dir=state_dir))
    for path in former:
        shutil.move(path, folder)
    return folder


def _copy(source: Path, target: Path) -> None:
    def left_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder) == source and name.startswith(_NOT_COPIED)]

    shutil.copytree(source, target, ignore=left_out)
    target.chmod(0o700)
    # Samples go first, so that the records know every model that a copied sample names.
    for schema in (SAMPLES, RECORDS):
        if schema.path(source).exists():
            schema.path(target).touch(0o600)
            try:
                with closing(connect(schema.path(source), "ro")) as old, closing(connect(schema.path(target))) as new:
                    old.backup(new)
                    new.execute("PRAGMA journal_mode = DELETE")  # one file, which opens on a read-only disk too
            except sqlite3.Error as error:
                raise StoreError(f"cannot copy {schema.path(source)} ({error}); check the free space") from None
    check(target)
    for path in (*target.rglob("*"), target):
        _sync(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

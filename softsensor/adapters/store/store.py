"""Opens a state folder. Any thread may use the store, and commands may open it beside the daemon."""

import fcntl
import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from softsensor.adapters.store import reserve
from softsensor.adapters.store.database import RECORDS, SAMPLES, Database, StoreError, inspect, require_sqlite
from softsensor.adapters.store.outbox import Outbox
from softsensor.adapters.store.records.records import Records
from softsensor.adapters.store.samples.block_table import BlockTable
from softsensor.adapters.store.samples.samples import Samples
from softsensor.adapters.store.settings import StoreSettings

LOCK = "daemon.lock"


def check(folder: Path) -> bool:
    """Whether the folder holds a store. One that cannot be used is refused, and left as it is."""
    require_sqlite()
    has_samples = inspect(folder, SAMPLES)
    has_records = inspect(folder, RECORDS)
    if has_samples and not has_records:
        raise StoreError(f"{RECORDS.path(folder)} is missing or empty, though samples are there; {RECORDS.remedy}")
    return bool(has_records)


def take_lock(folder: Path) -> BinaryIO:
    """Held until the file is closed or the process ends, however it ends."""
    file = open(folder / LOCK, "ab", opener=partial(os.open, mode=0o600))  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise StoreError(f"a daemon is already running on {folder}; stop it, or choose another state_dir") from None
    return file


class Store:
    """The first caller to say whether it is `simulated` marks it, and later ones must agree. None takes either."""

    def __init__(self, state_dir: Path, settings: StoreSettings, simulated: bool | None = False) -> None:
        self.state_dir = state_dir
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        reserve.draw(state_dir)
        check(state_dir)
        with ExitStack() as opened:
            records_file = Database(state_dir, RECORDS)
            opened.callback(records_file.close)
            self.records = Records(records_file)
            self.simulated = self._mark(simulated)
            block_table = BlockTable(Database(state_dir, SAMPLES))
            opened.callback(block_table.database.close)
            self.samples = Samples(block_table, settings, self.simulated)
            self.outbox = Outbox(block_table, self.samples, self.records, records_file)
            self._opened = opened.pop_all()

    def lock(self) -> None:
        """Claims the store for this daemon until `close`."""
        self._opened.enter_context(take_lock(self.state_dir))
        reserve.hold(self.state_dir)

    def close(self) -> None:
        if self.samples.unrecorded_losses:  # the count must outlive a restart
            reserve.draw(self.state_dir)
            self.samples.append([])
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _mark(self, wanted: bool | None) -> bool:
        marked = self.records.get_state("", "simulated")
        if marked is None and wanted is not None:
            with self.records.transaction():
                marked = self.records.get_state("", "simulated", wanted)
                self.records.put_state("", "simulated", marked)
        if wanted is not None and marked != wanted:
            stored, offered = ("simulated", "real") if marked else ("real", "simulated")
            raise StoreError(f"{self.state_dir} holds {stored} data; choose another state_dir for {offered} data")
        return bool(marked)

"""Puts a plant's history into the store, with or without a daemon running on it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from softsensor.adapters.store.store import Store
from softsensor.core.intake import Receipt
from softsensor.core.readings import Readings
from softsensor.core.records import AuditEntry, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.times import iso
from softsensor.core.watch import InputWatch
from softsensor.daemon.books import Books
from softsensor.errors import UserError

_CLOCK_SLACK = 600.0


@dataclass(frozen=True)
class Imported:
    new_rows: int
    receipts: list[Receipt]
    paired: int  # of the sensor's assays, as they now stand


def import_history(
    store: Store,
    sensor: str,
    settings: SensorSettings,
    readings: Readings | None,
    results: Sequence[LabResult],
    who: str,
    origin: str,
) -> Imported:
    """Each part is all or nothing, and a second run changes nothing, so one that was cut short can be run again."""
    now = time.time()
    if store.simulated:
        now = max([now, *(result.reported_at or result.drawn_at for result in results)])
    books, new_rows = Books(store, sensor, settings), 0
    if readings:
        first, last = readings.times[[0, -1]]
        if last > now + _CLOCK_SLACK and not store.simulated:
            raise UserError(f"the tags run to {iso(last)}, which is in the future; check --timezone and the date order")
        watch = InputWatch(settings)
        new_rows = store.samples.import_readings(sensor, books.inputs, watch.screen(readings))
        latest, other = (watch, books.imported) if last >= books.imported.last_at else (books.imported, watch)
        latest.learn_from(other)
        store.records.put_state(sensor, "imported_watch", latest.snapshot())
        books.imported = latest
        books.pair_again(first, last, watch.holds)
        with store.records.transaction():
            store.records.touch(sensor)
            if new_rows:
                store.records.add_audit(AuditEntry(now, who, sensor, "import tags", f"{new_rows} rows from {origin}"))
    by = AuditEntry(now, who, sensor, "import assays", origin)
    receipts, _ = books.take(results, "import", books.imported.holds, by)
    return Imported(new_rows, receipts, books.count_paired(now))

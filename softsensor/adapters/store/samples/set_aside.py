"""Samples that were stamped while the clock was ahead. They would stand in the way of every later one."""

from math import inf

import numpy as np

from softsensor.adapters.store.database import Database
from softsensor.adapters.store.samples import upkeep
from softsensor.adapters.store.samples.block_table import BlockTable


def set_aside_after(block_table: BlockTable, now: float) -> int:
    """Returns how many samples were later than `now`. They are kept until they expire, but are no longer read."""
    upkeep.pack(block_table, now=inf, cap=inf)
    count = 0
    later = "SELECT id, layout, unsent FROM blocks WHERE kind = 'live' AND last > ?"
    for block_id, layout, unsent in block_table.database.rows(later, now):
        block = block_table.get(block_id)
        with block_table.database.write() as db:
            db.execute("DELETE FROM blocks WHERE id = ?", [block_id])
            if block is None:
                continue
            split = int(np.searchsorted(block.rows["at"], now, "right"))
            past, future = block[:split], block[split:]
            if split:
                block_table.put(db, layout, "live", past, past.pack(), max(unsent - len(future.rows), 0))
            block_table.put(db, layout, "ahead", future, future.pack())
            count += len(future.rows)
    return count


def take_back(database: Database, now: float) -> None:
    """If it was the new time that was wrong, the clock soon passes them again, with no other sample in their place."""
    passed = "kind = 'ahead' AND last < ?"
    if not database.rows(f"SELECT 1 FROM blocks WHERE {passed} LIMIT 1", now):
        return
    with database.write() as db:
        db.execute(
            f"UPDATE blocks SET kind = 'live', aged_from = last WHERE {passed}"
            " AND NOT EXISTS (SELECT 1 FROM blocks AS other WHERE other.sensor = blocks.sensor AND other.kind = 'live'"
            "  AND other.first <= blocks.last AND other.last >= blocks.first)"
            " AND NOT EXISTS (SELECT 1 FROM recent JOIN layouts ON layouts.id = recent.layout"
            "  WHERE layouts.sensor = blocks.sensor AND recent.at <= blocks.last)",
            [now],
        )

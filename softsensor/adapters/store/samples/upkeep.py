"""Keeps the samples file small: packs recent rows, and removes the oldest blocks."""

import json
import shutil

from softsensor.adapters.store.database import Database, scalar
from softsensor.adapters.store.samples.block_table import RECENT, BlockTable
from softsensor.adapters.store.settings import StoreSettings

BLOCK_ROWS = 512
_DAY = 86400.0
_PACK_BYTES = 12e6  # at a time, which bounds both memory and the writer's wait
_ROW_OVERHEAD = 40
_DISK_LEFT_FREE = 16e6
_FILL = 0.9  # of the cap, leaving room for what arrives before the next round
_REMOVED_AT_ONCE = 64


def pack(block_table: BlockTable, now: float, cap: float) -> None:
    """Packs each sensor that has a block's worth of recent rows, or day-old ones; all of them if space is short."""
    database = block_table.database
    while layouts := database.rows(
        f"SELECT sensor, count(*), min(at), sum(length(cells) + length(reason) + {_ROW_OVERHEAD})"
        " FROM recent JOIN layouts ON layouts.id = layout GROUP BY sensor"
    ):
        count, size = sum(row[1] for row in layouts), sum(row[3] for row in layouts)
        budget = min(_PACK_BYTES, cap / 16)
        due = [
            sensor for sensor, rows, first, _ in layouts if size > budget or rows >= BLOCK_ROWS or first < now - _DAY
        ]
        if not due:
            return
        for _ in range(int(size // budget) or 1):
            _pack_oldest(block_table, due, max(1, int(count * budget / size)))


def _pack_oldest(block_table: BlockTable, sensors: list[str], limit: int) -> None:
    of_sensors = "layout IN (SELECT id FROM layouts WHERE sensor IN (SELECT value FROM json_each(?)))"
    rows = block_table.database.rows(f"{RECENT} WHERE {of_sensors} ORDER BY seq LIMIT ?", json.dumps(sensors), limit)
    if not rows:
        return
    packed = []
    for block, members in block_table.gather(rows, 4 * BLOCK_ROWS):
        first_unsent = next((index for index, row in enumerate(members) if row[2]), len(members))
        packed.append((members[0][1], block, block.pack(), len(members) - first_unsent))
    with block_table.database.write() as db:
        # Removal comes first, so that on a full disk the blocks can take the freed pages.
        removed = db.execute(f"DELETE FROM recent WHERE {of_sensors} AND seq <= ?", (json.dumps(sensors), rows[-1][0]))
        if removed.rowcount:  # else another thread has packed them meanwhile
            for layout, block, data, unsent in packed:
                block_table.put(db, layout, "live", block, data, unsent)


def capacity(database: Database, settings: StoreSettings) -> float:
    """Bytes that blocks may fill: under the cap, and no more than the disk can give."""
    size = database.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    disk = shutil.disk_usage(database.path.parent)
    spare = max(0.0, disk.free - min(_DISK_LEFT_FREE, disk.total / 4))
    return _FILL * float(min(settings.max_megabytes * 1e6, size + spare))


def used_bytes(database: Database) -> int:
    pages = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    return int(database.value(f"SELECT (page_count - freelist_count) * page_size FROM {pages}"))


def expire(database: Database, now: float, settings: StoreSettings) -> None:
    """Removes blocks by age, then by size: first those that InfluxDB has, and last those that it still lacks."""
    with database.write() as db:
        db.execute("UPDATE blocks SET aged_from = ? WHERE aged_from IS NULL", [now])
        waiting = "unsent > 0" if scalar(db, "SELECT value FROM counters WHERE name = 'delivering'") else "0"
    abandoned = (
        "SELECT id FROM blocks WHERE sensor IN (SELECT sensor FROM layouts) AND kind = 'staged' AND aged_from < ?"
    )
    old = f"SELECT id FROM blocks WHERE aged_from < ? AND kind != 'staged' AND NOT {waiting}"
    _remove(database, [row[0] for row in database.rows(f"{old} UNION {abandoned}", now - settings.keep, now - _DAY)])

    excess = used_bytes(database) - capacity(database, settings)
    doomed = []
    with database.read() as db:
        for group in (f"NOT {waiting}", waiting):
            for block_id, size in db.execute(
                f"SELECT id, bytes FROM blocks WHERE kind != 'staged' AND {group} ORDER BY aged_from"
            ):
                if excess <= 0:
                    break
                doomed.append(block_id)
                excess -= size
    _remove(database, doomed)


def _remove(database: Database, block_ids: list[int]) -> None:
    listed = "FROM blocks WHERE id IN (SELECT value FROM json_each(?))"
    for at in range(0, len(block_ids), _REMOVED_AT_ONCE):
        ids = json.dumps(block_ids[at : at + _REMOVED_AT_ONCE])
        with database.write() as db:
            if scalar(db, "SELECT value FROM counters WHERE name = 'delivering'"):
                db.execute(
                    f"UPDATE counters SET value = value + (SELECT total(unsent) {listed}) WHERE name = 'lost'", [ids]
                )
            db.execute(f"DELETE {listed}", [ids])

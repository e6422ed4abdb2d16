"""Adds history to the samples file, all or nothing, without holding up the daemon's own writes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from softsensor.adapters.store.database import StoreError, scalar
from softsensor.adapters.store.samples.block_table import BlockTable
from softsensor.adapters.store.samples.blocks import Block, row_type
from softsensor.adapters.store.samples.merge import merge
from softsensor.core.signals.readings import Quality, Readings

_BLOCK_BYTES = 400_000
_SHARE_OF_CAP = 0.75  # the rest is left for live samples
_LISTED = "id IN (SELECT value FROM json_each(?))"


def import_readings(
    block_table: BlockTable, sensor: str, inputs: tuple[str, ...], readings: Readings, cap: float
) -> int:
    """Each block is staged in a transaction of its own, and one short commit then shows them all."""
    if not (np.isfinite(readings.times).all() and (np.diff(readings.times) > 0).all()):
        raise ValueError("the times of readings must be finite and rising")
    layout = block_table.layout_id(sensor, inputs)
    room = _SHARE_OF_CAP * cap - block_table.database.value("SELECT total(bytes) FROM blocks WHERE kind = 'imported'")
    staged: list[int] = []
    new_rows = 0
    try:
        for block, new in _changed_blocks(block_table, sensor, inputs, readings):
            data = block.pack()
            room -= len(data)
            if room < 0:
                raise StoreError(
                    f"imported history would take over {_SHARE_OF_CAP:.0%} of the store's {cap / 1e6:g} MB, so none"
                    " was imported; raise store.max_megabytes, or import a shorter period"
                )
            with block_table.database.write() as db:
                staged.append(block_table.put(db, layout, "staged", block, data))
            new_rows += new
        with block_table.database.write() as db:
            if scalar(db, f"SELECT count(*) FROM blocks WHERE {_LISTED}", json.dumps(staged)) != len(staged):
                raise StoreError("the import stalled for a day and was cleared away; run it again")
            db.execute(f"UPDATE blocks SET kind = 'imported', aged_from = NULL WHERE {_LISTED}", [json.dumps(staged)])
    except BaseException:
        with suppress(StoreError):  # retention clears what is left
            for block_id in staged:
                with block_table.database.write() as db:
                    db.execute("DELETE FROM blocks WHERE id = ? AND kind = 'staged'", [block_id])
        raise
    return new_rows


def _changed_blocks(
    block_table: BlockTable, sensor: str, inputs: tuple[str, ...], readings: Readings
) -> Iterator[tuple[Block, int]]:
    """The blocks that say something new, each with the number of rows that do."""
    row = row_type(len(inputs), live=False)
    size = min(4096, _BLOCK_BYTES // row.itemsize)
    for at in range(0, len(readings), size):
        # A block ends with the next one's first row, so that no time in the import lies outside every block.
        part = readings[at : at + size + 1]
        stored = list(block_table.find(sensor, "imported", part.times[0], part.times[-1]))
        differs = _differs(part, inputs, [block for block in stored if block.rows["at"][-1] >= part.times[0]])
        if differs.any():
            rows = np.empty(len(part), row)
            rows["at"], rows["values"], rows["quality"] = part.times, part.values, part.quality
            yield Block(sensor, inputs, rows), int(differs[:size].sum())


def _differs(part: Readings, inputs: Sequence[str], stored: list[Block]) -> np.typing.NDArray[np.bool_]:
    if not stored:
        return np.ones(len(part), bool)
    old = merge(inputs, stored, [])
    rows = np.searchsorted(old.times, part.times).clip(max=len(old) - 1)
    same_number = (old.values[rows] == part.values) | (np.isnan(old.values[rows]) & np.isnan(part.values))
    same = (same_number & (old.quality[rows] == part.quality)) | (part.quality == Quality.MISSING)
    return np.asarray((old.times[rows] != part.times) | ~same.all(axis=1))

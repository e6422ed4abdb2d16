"""Lays live and imported blocks, whatever their inputs, over one table of readings."""

from collections.abc import Sequence

import numpy as np

from softsensor.adapters.store.samples.blocks import Block
from softsensor.core.signals.readings import Quality, Readings

GAP_STEPS = 3.0  # a silence longer than so many usual steps is a gap


def columns(block: Block, inputs: Sequence[str]) -> Readings:
    """The block's readings in the order of `inputs`. One that it does not have is missing."""
    rows = block.rows
    if tuple(inputs) == block.inputs:
        return Readings(rows["at"], rows["values"], rows["quality"])
    known = np.array([name in block.inputs for name in inputs], bool)
    order = [block.inputs.index(name) if name in block.inputs else 0 for name in inputs]
    quality = np.where(known, rows["quality"][:, order], np.uint8(Quality.MISSING))
    return Readings(rows["at"], np.where(known, rows["values"][:, order], np.nan), quality)


def merge(inputs: Sequence[str], imported: Sequence[Block], live: Sequence[Block]) -> Readings:
    """A row for each time that any block has.

    At the same time a later import outranks an earlier one, and a live reading outranks both. Where a reading is
    missing, or a live one is stale, an import that spans that time lends the value that it held then. So tags can be
    imported one by one, and a backfill mends the samples that were taken while the server was away. Imported rows
    between whole live ones are left out.
    """
    times = np.unique(np.concatenate([np.empty(0), *(block.rows["at"] for block in (*imported, *live))]))
    values = np.full((len(times), len(inputs)), np.nan)
    quality = np.full(values.shape, Quality.MISSING, np.uint8)
    for block in imported:
        part = columns(block, inputs)
        span = slice(np.searchsorted(times, part.times[0]), np.searchsorted(times, part.times[-1], "right"))
        held = np.searchsorted(part.times, times[span], "right") - 1
        exact = (part.times[held] == times[span])[:, None]
        wins = (part.quality[held] != Quality.MISSING) & (exact | (quality[span] == Quality.MISSING))
        np.copyto(values[span], part.values[held], where=wins)
        np.copyto(quality[span], part.quality[held], where=wins)
    is_live, is_whole = np.zeros((2, len(times)), bool)
    for block in live:
        part = columns(block, inputs)
        rows = np.searchsorted(times, part.times)
        unseen = (part.quality == Quality.MISSING) | (part.quality == Quality.STALE)
        mended = unseen & (quality[rows] == Quality.GOOD)
        values[rows] = np.where(mended, values[rows], part.values)
        quality[rows] = np.where(mended, quality[rows], part.quality)
        is_live[rows], is_whole[rows] = True, ~unseen.any(axis=1)
    if not imported or is_live.sum() < 2:
        return Readings(times, values, quality)
    steps = np.diff(times[is_live])
    is_close = steps <= GAP_STEPS * np.median(steps)
    step_of_row = np.cumsum(is_live)
    between_live = np.r_[False, is_close, False][step_of_row]
    after_whole = np.r_[False, is_whole[is_live][:-1], False][step_of_row]
    # An imported row that lacks an input would cut a hole in that input's live readings.
    adds_nothing = after_whole | (quality == Quality.MISSING).any(axis=1)
    kept = is_live | ~(between_live & adds_nothing)
    return Readings(times[kept], values[kept], quality[kept])

"""Tells a tag that has frozen from one that is steady, by how long it has stayed still before.

Three kinds of stillness are timed. A tag is flat while it repeats its value. It is quiet while it stays within a
fraction of its usual step, as a dead transmitter does that still shows a trace of noise. And all tags are flat together
when a server has lost its controller and goes on serving the last values; that shows far sooner than in any one tag.
"""

from dataclasses import dataclass

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.numerics.masks import any_of
from softsensor.numerics.types import Bools, Floats

# A tag that has hardly ever moved, such as a set point, cannot be told from a frozen one.
_CHANGES_TO_LEARN = 30
# The limit is a multiple of the third-longest healthy run, so that it does not hang on one odd run.
_RUNS_KEPT = 3
_RUN_MARGIN = 3.0
# No limit is shorter than so many samples, nor than this share of the lag range, over which little can go wrong.
_FEWEST_SAMPLES = 10
_SHARE_OF_LAG_RANGE = 1 / 8
_SHORTEST_TOGETHER = 120.0
# A tag that overruns its limit at so many changes in a row has not frozen. It is now updated more slowly.
_OVERRUNS_TO_LEARN = 5


@dataclass
class RunMemory:
    """Each array has a row for each thing that is timed."""

    still_since: Floats
    shown_at: Floats  # the last usable reading
    changes: Floats
    longest: Floats  # (rows, _RUNS_KEPT), rising
    overruns: Floats  # in a row
    changes_at_overrun: Floats

    @classmethod
    def blank(cls, rows: int) -> "RunMemory":
        unknown, zeros = np.full(rows, np.nan), np.zeros(rows)
        return cls(unknown, unknown.copy(), zeros, np.zeros((rows, _RUNS_KEPT)), zeros.copy(), zeros.copy())


def run_names(inputs: tuple[str, ...]) -> list[str]:
    """What each row of the memory times. A quiet run is timed on two grids; see `Freezes._changes`."""
    kinds = "flat", "quiet", "quiet on the shifted grid"
    return [*(f"{name}: {kind}" for kind in kinds for name in inputs), "together"]


class Freezes:
    def __init__(self, settings: SensorSettings) -> None:
        self._inputs = count = len(settings.read_tags)
        frozen_after = [tag.frozen_after or np.nan for tag in settings.read_tags.values()]
        self._set_limits = np.array([*frozen_after * 3, np.nan])
        self._is_learnt = np.isnan(self._set_limits)
        shortest = [*[_SHARE_OF_LAG_RANGE * settings.lag_range] * (3 * count), _SHORTEST_TOGETHER]
        self._shortest = np.maximum(_FEWEST_SAMPLES * settings.sample_period, shortest)
        self.memory = RunMemory.blank(3 * count + 1)

    @property
    def limits(self) -> Floats:
        """How long each input may stay flat."""
        return self._limits(self.memory.longest[:, 0])[: self._inputs]

    def find(
        self, times: Floats, values: Floats, before: Floats, usable: Bools, at_rest: Bools, band: Floats
    ) -> tuple[Bools, Floats]:
        """Takes the next rows (n, inputs). Returns where they are frozen, and each input's flat limit at each row.

        `before` has each value's last usable predecessor. `at_rest` marks values that are still for a good reason.
        `band` (inputs,) is the width within which an input is quiet, or NaN if that is not known yet.
        """
        count, memory = self._inputs, self.memory
        changed = self._changes(values, before, usable, band)
        changes = memory.changes + changed.cumsum(axis=0)
        all_usable = usable.all(axis=1, keepdims=True)
        restarted = changed | np.concatenate([at_rest, at_rest, at_rest, at_rest.all(axis=1, keepdims=True)], axis=1)
        restarted[:, -1:] |= ~all_usable
        since = _last_times(memory.still_since, times, restarted)
        shown = _last_times(memory.shown_at, times, np.concatenate([usable, usable, usable, all_usable], axis=1))
        # A run ends at the last row that showed its value, so neither a gap nor an outage lengthens it.
        limits = self._limits(self._learn(np.where(restarted, (shown - since)[:-1], 0), changes))
        memory.still_since = since[-1].copy()
        memory.shown_at = shown[-1].copy()
        memory.changes = changes[-1].copy()

        overdue = times[:, None] - since[1:] > limits
        if not any_of(overdue):
            return overdue[:, :count], limits[:, :count]
        overdue &= (changes >= _CHANGES_TO_LEARN) | ~self._is_learnt
        frozen = overdue[:, :-1].reshape(len(times), 3, count).any(axis=1)
        frozen |= overdue[:, -1:] & self._is_learnt[:count] & ~at_rest
        return frozen, limits[:, :count]

    def learn_from(self, other: "Freezes") -> None:
        """Only the flat runs. The others depend on how often the server is read, which history does not show."""
        flat, ours, theirs = slice(self._inputs), self.memory, other.memory
        ours.longest[flat] = np.maximum(ours.longest[flat], theirs.longest[flat])
        ours.changes[flat] = np.maximum(ours.changes[flat], theirs.changes[flat])

    def _changes(self, values: Floats, before: Floats, usable: Bools, band: Floats) -> Bools:
        """(n, rows): where each run ends.

        A quiet run lasts while the value stays in one cell of a grid. A value may flicker across one grid's line, but
        not also across a line of the grid that is shifted by half a cell.
        """
        differs = usable & (values != before)
        cells, cells_before = values / band, before / band
        on_grid = differs & (np.floor(cells) != np.floor(cells_before))
        on_shifted_grid = differs & (np.floor(cells + 0.5) != np.floor(cells_before + 0.5))
        return np.concatenate([differs, on_grid, on_shifted_grid, differs.any(axis=1, keepdims=True)], axis=1)

    def _learn(self, ended: Floats, changes: Floats) -> Floats:
        """Takes the lengths of the runs that end at each row. Returns the third-longest healthy run at each row."""
        memory = self.memory
        third_longest = memory.longest[None, :, 0].repeat(len(ended), axis=0)
        for row, timed in zip(*(ended > third_longest).nonzero(), strict=True):
            longest, length = memory.longest[timed], ended[row, timed]
            if length > longest[0] and self._is_healthy(timed, length, changes[row, timed]):
                longest[0] = length
                longest.sort()
                third_longest[row:, timed] = longest[0]
        return third_longest

    def _is_healthy(self, timed: int, length: float, changes: float) -> bool:
        """A run that was called frozen must not teach the limit to put up with the next."""
        memory = self.memory
        limit = max(_RUN_MARGIN * memory.longest[timed, 0], self._shortest[timed])
        if length <= limit or changes <= _CHANGES_TO_LEARN:
            return True
        follows_the_last = changes - memory.changes_at_overrun[timed] <= 2
        memory.overruns[timed] = memory.overruns[timed] + 1 if follows_the_last else 1
        memory.changes_at_overrun[timed] = changes
        return bool(memory.overruns[timed] >= _OVERRUNS_TO_LEARN)

    def _limits(self, third_longest: Floats) -> Floats:
        return np.where(self._is_learnt, np.maximum(_RUN_MARGIN * third_longest, self._shortest), self._set_limits)


def _last_times(before: Floats, times: Floats, happened: Bools) -> Floats:
    """`before`, then for each row the last time at which it happened."""
    return np.fmax.accumulate(np.concatenate([before[None], np.where(happened, times[:, None], np.nan)]))

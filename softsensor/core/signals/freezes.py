"""Tells a tag that has frozen from one that is steady, by how long it has stayed flat before."""

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.numerics.types import Bools, Floats

# A tag that has hardly ever moved, such as a set point, cannot be told from a frozen one.
_CHANGES_TO_LEARN = 30
# The limit is a multiple of the third-longest flat run, so that two real freezes do not teach it.
_RUNS_KEPT = 3
_RUN_MARGIN = 3.0
_SHORTEST_TOGETHER = 120.0


class Freezes:
    """Each array has a row for each input, and a last one for all of them together.

    A server that has lost its controller may go on serving the last values as good. That shows far sooner in all the
    tags together than in any one.
    """

    LEARNT = ("changed_at", "shown_at", "changes", "longest_runs")

    def __init__(self, settings: SensorSettings) -> None:
        tags, samples = settings.inputs.values(), 10 * settings.sample_period
        self._frozen_after = np.array([*(tag.frozen_after or np.nan for tag in tags), np.nan])
        self._is_learnt = np.isnan(self._frozen_after)
        self._shortest = np.maximum(samples, [*[settings.lag_range / 8] * len(tags), _SHORTEST_TOGETHER])
        self.changed_at = np.full(len(tags) + 1, np.nan)
        self.shown_at = np.full(len(tags) + 1, np.nan)  # the last usable reading
        self.changes = np.zeros(len(tags) + 1)
        self.longest_runs = np.zeros((len(tags) + 1, _RUNS_KEPT))

    @property
    def limits(self) -> Floats:
        """How long each input may stay the same."""
        return self._limits(self.longest_runs[:, 0])[:-1]

    def _limits(self, runs: Floats) -> Floats:
        return np.where(self._is_learnt, np.maximum(_RUN_MARGIN * runs, self._shortest), self._frozen_after)

    def find(self, times: Floats, usable: Bools, changed: Bools) -> Bools:
        """Takes the next rows, (n, inputs), and returns where they are frozen."""
        usable = np.concatenate([usable, usable.all(axis=1, keepdims=True)], axis=1)
        changed = np.concatenate([changed, changed.any(axis=1, keepdims=True)], axis=1)
        changes = self.changes + np.cumsum(changed, axis=0)
        changed[:, -1] |= ~usable[:, -1]
        since, shown = _last_times(self.changed_at, times, changed), _last_times(self.shown_at, times, usable)
        # A run ends at the last row that showed its value, so neither a gap nor an outage teaches anything.
        ended = (shown - since)[:-1]
        runs = np.repeat(self.longest_runs[None, :, 0], len(times), axis=0)
        for row, tag in zip(*np.nonzero(changed & (ended > runs)), strict=True):
            longest = self.longest_runs[tag]
            if ended[row, tag] > longest[0]:
                longest[0] = ended[row, tag]
                longest.sort()
                runs[row:, tag] = longest[0]
        self.changed_at, self.shown_at, self.changes = since[-1].copy(), shown[-1].copy(), changes[-1].copy()
        judged = (changes >= _CHANGES_TO_LEARN) | ~self._is_learnt
        frozen: Bools = judged & (times[:, None] - since[1:] > self._limits(runs))
        frozen[:, :-1] |= frozen[:, -1:] & self._is_learnt[:-1]
        return frozen[:, :-1]

    def learn_from(self, other: "Freezes") -> None:
        """Not for the inputs together, as history does not show how often the live server updates them."""
        self.longest_runs[:-1] = np.maximum(self.longest_runs, other.longest_runs)[:-1]
        self.changes[:-1] = np.maximum(self.changes, other.changes)[:-1]


def _last_times(before: Floats, times: Floats, happened: Bools) -> Floats:
    """`before`, then for each row the last time at which it happened."""
    return np.fmax.accumulate(np.concatenate([before[None], np.where(happened, times[:, None], np.nan)]))

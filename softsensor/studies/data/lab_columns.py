"""Finds the columns of an export that are lab results, and gives each result the time at which it was known.

A historian dates a lab result at its draw, hours before anyone knew it. Taken as a tag, it is a look-ahead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.numerics.types import Bools, Floats, Ints

# Samples of one round are drawn some minutes apart. This is a share of the time between rounds.
_SAME_ROUND = 0.05
# A lab column may change this often between draws, beside the busiest tag, as some rounds lack the product's assay.
_MOST_SHARE_BETWEEN = 0.2
# A set point that happens to change at the draws must be less likely than this, even in a wide export.
_CHANCE = 1e-4
# A column with more results than this for each assay is an instrument's, however late it reports.
_MOST_RESULTS_FOR_AN_ASSAY = 6
# The turnaround of a result that has no assay beside it is that of the first so many.
_ASSAYS_FOR_THE_TURNAROUND = 15


class LabRounds:
    """The product's draws and reports, set beside an export's rows."""

    def __init__(self, busiest: TagSeries | None, results: Sequence[LabResult], turnaround: float) -> None:
        """`busiest` is from `busiest_of`. `turnaround` stands in if there are no results."""
        reports = {result.drawn_at: result.reported_at or result.drawn_at for result in reversed(results)}
        self._drawn_at, self._reported_at = np.array(sorted(reports.items())).reshape(-1, 2).T
        self._turnaround = turnaround
        self._tolerance = 0.0
        self._share_at_draws = 0.0  # of the changes of the busiest tag
        if len(reports) < 2 or busiest is None:
            return
        self._turnaround = float(np.median((self._reported_at - self._drawn_at)[:_ASSAYS_FOR_THE_TURNAROUND]))
        row_gap = np.median(np.diff(busiest.times)) if len(busiest.times) > 1 else 0.0
        self._tolerance = float(max(row_gap, _SAME_ROUND * np.median(np.diff(self._drawn_at))))
        if len(is_at_a_draw := self._changes_at_draws(busiest)):
            self._share_at_draws = float(is_at_a_draw.mean())

    @property
    def rows_are_draws(self) -> bool:
        """Whether most rows are at a draw, so that a lab result looks like any tag."""
        return self._share_at_draws > 0.5

    def changes_only_at_draws(self, tag: TagSeries) -> bool:
        """While other tags move between them."""
        is_at_a_draw = self._changes_at_draws(tag)
        if not len(is_at_a_draw):
            return False
        is_seldom_between = 1 - is_at_a_draw.mean() <= _MOST_SHARE_BETWEEN * (1 - self._share_at_draws)
        return bool(is_seldom_between and self._share_at_draws ** is_at_a_draw.sum() < _CHANCE)

    def is_as_rare_as_assays(self, tag: TagSeries) -> bool:
        return len(tag.times) <= _MOST_RESULTS_FOR_AN_ASSAY * len(self._drawn_at)

    def dated(self, tag: TagSeries) -> TagSeries:
        """A row for each result, with its report time. Where the file gives none, it is as late as the lab."""
        if tag.reported_at is not None:
            rows = np.flatnonzero(np.isfinite(tag.values))
            return replace(tag, times=tag.times[rows], values=tag.values[rows], reported_at=tag.reported_at[rows])
        rows = np.append(np.flatnonzero(np.isfinite(tag.values))[:1], _changes(tag))
        drawn_at = tag.times[rows]
        reported_at = drawn_at + self._turnaround
        if len(self._drawn_at):
            nearest, is_at_a_draw = self._nearest_draws(drawn_at)
            # Of two results near one draw, only the nearer can be of that round.
            is_at_a_draw &= np.bincount(nearest[is_at_a_draw], minlength=len(self._drawn_at))[nearest] == 1
            reported_at[is_at_a_draw] = np.maximum(self._reported_at[nearest], drawn_at)[is_at_a_draw]
            drawn_at[is_at_a_draw] = self._drawn_at[nearest[is_at_a_draw]]
        return replace(tag, times=drawn_at, values=tag.values[rows], reported_at=reported_at)

    def _changes_at_draws(self, tag: TagSeries) -> Bools:
        """For each change between the first draw and the last, whether it is at one."""
        times = tag.times[_changes(tag)]
        if not self._tolerance:
            return np.zeros(0, dtype=bool)
        return self._nearest_draws(times[(times >= self._drawn_at[0]) & (times <= self._drawn_at[-1])])[1]

    def _nearest_draws(self, times: Floats) -> tuple[Ints, Bools]:
        nearest = np.asarray(((self._drawn_at[1:] + self._drawn_at[:-1]) / 2).searchsorted(times))
        return nearest, abs(times - self._drawn_at[nearest]) < self._tolerance


def busiest_of(series: Mapping[str, TagSeries]) -> TagSeries | None:
    """The tag that changes most often."""
    return max(series.values(), key=lambda tag: len(_changes(tag)), default=None)


def _changes(tag: TagSeries) -> Ints:
    """The rows whose number differs from the number before."""
    rows = np.flatnonzero(np.isfinite(tag.values))
    return np.asarray(rows[1:][np.diff(tag.values[rows]) != 0])


def is_reported_late(tag: TagSeries) -> bool:
    return tag.reported_at is not None and bool((tag.reported_at > tag.times).any())


def from_its_reports(tag: TagSeries) -> TagSeries:
    """As a node would show it: each value from when it was reported. One that a later draw has overtaken is lost."""
    if tag.reported_at is None:
        return tag
    next_report = np.append(np.minimum.accumulate(tag.reported_at[::-1])[::-1][1:], np.inf)
    is_shown = tag.reported_at < next_report
    return replace(tag, times=tag.reported_at[is_shown], values=tag.values[is_shown], reported_at=None)


def as_results(dated: TagSeries) -> list[LabResult]:
    assert dated.reported_at is not None
    rows = zip(dated.times.tolist(), dated.values.tolist(), dated.reported_at.tolist(), strict=True)
    return [LabResult(*row) for row in rows]

"""What one sensor did in a period, from what it really published."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from softsensor.adapters.store.samples.series import Predictions
from softsensor.adapters.store.sensor.published import PeriodPerformance
from softsensor.core.records import Status
from softsensor.numerics.types import Floats

_NO_SAMPLES = "no samples were taken: the daemon was not running"
_WAITING = "the status was good again, and the control value waited out its delay or its ramp"


@dataclass(frozen=True)
class Figures:
    scores: PeriodPerformance
    on_spec: float | None  # the share of the time with a value; None with no spec or no value
    giveaway: float | None  # the mean distance inside the limit, while on spec
    shed_by: dict[str, float]  # seconds out of control for each reason, the longest first
    notices: dict[str, float]  # seconds in control under each notice, likewise


class Tally:
    """Adds up seconds. Each sample stands for the time since the one before, unless that is a gap."""

    def __init__(self, longest_span: float) -> None:
        self._longest_span = longest_span
        self._previous: float | None = None
        self._sampled = 0.0
        self._judged = 0.0
        self._on_spec = 0.0
        self._inside = 0.0
        self._distance = 0.0
        self._shed_by: dict[str, float] = defaultdict(float)
        self._notices: dict[str, float] = defaultdict(float)

    def add(self, block: Predictions, limits: Floats) -> None:
        """`limits` (2, n) are the low and the high one at each sample, with NaN for none."""
        spans = np.diff(block.times, prepend=self._previous or block.times[0])
        spans[spans > self._longest_span] = 0
        self._previous = float(block.times[-1])
        self._sampled += spans.sum()
        self._add_reasons(block, spans)
        self._add_spec(block, spans, *limits)

    def figures(self, scores: PeriodPerformance) -> Figures | None:
        """None if nothing was published."""
        if self._previous is None:
            return None
        shed_by = dict(self._shed_by)
        if (unsampled := scores.end - scores.start - self._sampled) > 2 * self._longest_span:
            shed_by[_NO_SAMPLES] = unsampled
        return Figures(
            scores=scores,
            on_spec=self._on_spec / self._judged if self._judged else None,
            giveaway=self._distance / self._inside if self._inside else None,
            shed_by=_longest_first(shed_by.items()),
            notices=_longest_first(self._notices.items()),
        )

    def _add_reasons(self, block: Predictions, spans: Floats) -> None:
        states = zip(block.status.tolist(), block.ok_for_control.tolist(), block.reason, spans.tolist(), strict=True)
        for status, is_ok, reason, seconds in states:
            if is_ok and reason:
                self._notices[reason] += seconds
            elif not is_ok and status != Status.OUT_OF_SERVICE.code:
                self._shed_by[_WAITING if status == Status.GOOD.code else reason] += seconds

    def _add_spec(self, block: Predictions, spans: Floats, low: Floats, high: Floats) -> None:
        is_judged = ~np.isnan(block.value) & ~(np.isnan(low) & np.isnan(high))
        is_inside = is_judged & ~(block.value < low) & ~(block.value > high)
        # Samples from before the spec was set have no chance stored, so their values are taken as exact.
        chance = np.where(np.isnan(block.off_spec), is_inside, 1 - block.off_spec)
        distance = np.where(np.isnan(low), high - block.value, block.value - low)
        self._judged += spans[is_judged].sum()
        self._on_spec += (spans * chance)[is_judged].sum()
        self._inside += spans[is_inside].sum()
        self._distance += (spans * distance)[is_inside].sum()


def _longest_first(seconds: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Reasons that differ only in the count of assays collected are one."""
    merged: dict[str, float] = defaultdict(float)
    for reason, length in seconds:
        merged[re.sub(r"^collecting: \d+ of \d+", "collecting", reason)] += length
    return {reason: length for reason, length in sorted(merged.items(), key=lambda item: -item[1]) if length}

"""Turns each outlook into what is published, with a value that a controller can follow without bumps."""

import math
from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.engine import Engine, Evaluation, estimate_from
from softsensor.core.records import Prediction, Status
from softsensor.core.settings import SensorSettings


@dataclass(frozen=True)
class ControlState:
    """What must outlive a restart. It changes seldom."""

    offset: float = 0.0  # what was left to ramp out at ramp_from
    ramp_from: float = 0.0
    ramp_share: float = 1.0  # of the ramp time, that this offset gets
    good_since: float | None = None
    held: float | None = None  # the last value written, while none is published


class Publisher:
    """The control value is the estimate plus an offset that cancels each artificial step, then shrinks to nothing."""

    def __init__(self, settings: SensorSettings) -> None:
        self._settings = settings.control
        self._period = settings.sample_period
        self._previous: Evaluation | None = None
        self.state = ControlState()
        self.written: tuple[float, float] | None = None  # the time and the value that the control system last got

    def resume(self, engine: Engine, last_sample_at: float) -> None:
        """Goes on with no bump after a restart or a reload, in which the model may have changed."""
        if self.written and self.written[0] == last_sample_at:
            outlook = engine.outlook(last_sample_at)
            if estimate := outlook.assessment.shown:
                self._previous = outlook
                if not math.isclose(estimate.value + self._offset(last_sample_at), self.written[1]):
                    self._start_ramp(last_sample_at, self.written[1] - estimate.value)

    def publish(self, outlook: Evaluation) -> Prediction:
        at, assessment, estimate = outlook.at, outlook.assessment, outlook.assessment.shown
        version = outlook.fitted.model.record.version if outlook.fitted.model else 0
        if estimate is None:
            self.withhold()
            return Prediction(at, assessment.status, assessment.reason, model_version=version)
        self._cancel_step(outlook, estimate.value)
        written = smooth = estimate.value + self._offset(at)
        if clamp := self._settings.clamp:
            written = min(max(smooth, clamp[0]), clamp[1])
        is_good = assessment.status is Status.GOOD and written == smooth
        ok = self._ok_for_control(at, is_good, has_caught_up=estimate.lower <= smooth <= estimate.upper)
        self._previous, self.written = outlook, (at, written)
        numbers = estimate.value, estimate.lower, estimate.upper, estimate.bias
        return Prediction(at, assessment.status, assessment.reason, *numbers, written, ok, version)

    def withhold(self) -> None:
        """A sample has no value."""
        self._previous = None
        self.state = replace(self.state, good_since=None, held=self.written[1] if self.written else None)

    def shed(self) -> None:
        """The control system did not get the last value, so `ok_for_control` must wait out its delay again."""
        self.state = replace(self.state, good_since=None)

    def _share_left(self, at: float) -> float:
        ramp = self._settings.ramp
        return max(self.state.ramp_share - (at - self.state.ramp_from) / ramp, 0) if ramp else 0.0

    def _offset(self, at: float) -> float:
        return self.state.offset * self._share_left(at) / self.state.ramp_share

    def _start_ramp(self, at: float, offset: float, share: float = 1.0) -> None:
        self.state = replace(self.state, offset=offset, ramp_from=at, ramp_share=share)

    def _add_step(self, at: float, step: float) -> None:
        """The time left is weighted by size, or a run of small steps would put off the end of a large one for ever."""
        if step:
            left = self._offset(at)
            self._start_ramp(at, left + step, (abs(left) * self._share_left(at) + abs(step)) / (abs(left) + abs(step)))

    def _cancel_step(self, outlook: Evaluation, value: float) -> None:
        at = outlook.at
        if self.written and (not self._previous or at - self.written[0] > 1.5 * self._period):
            # After a gap, start from the value that the control system still holds.
            self._start_ramp(at, self.written[1] - value)
        elif self._previous and (before := _without_the_change(self._previous, outlook)) is not None:
            self._add_step(at, before - value)

    def _ok_for_control(self, at: float, is_good: bool, has_caught_up: bool) -> bool:
        since, before = self.state.good_since, self.written[0] if self.written else -math.inf
        if at - before > 3.5 * self._period:
            since = None
        was_ok = since is not None and before - since >= self._settings.ok_delay
        # A ramp that starts from a doubtful or an old value is itself doubtful, until it is near the estimate.
        if not is_good or not (was_ok or has_caught_up):
            since = None
        elif since is None:
            since = at
        if since != self.state.good_since:
            self.state = replace(self.state, good_since=since)
        return since is not None and at - since >= self._settings.ok_delay


def _without_the_change(previous: Evaluation, outlook: Evaluation) -> float | None:
    """The estimate had only the plant moved since the last sample; None if only the plant did."""
    old, new = previous.window.cells, outlook.window.cells
    changed = np.isnan(old) != np.isnan(new)
    if previous.basis != outlook.basis:
        changed[:] = True
    elif previous.fitted is outlook.fitted and not changed.any():
        return None
    estimate = estimate_from(previous.fitted, replace(outlook.window, cells=np.where(changed, old, new)), outlook.at)
    return estimate.value if estimate else None

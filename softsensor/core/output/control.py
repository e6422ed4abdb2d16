"""Turns evaluations into what is published, with a value that a controller can follow without bumps."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.output.evaluation import Evaluations, estimate
from softsensor.core.output.status import Assessment
from softsensor.core.records import Prediction, Status, Window
from softsensor.core.settings import SensorSettings
from softsensor.core.times import LONG_GAP, rough_duration
from softsensor.numerics.masks import any_of
from softsensor.numerics.types import Floats

# After so many sample periods with no value written, the control value ramps from the last one that was.
_MISSED_SAMPLE = 1.5


class Written(NamedTuple):
    """What the control system last got."""

    at: float
    value: float


@dataclass(frozen=True)
class ControlState:
    """What must outlive a restart. It changes seldom."""

    offset: float = 0.0  # what was left to ramp out at ramp_from
    ramp_from: float = 0.0
    ramp_share: float = 1.0  # of the ramp time, that this offset gets
    good_since: float | None = None
    last_value: float | None = None  # the last value written, while none is published


@dataclass(frozen=True)
class _Basis:
    """What one sample's estimate was made from."""

    window: Window
    fitted: Fitted
    window_revision: int
    correction: float
    result_and_grade: Floats

    @classmethod
    def of_row(cls, evaluations: Evaluations, row: int) -> "_Basis":
        windows = evaluations.windows
        window = Window(windows.inputs, windows.step, windows.cells[row][None].copy())
        return cls(
            window,
            evaluations.fitted,
            evaluations.window_revision,
            float(evaluations.corrections[row]),
            evaluations.result_and_grade[row],
        )


class Publisher:
    """The control value is the estimate plus an offset that cancels each artificial step, then shrinks to nothing."""

    def __init__(self, settings: SensorSettings) -> None:
        self._settings = settings.control
        self._period = settings.sample_period
        self._basis: _Basis | None = None
        self._had_a_value = False
        self.state = ControlState()
        self.written: Written | None = None

    def resume(self, state: ControlState, written: Written | None, at_last_sample: Evaluations) -> None:
        """Goes on with no bump after a restart or a reload, in which the model may have changed."""
        self.state = state
        self.written = written
        at, shown = float(at_last_sample.times[0]), at_last_sample.assessments[0].shown
        if written and written.at == at and shown:
            self._basis = _Basis.of_row(at_last_sample, -1)
            self._had_a_value = True
            if not math.isclose(shown.value + self._offset(at), written.value):
                self._start_ramp(at, written.value - shown.value)

    def publish(self, evaluations: Evaluations) -> list[Prediction]:
        model = evaluations.fitted.model
        version = model.record.version if model else 0
        undisturbed = _undisturbed_values(self._basis, evaluations)
        self._basis = _Basis.of_row(evaluations, -1)
        samples = zip(evaluations.times.tolist(), evaluations.assessments, strict=True)
        return [
            self._publish_one(at, assessment, undisturbed.get(row), version)
            for row, (at, assessment) in enumerate(samples)
        ]

    def why_not_ok(self, last: Prediction) -> str:
        """Why the last sample is not OK for control although its status is good; empty otherwise."""
        if last.ok_for_control or last.status is not Status.GOOD:
            return ""
        if (since := self.state.good_since) is not None:
            left = max(since + self._settings.ok_delay - last.at, self._period)
            return f"waiting {rough_duration(left)} more, to be sure that the status stays good"
        if self._settings.clamp and last.control_value in self._settings.clamp:
            return f"the control value is clamped at {last.control_value:g}"
        lower, upper = last.lower, last.upper
        if lower is not None and upper is not None and not lower <= (last.control_value or 0) <= upper:
            longest = rough_duration(self._settings.ramp)
            return f"the control value is still ramping to the estimate, for {longest} at most"
        return "the control system did not get the last value"

    def withhold(self) -> None:
        """A sample has no value."""
        self._had_a_value = False
        self.state = replace(self.state, good_since=None, last_value=self.written.value if self.written else None)

    def shed(self) -> None:
        """`ok_for_control` must wait out its delay again."""
        self.state = replace(self.state, good_since=None)

    def _publish_one(self, at: float, assessment: Assessment, undisturbed: float | None, version: int) -> Prediction:
        status, shown = assessment.status, assessment.shown
        if shown is None:
            self.withhold()
            return Prediction(at, status, assessment.reason, model_version=version)
        self._cancel_step(at, shown.value, undisturbed)
        smooth = shown.value + self._offset(at)
        value = smooth
        if clamp := self._settings.clamp:
            value = min(max(smooth, clamp[0]), clamp[1])
        is_good = status is Status.GOOD and value == smooth
        ok = self._ok_for_control(at, is_good, has_caught_up=shown.lower <= smooth <= shown.upper)
        self._had_a_value = True
        self.written = Written(at, value)
        numbers = shown.value, shown.lower, shown.upper, shown.bias
        return Prediction(at, status, assessment.reason, *numbers, value, ok, version)

    def _share_left(self, at: float) -> float:
        ramp = self._settings.ramp
        return max(self.state.ramp_share - (at - self.state.ramp_from) / ramp, 0) if ramp else 0.0

    def _offset(self, at: float) -> float:
        return self.state.offset * self._share_left(at) / self.state.ramp_share

    def _start_ramp(self, at: float, offset: float, share: float = 1.0) -> None:
        self.state = replace(self.state, offset=offset, ramp_from=at, ramp_share=share)

    def _add_step(self, at: float, step: float) -> None:
        """The time left is weighted by size, or a run of small steps would put off the end of a large one for ever."""
        left = self._offset(at)
        share = (abs(left) * self._share_left(at) + abs(step)) / (abs(left) + abs(step))
        self._start_ramp(at, left + step, share)

    def _cancel_step(self, at: float, value: float, undisturbed: float | None) -> None:
        written = self.written
        if written is None:
            return
        if not self._had_a_value or at - written.at > _MISSED_SAMPLE * self._period:
            # After a gap, start from the value that the control system still has.
            self._start_ramp(at, written.value - value)
        elif undisturbed is not None and undisturbed != value:
            self._add_step(at, undisturbed - value)

    def _ok_for_control(self, at: float, is_good: bool, has_caught_up: bool) -> bool:
        delay = self._settings.ok_delay
        since = self.state.good_since
        last_at = self.written.at if self.written else -math.inf
        if at - last_at > LONG_GAP * self._period:
            since = None
        was_ok = since is not None and last_at - since >= delay
        # A ramp that starts from a doubtful or an old value is itself doubtful, until it is near the estimate.
        if not is_good or not (was_ok or has_caught_up):
            since = None
        elif since is None:
            since = at
        if since != self.state.good_since:
            self.state = replace(self.state, good_since=since)
        return since is not None and at - since >= delay


def _undisturbed_values(last: _Basis | None, now: Evaluations) -> dict[int, float]:
    """The estimate had only the plant moved since the sample before, for the rows where something else changed too.

    That is a new fit, a declared event, a result of the analyser, a change of grade, or a cell of the window that has
    gone missing or come back.
    """
    if last and last.window.inputs != now.windows.inputs:
        # The old model's inputs are no longer read, so they are taken to have stood still.
        before = estimate(last.fitted, last.window, now.times[:1], correction=last.correction)
        return _undisturbed_values(None, now) | ({0: before[0].value} if before else {})
    # Each row is compared with the sample before it. The very first sample is compared with itself.
    first = last or _Basis.of_row(now, 0)
    new = now.windows.cells
    old = np.concatenate([first.window.cells, new[:-1]])
    old_result_and_grade = np.concatenate([first.result_and_grade[None], now.result_and_grade[:-1]])
    changed = np.isnan(old) != np.isnan(new)
    if any_of(is_new := old_result_and_grade != now.result_and_grade):
        changed[is_new.any(axis=1)] = True
    if first.window_revision != now.window_revision:
        changed[0] = True
    if first.fitted is now.fitted and not any_of(changed):
        return {}
    old_corrections = np.append(first.correction, now.corrections[:-1])
    rows = np.flatnonzero(changed.any(axis=(1, 2)))
    groups = [(now.fitted, rows)]
    if first.fitted is not now.fitted:
        groups = [(first.fitted, np.zeros(1, dtype=np.intp)), (now.fitted, rows[rows > 0])]
    values: dict[int, float] = {}
    for fitted, group in groups:
        if len(group):
            windows = replace(now.windows, cells=np.where(changed[group], old[group], new[group]))
            estimates = estimate(fitted, windows, now.times[group], correction=old_corrections[group])
            if estimates is not None:
                values |= zip(group.tolist(), estimates.value.tolist(), strict=True)
    return values

"""How much of a backtest's time the value would have been offered for control, and why it was not."""

from collections import defaultdict
from collections.abc import Mapping

from softsensor.config.history import Periods
from softsensor.core.effects import Publish
from softsensor.core.output.causes import CAUSES
from softsensor.core.output.status import Assessment
from softsensor.core.records import Status
from softsensor.core.times import LONG_GAP

WAITING = "waiting"
_MEANINGS = {WAITING: "The status is good again, and the control value waits out its delay or its ramp."}


class ControlTime:
    """It counts from the first value, and leaves out the time out of service, excluded periods and gaps."""

    def __init__(self, sample_period: float, periods: Periods) -> None:
        self._periods = periods
        self._longest = LONG_GAP * sample_period
        self._last: tuple[float, str | None] | None = None  # the last sample's time, and what shed it
        self._seconds: dict[str | None, float] = defaultdict(float)

    def add(self, published: Publish) -> None:
        for prediction, assessment in zip(published.predictions, published.assessments, strict=True):
            if self._last and prediction.at - self._last[0] <= self._longest:
                self._seconds[self._last[1]] += prediction.at - self._last[0]
            if prediction.status in (Status.COLLECTING, Status.OUT_OF_SERVICE) or not self._periods.holds(
                prediction.at
            ):
                self._last = None
            else:
                self._last = prediction.at, None if prediction.ok_for_control else _main_cause(assessment)

    @property
    def share(self) -> float:
        return self._seconds[None] / (sum(self._seconds.values()) or 1)

    @property
    def shed_by(self) -> Mapping[str, float]:
        """The share of the time for each cause, the largest first."""
        total = sum(self._seconds.values())
        by_size = sorted(self._seconds.items(), key=lambda item: -item[1])
        return {cause: seconds / total for cause, seconds in by_size if cause}


def meaning(cause: str) -> str:
    return _MEANINGS.get(cause) or CAUSES[cause].meaning


def _main_cause(assessment: Assessment) -> str:
    return WAITING if assessment.status is Status.GOOD else next(iter(assessment.causes))

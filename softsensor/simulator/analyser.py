"""An online analyser on the product line. It is frequent and precise, but biased, and it can go wrong."""

import math
from dataclasses import dataclass
from typing import Literal

from softsensor.simulator.lab import Lab, LabSettings
from softsensor.simulator.process.streams import Stream

FaultKind = Literal["fail", "freeze", "spike", "recalibration"]


@dataclass(frozen=True)
class AnalyserFault:
    """Only `fail` shows in the validity tag.

    fail           For `duration`, it reads 0 and is not valid.
    freeze         For `duration`, it repeats its last result.
    spike          One result is out by `size`.
    recalibration  From `start` on, every result is moved by `size`.
    """

    kind: FaultKind
    start: float
    duration: float = 0.0  # seconds
    size: float = 0.0  # g/L


@dataclass(frozen=True)
class AnalyserSettings:
    every: float = 900.0
    delay: float = 900.0  # from taking a sample to showing its result
    noise: float = 0.7  # standard deviation, g/L
    bias: tuple[float, float] = (5.0, 8.0)  # it drifts from the first to the second, and back again
    drift_time: float = 30 * 86400.0  # for each way
    faults: tuple[AnalyserFault, ...] = ()


class Analyser:
    def __init__(self, seed: int, settings: AnalyserSettings, drift_start: float) -> None:
        self.faults = list(settings.faults)  # more may be added while the plant runs
        self.value = math.nan  # the result on show, which stands until the next
        self._settings = settings
        self._drift_start = drift_start
        cycle = LabSettings(settings.every, (settings.delay, settings.delay), settings.noise)
        self._cycle = Lab(seed, cycle, Stream.ANALYSER)
        self._valid_until = -math.inf

    def sample(self, at: float, concentration: float | None) -> None:
        """Takes a sample if one is due. None means that no product flows."""
        self._cycle.sample(at, None if concentration is None else concentration + self.bias(at))

    def show_until(self, at: float) -> None:
        for result in self._cycle.report_until(at):
            self._show(result.drawn_at + self._settings.delay, result.value)

    def is_valid(self, at: float) -> bool:
        """False while it has failed, and when a stop has left it with no new result."""
        return at < self._valid_until

    def bias(self, at: float) -> float:
        first, second = self._settings.bias
        legs = (at - self._drift_start) / self._settings.drift_time
        return second + abs(legs % 2 - 1) * (first - second)

    def remembers_from(self, at: float) -> float:
        """The earliest time that matters to what it shows at `at`. A freeze shows a result from before it began."""
        freezes = [fault for fault in self.faults if fault.kind == "freeze" and self._acts(fault, at)]
        return min((fault.start for fault in freezes), default=at)

    def _show(self, at: float, measured: float) -> None:
        faults = [fault for fault in self.faults if self._acts(fault, at)]
        kinds = {fault.kind for fault in faults}
        if "fail" in kinds:
            self.value = 0.0
            self._valid_until = at
            return
        if "freeze" not in kinds:
            self.value = round(measured + sum(fault.size for fault in faults), 1)
        self._valid_until = at + self._settings.every

    def _acts(self, fault: AnalyserFault, at: float) -> bool:
        if fault.kind == "recalibration":
            return at >= fault.start
        # However short a fault is, it lasts long enough to reach one result.
        return fault.start <= at < fault.start + max(fault.duration, self._settings.every)

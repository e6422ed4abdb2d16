"""The simulated lab: samples on a rota, with late and noisy results."""

import heapq
from dataclasses import dataclass

import numpy as np

from softsensor.core.records import LabResult
from softsensor.simulator.process.streams import Stream


@dataclass(frozen=True)
class LabSettings:
    every: float = 4 * 3600.0
    delay: tuple[float, float] = (3600.0, 7200.0)  # shortest and longest time from draw to report
    noise: float = 1.5  # standard deviation of sampling and titration together, g/L


class Lab:
    def __init__(self, seed: int, settings: LabSettings, stream: Stream = Stream.LAB) -> None:
        self._seed = seed
        self._settings = settings
        self._stream = stream
        self._round: int | None = None
        self._waiting: list[tuple[float, float, float]] = []  # a heap of report time, draw time and value

    def sample(self, at: float, concentration: float | None) -> None:
        """Draws a sample if one is due. None means that there is no product to draw."""
        number = int(at // self._settings.every)
        is_due = self._round is not None and number != self._round
        self._round = number
        if not is_due or concentration is None:
            return
        rng = np.random.default_rng([self._seed, self._stream, number])
        value = round(concentration + rng.normal(0, self._settings.noise), 1)
        heapq.heappush(self._waiting, (at + round(rng.uniform(*self._settings.delay)), at, value))

    def report_until(self, at: float) -> list[LabResult]:
        """Removes and returns the results that are ready by a time."""
        ready = []
        while self._waiting and self._waiting[0][0] <= at:
            reported_at, drawn_at, value = heapq.heappop(self._waiting)
            ready.append(LabResult(drawn_at, value, reported_at))
        return ready

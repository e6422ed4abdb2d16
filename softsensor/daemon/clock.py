"""The one clock behind stamps, staleness, retention and schedules."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.errors import UserError

# After the system clock steps back, ours creeps forward at this rate until it is caught up.
_CREEP = 0.1
LONGEST_SLEEP = 0.5  # so that a stop or a reload is soon noticed
_SIMULATOR_CLOCK = "nsu=urn:softsensor:simulator;s=Clock"


class Clock(Protocol):
    def now(self) -> float:
        """UTC. It never goes back by itself."""

    def pace(self) -> float:
        """The time that samples are paced by. It never steps."""

    async def wait(self, until: float) -> None:
        """Returns at that pace time, or after half a real second if that is sooner."""

    @property
    def ahead(self) -> float:
        """How far `now` is ahead of the system clock."""


class WallClock:
    def __init__(self, not_before: float = 0.0, system_time: Callable[[], float] = time.time) -> None:
        self._system_time = system_time
        self._origin = system_time() - time.monotonic()
        self._last_stamp = not_before
        self._last_pace = self.pace()

    def pace(self) -> float:
        return self._origin + time.monotonic()

    def now(self) -> float:
        pace = self.pace()
        crept_to = self._last_stamp + _CREEP * (pace - self._last_pace)
        self._last_stamp = max(self._system_time(), crept_to)
        self._last_pace = pace
        return self._last_stamp

    async def wait(self, until: float) -> None:
        await asyncio.sleep(min(until - self.pace(), LONGEST_SLEEP))

    def go_back(self) -> None:
        """Follows the system clock again. The caller first sets aside the samples that are later."""
        self._last_stamp = self._system_time()

    @property
    def ahead(self) -> float:
        return self.now() - self._system_time()


class SimulatorClock:
    """Follows `softsensor simulate`. While that is away it runs in real time, so that values turn bad."""

    ahead = 0.0

    def __init__(self, not_before: float, connection: Callable[[], PlantConnection]) -> None:
        self._now = not_before
        self._connection = connection

    def now(self) -> float:
        return self._now

    def pace(self) -> float:
        return self._now

    async def wait(self, until: float) -> None:
        try:
            reached = await self._connection().call(_SIMULATOR_CLOCK, f"{_SIMULATOR_CLOCK}.WaitUntil", until)
            self._now = max(self._now, reached)
        except UserError:
            await asyncio.sleep(LONGEST_SLEEP)
            if self._now:
                self._now += LONGEST_SLEEP

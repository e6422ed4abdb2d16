"""Lets history requests through only where they do not hold up live reads.

History has a session of its own, which is enough for most servers. Some do one thing at a time for all their clients.
With those, a slow request must fit between two live reads, and if it does not, the download is given up.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator

from softsensor.adapters.opcua.errors import PlantError

HARMLESS_DELAY = 0.5  # of a live read
CLOSED_FOR = 3600.0  # after history has held up a live read
_TIME_FOR_WRITES = 0.2  # which follow a live read
_LONGEST_WAIT = 60.0  # for a live read, as the server's sensors may have been removed


class HistoryGate:
    def __init__(self) -> None:
        self.request_is_open = False
        self._last_request: tuple[float, float] | None = None  # when it began and ended
        self._closed_until = -math.inf
        self._has_live_reads = False
        self._read_ended = asyncio.Event()

    @contextlib.asynccontextmanager
    async def live_read(self) -> AsyncIterator[None]:
        self._has_live_reads = True
        began = time.monotonic()
        try:
            yield
        finally:
            if self._overlap_with_request(began) > HARMLESS_DELAY:
                self._closed_until = time.monotonic() + CLOSED_FOR
            self._read_ended.set()

    @contextlib.asynccontextmanager
    async def request(self) -> AsyncIterator[None]:
        """Waits for the turn of one history request, or raises `PlantError`."""
        self._refuse_if_closed()
        if self._has_live_reads and self._may_be_slow():
            await self._wait_for_pause()
            self._refuse_if_closed()
        began = time.monotonic()
        self._last_request = (began, math.inf)
        self.request_is_open = True
        try:
            yield
        finally:
            self.request_is_open = False
            self._last_request = (began, time.monotonic())

    def _refuse_if_closed(self) -> None:
        if time.monotonic() < self._closed_until:
            raise PlantError(
                "the server holds up live reads while it reads history",
                "fill the gap with `softsensor import` when no loop depends on the sensor",
            )

    def _may_be_slow(self) -> bool:
        return self._last_request is None or self._last_request[1] - self._last_request[0] > HARMLESS_DELAY

    async def _wait_for_pause(self) -> None:
        """Returns when the time until the next live read is at its longest."""
        self._read_ended.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT):
                await self._read_ended.wait()
        await asyncio.sleep(_TIME_FOR_WRITES)

    def _overlap_with_request(self, read_began: float) -> float:
        """For how long the read that has just ended ran beside the last history request."""
        if self._last_request is None:
            return 0.0
        began, ended = self._last_request
        return min(ended, time.monotonic()) - max(began, read_began)

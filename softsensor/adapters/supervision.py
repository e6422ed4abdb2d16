"""Tasks that must run for as long as the daemon does."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any

log = logging.getLogger(__name__)

RESTART_AFTER = 1.0
# Longer than the usual time between health probes, so that a task that keeps ending is seen by each of them.
HEALTHY_AFTER = 30.0


class SupervisedTask:
    """Runs `work` until it is stopped. If it ends in any other way, that is logged, shown, and it starts again."""

    def __init__(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self.name = name
        self._work = work
        self._supervisor: asyncio.Task[None] | None = None
        self._ended_at = -math.inf

    @property
    def problem(self) -> str:
        if self._supervisor and self._supervisor.done():
            return f"the task {self.name!r} has ended; restart the daemon"
        if time.monotonic() - self._ended_at < HEALTHY_AFTER:
            return f"the task {self.name!r} ended, and is started again; see the daemon's log"
        return ""

    def start(self) -> None:
        if self._supervisor is None:
            self._supervisor = asyncio.create_task(self._supervise(), name=f"supervisor of {self.name}")

    async def stop(self) -> None:
        supervisor = self._supervisor
        self._supervisor = None
        if supervisor:
            await cancel(supervisor)

    async def _supervise(self) -> None:
        while True:
            # In a task of its own, a cancellation that escapes from a library cannot be taken for a stop.
            task = asyncio.create_task(self._work(), name=self.name)
            try:
                await asyncio.wait([task])
            finally:
                await cancel(task)
            self._ended_at = time.monotonic()
            try:
                task.result()
            except (Exception, asyncio.CancelledError):
                log.exception("the task %r failed, and is started again", self.name)
            else:
                log.error("the task %r ended, and is started again", self.name)
            await asyncio.sleep(RESTART_AFTER)


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    """Waits until the tasks have ended, whatever they raise."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)

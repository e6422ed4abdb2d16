"""Takes a sensor out of service, and returns it."""

import asyncio
from collections.abc import Callable

from softsensor.core.records import AuditEntry
from softsensor.daemon.problems import Problems

_NOT_STORED = "the sensor is out of service, but that is not stored yet, so a restart would return it to service"


class ServiceSwitch:
    """Shedding always works: it takes effect first, and is stored when the store allows. A return is stored first."""

    def __init__(
        self, apply: Callable[[bool], object], save: Callable[[bool, AuditEntry], None], problems: Problems
    ) -> None:
        self._apply = apply
        self._save = save
        self._problems = problems
        self._unsaved: AuditEntry | None = None  # who took it out, until that is stored
        self._lock = asyncio.Lock()

    async def take_out(self, by: AuditEntry) -> None:
        self._apply(False)
        self._unsaved = by
        await self.save_if_needed()

    async def put_back(self, by: AuditEntry) -> None:
        await self.save_if_needed()
        async with self._lock:
            waiting = self._unsaved
            await asyncio.to_thread(self._save, True, by)
            # Someone may have taken it out again while this was being stored.
            if self._unsaved is waiting:
                self._unsaved = None
                self._problems.note("service", "")
                self._apply(True)

    async def save_if_needed(self) -> None:
        async with self._lock:
            if by := self._unsaved:
                with self._problems.guard("service", _NOT_STORED):
                    await asyncio.to_thread(self._save, False, by)
                    if self._unsaved is by:
                        self._unsaved = None

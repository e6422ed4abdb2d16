"""Chooses between the servers of a redundant pair. A single server is the simplest case of it.

Each address has a session all the time, so a change of server needs no login. The one with the highest ServiceLevel
serves, and at equal levels the one in use stays.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any, Self

from softsensor.adapters.opcua.connection.server import ServerConnection
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.history.download import HistorySource
from softsensor.adapters.opcua.session import HEALTHY_LEVEL, Session
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.adapters.opcua.values import NO_CONNECTION, TagValue
from softsensor.adapters.supervision import SupervisedTask

log = logging.getLogger(__name__)

# A server at one of these ServiceLevels may still give its last values as good.
UNFIT_LEVELS = {0: "in maintenance", 1: "without data"}
_LOOK_EVERY = 0.02


class PlantConnection:
    def __init__(self, settings: OpcUaSettings, pki_dir: Path) -> None:
        self.settings = settings
        self.members = [ServerConnection(one, pki_dir, settings.is_redundant) for one in settings.per_address()]
        self.active = self.members[0]  # the one that last served

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def tasks(self) -> list[SupervisedTask]:
        return [task for member in self.members for task in member.tasks]

    @property
    def connected(self) -> bool:
        return bool(self._ranked())

    @property
    def problem(self) -> str:
        """Cause and remedy for each address that cannot serve, be it only the standby."""
        return ". ".join(str(fault) for member in self.members if (fault := self._fault(member)))

    @property
    def reconnects(self) -> int:
        return sum(member.reconnects for member in self.members)

    @property
    def clock_skew(self) -> float | None:
        return self.active.clock_skew

    @property
    def certificate_expiry(self) -> dict[str, float]:
        """Of "client", "server" and "user". For a pair, the earlier date."""
        dates = [item for member in self.members for item in member.certificate_expiry.items()]
        return dict(sorted(dates, key=lambda item: item[1], reverse=True))

    @property
    def longest_read(self) -> float:
        """A bound on the seconds that `read` takes. Each server may time out, and then be read in parts."""
        return 2 * max(self.settings.timeout, self.settings.connect_timeout) * len(self.members)

    def start(self) -> None:
        for task in self.tasks:
            task.start()

    async def close(self) -> None:
        await asyncio.gather(*(member.close() for member in self.members))

    async def wait_connected(self, timeout: float) -> bool:
        """It also waits for the standby's first attempt, so that the better server is chosen from the start."""
        until = time.monotonic() + timeout
        while time.monotonic() < until and not (self.connected and all(member.has_tried for member in self.members)):
            await asyncio.sleep(_LOOK_EVERY)
        return self.connected

    async def read(self, node_ids: Sequence[str]) -> list[TagValue]:
        """Never raises. If a server fails, or has no number for any node, the other one is asked at once."""
        values = [NO_CONNECTION] * len(node_ids)
        asked: list[ServerConnection] = []
        while untried := [member for member in self._ranked() if member not in asked]:
            member = untried[0]
            asked.append(member)
            try:
                answer = await member.read(node_ids)
            except PlantError:
                continue
            if self._fault(member):  # Its ServiceLevel came with the answer.
                continue
            if any(tag.has_number for tag in answer):
                values = answer
                if self._is_best(member, besides=asked):
                    self._use(member)
                    break
            elif not any(tag.has_number for tag in values):
                values = answer
        return values

    @contextlib.asynccontextmanager
    async def session(self, timeout: float | None) -> AsyncIterator[Session]:
        """Lends the session of the server in use, or raises `PlantError`."""
        async with self._serving().lend(timeout) as session:
            yield session

    async def call(self, node_id: str, method_id: str, *arguments: object) -> Any:
        async with self.session(self.settings.connect_timeout) as session:
            return await session.call(node_id, method_id, *arguments)

    def history_source(self) -> contextlib.AbstractAsyncContextManager[HistorySource]:
        """Downloads history in a way that gives way to live reads."""
        return self._serving().history_source()

    def _fault(self, member: ServerConnection) -> PlantError | None:
        if member.session is None:
            return member.error
        return level_fault(member.session, self.settings)

    def _ranked(self) -> list[ServerConnection]:
        """Those that can serve, best first."""
        fit = [member for member in self.members if not self._fault(member)]
        return sorted(fit, key=lambda member: (-_level(member), member is not self.active))

    def _is_best(self, member: ServerConnection, besides: list[ServerConnection]) -> bool:
        return all(_level(other) <= _level(member) for other in self._ranked() if other not in besides)

    def _serving(self) -> ServerConnection:
        """Writes go where reads last came from, unless that server has since fallen behind the other."""
        ranked = self._ranked()
        if not ranked:
            fault = self._fault(self.active) or self.active.error
            raise PlantError(fault.cause, fault.remedy)
        if self.active not in ranked or _level(self.active) < min(_level(ranked[0]), HEALTHY_LEVEL):
            self._use(ranked[0])
        return self.active

    def _use(self, member: ServerConnection) -> None:
        if member is not self.active:
            log.warning("now using the OPC UA server at %s", member.settings.address)
            self.active = member


def _level(member: ServerConnection) -> int:
    return member.session.service_level if member.session else 0


def level_fault(session: Session, settings: OpcUaSettings) -> PlantError | None:
    """The level counts only in a pair: many single servers never set it, and leave it at 0."""
    if not settings.is_redundant or session.service_level not in UNFIT_LEVELS:
        return None
    state = f"{UNFIT_LEVELS[session.service_level]} (ServiceLevel {session.service_level})"
    return PlantError(f"the OPC UA server at {session.settings.address} is {state}", "see its own diagnostics")


@contextlib.asynccontextmanager
async def open_best_session(settings: OpcUaSettings, pki_dir: Path) -> AsyncIterator[Session]:
    """One session, for a command. Each address is tried once, as a refused login counts against the account."""
    async with contextlib.AsyncExitStack() as stack:
        sessions, faults = [], []
        for one in settings.per_address():
            try:
                session = await stack.enter_async_context(Session.open(one, pki_dir))
            except PlantError as error:
                faults.append(error)
                continue
            if fault := level_fault(session, settings):
                faults.append(fault)
            else:
                sessions.append(session)
        if not sessions:
            raise PlantError(", and ".join(fault.cause for fault in faults), faults[0].remedy)
        yield max(sessions, key=lambda session: session.service_level)

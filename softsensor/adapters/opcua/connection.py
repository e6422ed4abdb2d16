"""A connection to the plant that mends itself."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any, Self

from softsensor.adapters.opcua.errors import PlantError, explain
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.adapters.opcua.values import NO_CONNECTION, TagValue, tag_value

log = logging.getLogger(__name__)

KEEP_ALIVE = 1.0
PAUSES = (0.2, 2.0)  # between attempts: the first, and the longest
PAUSES_AFTER_REFUSED_LOGIN = (5.0, 300.0)  # quick retries would lock the account
STEADY_AFTER = 10.0


class PlantConnection:
    """Holds one session, and opens a fresh one in the background whenever that is lost."""

    def __init__(self, settings: OpcUaSettings, pki_dir: Path) -> None:
        self.settings = settings
        self.problem = "not yet connected to the OPC UA server"  # cause and remedy; empty while connected
        self.reconnects = 0
        self.clock_skew: float | None = None  # the server's clock less ours, in seconds
        self.certificate_expiry: dict[str, float] = {}  # of "client", "server" and "user", as last used
        self._pki_dir = pki_dir
        self._session: Session | None = None
        self._task: asyncio.Task[None] | None = None
        self._up = asyncio.Event()
        self._logged: set[str] = set()  # since the last steady session: a server that comes and goes is one fault

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def connected(self) -> bool:
        return self._session is not None

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._stay_connected(), name="opcua")

    async def close(self) -> None:
        task, self._task = self._task, None
        self._session, self.problem = None, "the connection to the OPC UA server is closed"
        self._up.clear()
        if task:
            task.cancel()
            await asyncio.wait([task])

    async def wait_connected(self, timeout: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._up.wait()
        return self.connected

    async def read(self, node_ids: Sequence[str]) -> list[TagValue]:
        """Never raises, and takes no longer than the timeout."""
        try:
            async with self.session(self.settings.timeout, vital=True) as session:
                answers = await session.read(node_ids)
        except PlantError:
            return [NO_CONNECTION] * len(node_ids)
        return [tag_value(data) for data in answers]

    async def call(self, node_id: str, method_id: str, *arguments: object) -> Any:
        async with self.session(self.settings.connect_timeout) as session:
            return await session.call(node_id, method_id, *arguments)

    @contextlib.asynccontextmanager
    async def session(self, timeout: float | None, *, vital: bool = False) -> AsyncIterator[Session]:
        """Lends the session, or raises `PlantError`. If vital work fails, the session is replaced."""
        if (session := self._session) is None:
            cause, _, remedy = self.problem.partition("; ")
            raise PlantError(cause, remedy or "try again when it is connected")
        try:
            async with session.within(timeout):
                yield session
        except PlantError as error:
            if vital and session is self._session:
                self._report(error)
            raise

    async def _stay_connected(self) -> None:
        pause = 0.0
        clock = asyncio.get_running_loop().time
        while True:
            shortest, longest = PAUSES
            try:
                async with Session.open(self.settings, self._pki_dir) as session:
                    self._adopt(session)
                    steady_at = clock() + STEADY_AFTER
                    while await self._still_holds(session):
                        if self._logged and clock() > steady_at:
                            log.info("the connection to the OPC UA server is steady again")
                            self._logged.clear()
                            pause = 0.0
            except Exception as error:
                fault = explain(error, self.settings.url)
                self._report(fault)
                if fault.login_refused:
                    shortest, longest = PAUSES_AFTER_REFUSED_LOGIN
            pause = min(max(2 * pause, shortest), longest)
            await asyncio.sleep(pause)

    async def _still_holds(self, session: Session) -> bool:
        await asyncio.sleep(min(KEEP_ALIVE, session.client.secure_channel_timeout / 1000 / 10))
        with contextlib.suppress(PlantError):
            async with self.session(self.settings.timeout, vital=True):
                await session.keep_alive()
                self.clock_skew = session.clock_skew
        return session is self._session

    def _adopt(self, session: Session) -> None:
        self.reconnects += self.clock_skew is not None
        self._session, self.problem, self.clock_skew = session, "", session.clock_skew
        self.certificate_expiry = {
            owner: certificate.not_valid_after_utc.timestamp() for owner, certificate in session.certificates().items()
        }
        self._up.set()
        if not self._logged:
            log.info("connected to the OPC UA server at %s", self.settings.url)

    def _report(self, error: PlantError) -> None:
        self._session, self.problem = None, str(error)
        self._up.clear()
        if self.problem not in self._logged:
            self._logged.add(self.problem)
            log.warning("%s", self.problem)

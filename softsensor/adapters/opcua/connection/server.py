"""A connection to one address, which mends itself."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path

from softsensor.adapters.opcua.connection.history_gate import HistoryGate
from softsensor.adapters.opcua.connection.slow_nodes import SlowNodes, read_promptly
from softsensor.adapters.opcua.errors import PlantError, explain
from softsensor.adapters.opcua.history.download import HistorySource, download
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.adapters.opcua.values import TOO_SLOW, TagValue, tag_value
from softsensor.adapters.supervision import SupervisedTask, cancel

log = logging.getLogger(__name__)

KEEP_ALIVE = 1.0
PAUSES = (0.2, 2.0)  # between attempts: the first, and the longest
PAUSES_AFTER_REFUSED_LOGIN = (5.0, 300.0)  # Quick retries would lock the account.
PAUSES_BETWEEN_SECOND_LOOKS = (1.0, 60.0)  # Each is a login, and a misspelt node stays unknown for ever.
_SECOND_LOOK_SLOWDOWN = 1.25
STEADY_AFTER = 10.0


class ServerConnection:
    """Holds one live session, and opens a fresh one in the background whenever that is lost."""

    def __init__(self, settings: OpcUaSettings, pki_dir: Path, has_partner: bool) -> None:
        self.settings = settings
        self._has_partner = has_partner
        self.session: Session | None = None
        self.error = PlantError(f"not yet connected to the OPC UA server at {settings.address}", "wait for it")
        self.has_tried = False
        self.reconnects = 0
        self.clock_skew: float | None = None  # the server's clock less ours, in seconds
        self.certificate_expiry: dict[str, float] = {}  # of "client", "server" and "user", as last used
        self.tasks = (
            SupervisedTask(f"connection to {settings.address}", self._stay_connected),
            SupervisedTask(f"second look at {settings.address}", self._take_second_looks),
        )
        self._pki_dir = pki_dir
        self._lost: list[Session] = []  # still to be closed
        self._slow_nodes = SlowNodes()
        self._history_gate = HistoryGate()
        self._logged: set[str] = set()  # since the last steady session: a server that comes and goes is one fault

    async def close(self) -> None:
        self.error = PlantError("the connection to the OPC UA server is closed", "start the daemon")
        await asyncio.gather(*(task.stop() for task in self.tasks))

    async def read(self, node_ids: Sequence[str]) -> list[TagValue]:
        """Raises `PlantError` if there is no session, or if it is lost."""
        async with self._history_gate.live_read(), self.lend(None, vital=True) as session:
            answers = await self._slow_nodes.read(session, node_ids)
        return [tag_value(answers[node_id]) if node_id in answers else TOO_SLOW for node_id in node_ids]

    @contextlib.asynccontextmanager
    async def lend(self, timeout: float | None, *, vital: bool = False) -> AsyncIterator[Session]:
        """Lends the session, or raises `PlantError`. If vital work fails, the session is replaced."""
        if (session := self.session) is None:
            raise PlantError(self.error.cause, self.error.remedy)
        # Our own history request may keep the server busy, and unless a partner can step in, it is worth the wait.
        session.timeout = self.settings.timeout
        if self._history_gate.request_is_open and not self._has_partner:
            session.timeout = max(self.settings.timeout, self.settings.connect_timeout)
        try:
            async with session.within(timeout):
                yield session
        except PlantError as error:
            if vital and session is self.session:
                self._report(error)
            raise

    @contextlib.asynccontextmanager
    async def history_source(self) -> AsyncIterator[HistorySource]:
        """It has a second session, as many servers answer the requests of one session in turn."""
        async with Session.open(self.settings, self._pki_dir) as second:
            keeper = asyncio.create_task(_keep_open(second))
            try:
                yield partial(download, second, gate=self._history_gate.request)
            finally:
                await cancel(keeper)

    async def _stay_connected(self) -> None:
        pause = 0.0
        while True:
            shortest, longest = PAUSES
            try:
                self._adopt(await Session.connect(self.settings, self._pki_dir))
                steady_at = time.monotonic() + STEADY_AFTER
                while await self._keep_alive():
                    if self._logged and time.monotonic() > steady_at:
                        log.info("the connection to the OPC UA server at %s is steady again", self.settings.address)
                        self._logged.clear()
                        pause = 0.0
            except Exception as error:
                self._report(explain(error, self.settings.address))
                if self.error.login_refused:
                    shortest, longest = PAUSES_AFTER_REFUSED_LOGIN
            finally:
                self._drop_session()
                while self._lost:
                    await self._lost.pop().close()
            pause = min(max(2 * pause, shortest), longest)
            await asyncio.sleep(pause)

    async def _keep_alive(self) -> bool:
        """Whether there is still a session."""
        if self.session:
            channel_lifetime = self.session.client.secure_channel_timeout / 1000
            await asyncio.sleep(min(KEEP_ALIVE, channel_lifetime / 10))
        with contextlib.suppress(PlantError):
            async with self.lend(None, vital=True) as session, session.within(session.timeout):
                await session.keep_alive()
                self.clock_skew = session.clock_skew
        return self.session is not None

    async def _take_second_looks(self) -> None:
        """While live reads get no value for some nodes, tries them in a fresh session, ever less often."""
        shortest, longest = PAUSES_BETWEEN_SECOND_LOOKS
        looked_for: set[str] = set()
        looked_at = 0.0
        pause = shortest
        while True:
            await asyncio.sleep(shortest)
            if (live := self.session) is None:
                continue
            wanted = live.unknown_nodes.union(self._slow_nodes.set_aside)
            since = time.monotonic() - looked_at
            if not wanted <= looked_for or since > 2 * longest:
                pause = shortest
            if wanted and since >= pause:
                has_helped = await self._second_look(live)
                pause = shortest if has_helped else min(pause * _SECOND_LOOK_SLOWDOWN, longest)
                looked_for = wanted
                looked_at = time.monotonic()

    async def _second_look(self, live: Session) -> bool:
        """Whether it has brought any node back."""
        unknown = list(live.unknown_nodes)
        live.unknown_nodes.clear()  # Those that are still in use come back with the next read.
        try:
            spare = await Session.connect(self.settings, self._pki_dir)
        except PlantError as error:
            # With no second session, only a live read can tell whether the slow nodes are back.
            self._slow_nodes.set_aside.clear()
            if error.login_refused:
                await asyncio.sleep(max(PAUSES_AFTER_REFUSED_LOGIN))
            return False
        try:
            async with spare.within(None):
                if await _knows_more(spare, live, unknown) and live is self.session:
                    log.info("a new session knows nodes that the old one did not, and takes its place")
                    self._adopt(spare)
                    spare = live
                    await asyncio.sleep(2 * self.settings.timeout)  # Reads and writes may still be under way in it.
                    return True
                return await self._slow_nodes.try_again(spare)
        except PlantError:
            return False
        finally:
            await spare.close()

    def _adopt(self, session: Session) -> None:
        if self.clock_skew is not None:
            self.reconnects += 1
        self.session = session
        self.has_tried = True
        self.clock_skew = session.clock_skew
        self.certificate_expiry = {
            owner: certificate.not_valid_after_utc.timestamp() for owner, certificate in session.certificates().items()
        }
        if not self._logged:
            log.info("connected to the OPC UA server at %s", self.settings.address)

    def _report(self, error: PlantError) -> None:
        self._drop_session()
        self.error = error
        self.has_tried = True
        if str(error) not in self._logged:
            self._logged.add(str(error))
            log.warning("%s", error)

    def _drop_session(self) -> None:
        if self.session:
            self._lost.append(self.session)
        self.session = None


async def _keep_open(session: Session) -> None:
    """For a session that may have to wait for its turn for longer than the server keeps an idle one."""
    while True:
        await asyncio.sleep(session.client.session_timeout / 1000 / 3)
        with contextlib.suppress(PlantError):  # The session's user finds out with its next request.
            async with session.within(None):
                await session.keep_alive()


async def _knows_more(fresh: Session, live: Session, node_ids: list[str]) -> bool:
    """Some servers show a session only the nodes that they had when it began."""
    if not node_ids:
        return False
    answered = await read_promptly(fresh, node_ids)
    found = [node_id for node_id in answered if node_id not in fresh.unknown_nodes]
    if found:
        await read_promptly(live, found)
    return not live.unknown_nodes.isdisjoint(found)

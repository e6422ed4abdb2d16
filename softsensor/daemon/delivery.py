"""Empties the outbox into InfluxDB: at least once, live samples first, and off the event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from softsensor.adapters.influx.client import InfluxClient
from softsensor.adapters.influx.lines import to_lines
from softsensor.adapters.influx.settings import InfluxSettings
from softsensor.adapters.store.outbox import SET_ASIDE, Batch
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.adapters.store.store import Store
from softsensor.errors import UserError

log = logging.getLogger(__name__)

_POLL = 1.0  # finds what other processes have recorded
_GATHER = 0.05  # so that a fast simulation does not make a request for each sample
_FIRST_RETRY = 0.25
_LONGEST_RETRY = 5.0
_CLEAN_BATCHES = 100  # without a refusal, after which the next one is news again


@dataclass(frozen=True)
class DeliveryState:
    problem: str = ""  # why points are being kept; empty when they flow
    delivered: int = 0  # since this delivery began
    waiting: int = 0  # points, after the last round
    refusal: str = ""  # why points were lately set aside


class Delivery:
    def __init__(self, store: Store, settings: InfluxSettings) -> None:
        self._outbox = store.outbox
        self._records = store.records
        self._simulated = store.simulated
        self._settings = settings
        self._outbox.expect_delivery(True)
        self.state = DeliveryState(waiting=self._outbox.waiting().points)
        self._client: InfluxClient | None = None
        self._woken = asyncio.Event()
        self._round: Future[bool] | None = None
        self._more = False
        self._delivered = 0
        self._clean_batches = 0
        self._refusal = ""

    def wake(self) -> None:
        """Call it on the event loop after storing something."""
        self._woken.set()

    async def run(self) -> None:
        """Delivers until it is cancelled."""
        retry = _FIRST_RETRY
        while True:
            self._woken.clear()
            await self._next_round()
            if self.state.problem:
                await asyncio.sleep(retry)
                retry = min(2 * retry, _LONGEST_RETRY)
                continue
            retry = _FIRST_RETRY
            if not self._more:
                await asyncio.sleep(_GATHER)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL):
                        await self._woken.wait()

    async def drain(self, timeout: float) -> bool:
        """True once the outbox is empty; False at the timeout, or if InfluxDB fails. What is left stays on disk."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                if self._round:  # one that is under way may have missed the last samples
                    await asyncio.wrap_future(self._round)
                while await self._next_round():
                    if not self.state.waiting:
                        return True
        return False

    async def _next_round(self) -> bool:
        if self._round is None or self._round.done():
            self._round = _in_thread(self._deliver)
        return await asyncio.wrap_future(self._round)

    def _deliver(self) -> bool:
        """One round. Returns whether it went well. Whatever goes wrong, the data is still in the outbox."""
        problem = ""
        waiting = self.state.waiting
        self._more = False
        try:
            try:
                self._send_a_batch_of_each_kind()
            finally:
                waiting = self._outbox.waiting().points
        except Exception as error:
            is_expected = isinstance(error, UserError | OSError)
            problem = str(error) if is_expected else f"delivery failed: {error!r}"
            if not self.state.problem:
                log.warning("%s. Points wait on disk.", problem, exc_info=not is_expected)
            if self._client:  # a new one reads the secret again, which may have been mended
                self._client.close()
                self._client = None
        if self.state.problem and not problem:
            log.info("InfluxDB takes points again; %d wait", waiting)
        self.state = DeliveryState(problem, self._delivered, waiting, self._refusal)
        return not problem

    def _send_a_batch_of_each_kind(self) -> None:
        """So a live sample waits for one batch of the backlog at most."""
        if self._client is None:
            self._client = InfluxClient(self._settings)
        outbox = self._outbox
        has_sent = False
        for take in (outbox.unstored, outbox.live, outbox.changes, outbox.backlog):
            if batch := take():
                self._send(self._client, batch)
                has_sent = True
                if batch.full:
                    self._more = True
        if self.state.problem and not has_sent:
            # With nothing to send, only a probe can show that the fault has passed.
            self._client.probe()

    def _grade_names(self, sensor: str) -> dict[float, str]:
        return SensorState(self._records, sensor).grade_names()

    def _send(self, client: InfluxClient, batch: Batch) -> None:
        refusals = client.write(to_lines(batch.items, self._simulated, self._grade_names))
        for refusal in refusals:
            self._outbox.set_aside(refusal.lines, refusal.count, refusal.reason)
            if not self._refusal:
                log.warning("InfluxDB refuses points for good (%s); they are kept in %s", refusal.reason, SET_ASIDE)
            self._refusal = refusal.reason
        self._clean_batches = 0 if refusals else self._clean_batches + 1
        if self._clean_batches >= _CLEAN_BATCHES:
            self._refusal = ""
        batch.acknowledge()
        self._delivered += batch.points


def _in_thread(work: Callable[[], bool]) -> Future[bool]:
    """Unlike an executor's thread, this one does not hold up the exit while a frozen server keeps it waiting."""
    future: Future[bool] = Future()
    future.set_running_or_notify_cancel()
    threading.Thread(target=lambda: future.set_result(work()), name="delivery", daemon=True).start()
    return future

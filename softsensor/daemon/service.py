"""Puts the daemon's parts together, keeps them running, and applies a new config."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from softsensor.adapters import systemd
from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.store.store import Store
from softsensor.config import Config, load
from softsensor.core.records import AuditEntry, Prediction, Sample, Status
from softsensor.daemon.clock import Clock, SimulatorClock, WallClock
from softsensor.daemon.housekeeping import Housekeeping
from softsensor.daemon.problems import Problems
from softsensor.daemon.sampling.backfill import fill_gaps
from softsensor.daemon.sampling.polling import Link, Poller
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources.assay_sources import PolledAssays, take_node_results
from softsensor.daemon.training.retunes import Retunes
from softsensor.errors import NotFoundError, UserError

if TYPE_CHECKING:
    from softsensor.daemon.delivery import Delivery

log = logging.getLogger(__name__)

_NEED_RESTART = ("state_dir", "simulated", "http")
_FIRST_CONNECTION = 1.5
_CHORES_EVERY = 1.0
_DRAIN_FOR = 4.0


class Daemon:
    def __init__(self, config: Config, config_file: Path, store: Store) -> None:
        self.config, self.config_file, self.store = config, config_file, store
        self.problems = Problems()
        self.runners: dict[str, SensorRunner] = {}
        self.connection = self._connect(config)
        stored_until = max(store.samples.last_time(name) or 0.0 for name in config.sensors)
        self.clock: Clock = (
            SimulatorClock(stored_until, lambda: self.connection) if config.simulated else WallClock(stored_until)
        )
        self.poller = Poller(store, self.clock, self._after_sample)
        self.retunes = Retunes(self.runners, lambda: self.config.training)
        self.housekeeping = Housekeeping(store, self.clock, self.runners)
        self.delivery: Delivery | None = None
        self._polled: list[PolledAssays] = []
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._intakes: dict[str, asyncio.Task[None]] = {}
        self._reloading = asyncio.Lock()
        self._notified_at = 0.0

    def runner(self, name: str) -> SensorRunner:
        if name not in self.runners:
            raise NotFoundError(f"there is no sensor {name!r}; use one of {', '.join(list(self.runners)[:20])}")
        return self.runners[name]

    async def start(self) -> None:
        self.connection.start()
        await self.connection.wait_connected(_FIRST_CONNECTION)
        await self.clock.wait(self.clock.pace())
        await self._apply(self.config, await self._delivery_for(self.config))
        self._keep_running("retunes", self.retunes.run)
        self._keep_running("housekeeping", self.housekeeping.step)
        self._keep_running("lab results", self._poll_assays)
        self._keep_running("backfill", lambda: fill_gaps(self.runners, self.connection))

    async def run(self, stop: asyncio.Event) -> None:
        """Samples until told to stop. The watchdog is fed from here, so it starves if sampling stalls."""
        try:
            while not stop.is_set():
                await self.poller.step()
                # A simulated plant can wait, and its results then do not depend on how fast the machine is.
                if self.config.simulated and self._intakes:
                    await asyncio.wait(list(self._intakes.values()))
                if time.monotonic() - self._notified_at >= 1:
                    self._notified_at = time.monotonic()
                    systemd.notify("WATCHDOG=1")
        finally:
            await asyncio.gather(*(self._leave(link) for link in self.poller.links.values()))

    async def close(self) -> None:
        await asyncio.gather(*self._intakes.values())
        await self._stop_tasks(*self._tasks)
        with self.problems.guard("state", "the sensors' state could not be saved"):
            await self.housekeeping.save_state(older_than=0)
        await asyncio.gather(self.connection.close(), *([self.delivery.drain(_DRAIN_FOR)] if self.delivery else []))

    async def reload(self, who: str) -> None:
        """Raises UserError, with the old config still in force, if the new one cannot be used."""
        async with self._reloading:
            try:
                config = await asyncio.to_thread(load, self.config_file, live=True)
                if fixed := [key for key in _NEED_RESTART if getattr(config, key) != getattr(self.config, key)]:
                    raise UserError(f"{' and '.join(fixed)} cannot change while it runs; restart the daemon")
                await self._apply(config, await self._delivery_for(config))
            except UserError as error:
                self.problems.note("config", f"the config was not reloaded, and the old one is in force: {error}")
                raise
            self.problems.note("config", "")
            entry = AuditEntry(self.clock.now(), who, "", "reload config", self.config_file.name)
            with self.problems.guard("audit", "the last reload took effect, but is not in the audit log"):
                await asyncio.to_thread(self.store.records.add_audit, entry)
            log.info("reloaded %s", self.config_file)

    @staticmethod
    def _connect(config: Config) -> PlantConnection:
        assert config.opcua is not None
        return PlantConnection(config.opcua, config.pki_dir)

    async def _delivery_for(self, config: Config) -> "Delivery | None":
        if config.influxdb is None:
            return None
        from softsensor.daemon.delivery import Delivery

        return await asyncio.to_thread(Delivery, self.store, config.influxdb)

    async def _apply(self, config: Config, delivery: "Delivery | None") -> None:
        old_links, old_connection = self.poller.links, self.connection
        added = {name: await self._load(name, config) for name in config.sensors if name not in self.runners}
        for name, runner in list(self.runners.items()):
            if name in config.sensors and (config.sensors[name], config.zone) != (runner.settings, runner.zone):
                await runner.reconfigure(config.sensors[name], config.zone)
                if config.opcua == self.config.opcua:  # else its new nodes belong to the new server
                    self.poller.connect(self.runners, self.connection, self.config.zone)
        if config.opcua != self.config.opcua:
            self.connection = self._connect(config)
            self.connection.start()
            await self.connection.wait_connected(_FIRST_CONNECTION)
        self.config, self.store.samples.settings = config, config.store
        runners = self.runners | added
        self.runners.clear()
        self.runners.update({name: runners[name] for name in config.sensors})
        self.poller.connect(self.runners, self.connection, config.zone)
        self._polled = [PolledAssays(runner, config) for runner in self.runners.values()]
        written = {link.outputs for link in self.poller.links.values()}
        await asyncio.gather(*(self._leave(link) for link in old_links.values() if link.outputs not in written))
        if old_connection is not self.connection:
            await old_connection.close()
        await self._stop_tasks("delivery")
        self.delivery = delivery
        await asyncio.to_thread(self.store.outbox.expect_delivery, delivery is not None)
        if delivery:
            self._keep_running("delivery", delivery.run)

    async def _load(self, name: str, config: Config) -> SensorRunner:
        runner = await asyncio.to_thread(
            SensorRunner, name, config.sensors[name], config.zone, self.store, self.clock, self._queue_retune
        )
        await runner.start()
        return runner

    def _queue_retune(self, runner: SensorRunner) -> None:
        # One that is still being loaded asks again at its first sample.
        if self.runners.get(runner.name) is runner:
            self.retunes.queue(runner)

    async def _leave(self, link: Link) -> None:
        """Tells the control system at once, rather than by a heartbeat that stops."""
        if link.write_back:
            await link.write_back.write(Prediction(self.clock.now(), Status.BAD, "the sensor has stopped"))

    def _after_sample(self, link: Link, sample: Sample) -> None:
        name = link.runner.name
        if link.results and name not in self._intakes:
            self._intakes[name] = asyncio.create_task(take_node_results(link))
            self._intakes[name].add_done_callback(lambda _: self._intakes.pop(name))
        if self.delivery:
            self.delivery.wake()

    async def _poll_assays(self) -> None:
        for polled in self._polled:
            await polled.poll()

    def _keep_running(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        async def again_and_again() -> None:
            while True:
                with self.problems.guard(name, f"{name} failed"):
                    await work()
                await asyncio.sleep(_CHORES_EVERY)

        self._tasks[name] = asyncio.create_task(again_and_again(), name=name)

    async def _stop_tasks(self, *names: str) -> None:
        tasks = [self._tasks.pop(name) for name in names if name in self._tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

"""Puts the daemon's parts together, keeps them running, and applies a new config."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any

from softsensor.adapters import systemd
from softsensor.adapters.store.store import Store
from softsensor.adapters.supervision import SupervisedTask
from softsensor.config import Config, load
from softsensor.config.schema import DEFAULT_SERVER
from softsensor.core.records import AuditEntry
from softsensor.core.times import rough_duration
from softsensor.daemon.clock import Clock, SimulatorClock, WallClock
from softsensor.daemon.housekeeping import Housekeeping
from softsensor.daemon.problems import Problems
from softsensor.daemon.sampling.backfill import fill_gaps
from softsensor.daemon.sampling.link import Link
from softsensor.daemon.sampling.polling import Poller
from softsensor.daemon.sampling.servers import Servers
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.sources.nodes import take_node_results
from softsensor.daemon.sources.polling import PolledAssays
from softsensor.daemon.training.retunes import Retunes
from softsensor.errors import NotFoundError, UserError

if TYPE_CHECKING:
    from softsensor.daemon.delivery import Delivery

log = logging.getLogger(__name__)

_NEED_RESTART = ("state_dir", "simulated", "http")
_CHORES_EVERY = 1.0
_WATCHDOG_EVERY = 1.0
_STALLED_AFTER = 30.0
_DRAIN_FOR = 4.0
# A clock that is less far ahead than this soon catches up, and no sample need be set aside.
_LEAP = 3600.0


class Daemon:
    def __init__(self, config: Config, config_file: Path, store: Store) -> None:
        self.config = config
        self.config_file = config_file
        self.store = store
        self.problems = Problems()
        self.runners: dict[str, SensorRunner] = {}
        self.servers = Servers()
        stored_until = max(store.samples.last_time(name) or 0.0 for name in config.sensors)
        self.clock: Clock = WallClock(stored_until)
        if config.simulated:
            self.clock = SimulatorClock(stored_until, lambda: self.servers.by_name[DEFAULT_SERVER])
        self.poller = Poller(store, self.clock, self._after_sample)
        self.retunes = Retunes(self.runners, lambda: self.config.training)
        self.housekeeping = Housekeeping(store, self.clock, self.runners)
        self.delivery: Delivery | None = None
        self._polled: list[PolledAssays] = []
        self._tasks: dict[str, SupervisedTask] = {}
        self._vital_tasks: list[asyncio.Task[None]] = []
        self._intakes: dict[str, asyncio.Task[None]] = {}
        self._reloading = asyncio.Lock()

    @property
    def is_sampling(self) -> bool:
        return time.monotonic() - self.poller.progress_at < _STALLED_AFTER

    @property
    def health_problems(self) -> list[str]:
        """What is wrong with the daemon itself, whatever the plant does."""
        problems = [task.problem for task in [*self._tasks.values(), *self.servers.tasks] if task.problem]
        if not self.is_sampling:
            problems.append("sampling has stalled")
        return problems

    def runner(self, name: str) -> SensorRunner:
        if name not in self.runners:
            raise NotFoundError(f"there is no sensor {name!r}; use one of {', '.join(list(self.runners)[:20])}")
        return self.runners[name]

    def supervise(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """For work that runs until the daemon closes."""
        self._tasks[name] = SupervisedTask(name, work)
        self._tasks[name].start()

    def depend_on(self, task: asyncio.Task[None]) -> None:
        """For a task that cannot be started again. If it ends, the daemon fails, and systemd restarts it."""
        self._vital_tasks.append(task)

    async def start(self) -> None:
        await self.servers.connect(self.config)
        await self.clock.wait(self.clock.pace())
        await self._apply(self.config, await self._delivery_for(self.config))
        self._keep_running("retunes", self.retunes.run)
        self._keep_running("housekeeping", self.housekeeping.step)
        self._keep_running("lab results", self._poll_assays)
        self._keep_running("clock", self._recover_from_a_leap)
        self._keep_running("backfill", lambda: fill_gaps(self.runners, self.servers))

    async def run(self, stop: asyncio.Event) -> None:
        """Samples until told to stop. The watchdog is fed only while sampling makes progress."""
        fed_at = 0.0
        try:
            while not stop.is_set():
                await self.poller.step()
                # A simulated plant can wait, and its results then do not depend on how fast the machine is.
                if self.config.simulated:
                    await self.poller.finish()
                    await asyncio.gather(*self._intakes.values())
                self._check_vital_tasks()
                if self.poller.progress_at - fed_at >= _WATCHDOG_EVERY:
                    fed_at = self.poller.progress_at
                    systemd.notify("WATCHDOG=1")
        finally:
            await asyncio.gather(self.poller.unlink(self.poller.links), self.poller.finish())

    async def close(self) -> None:
        await asyncio.gather(*self._intakes.values())
        await self._stop_tasks(*self._tasks)
        with self.problems.guard("state", "the sensors' state could not be saved"):
            await self.housekeeping.save_state(older_than=0)
        await asyncio.gather(self.servers.close(), *([self.delivery.drain(_DRAIN_FOR)] if self.delivery else []))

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

    def _check_vital_tasks(self) -> None:
        for task in self._vital_tasks:
            if task.done():
                task.result()
                raise RuntimeError(f"the task {task.get_name()!r} has ended")

    async def _delivery_for(self, config: Config) -> "Delivery | None":
        if config.influxdb is None:
            return None
        from softsensor.daemon.delivery import Delivery

        return await asyncio.to_thread(Delivery, self.store, config.influxdb)

    async def _apply(self, config: Config, delivery: "Delivery | None") -> None:
        added = {name: await self._load(name, config) for name in config.sensors if name not in self.runners}
        await self.servers.connect(config)
        await self.poller.unlink(self.runners.keys() - config.sensors.keys())
        for name, runner in list(self.runners.items()):
            if name in config.sensors and (config.sensors[name], config.zone) != (runner.settings, runner.zone):
                await runner.reconfigure(config.sensors[name], config.zone)
                # It is linked at once, so that it does not wait for the other sensors' fits.
                await self.poller.link(runner, self.servers.by_name)
        self.config = config
        self.store.samples.settings = config.store
        runners = self.runners | added
        self.runners.clear()
        self.runners.update({name: runners[name] for name in config.sensors})
        for runner in self.runners.values():
            await self.poller.link(runner, self.servers.by_name)
        self._polled = [PolledAssays(runner, config) for runner in self.runners.values()]
        await self.servers.close_replaced()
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

    def _after_sample(self, link: Link) -> None:
        name = link.runner.name
        if link.results and name not in self._intakes:
            self._intakes[name] = asyncio.create_task(take_node_results(link))
            self._intakes[name].add_done_callback(lambda _: self._intakes.pop(name))
        if self.delivery:
            self.delivery.wake()

    async def _recover_from_a_leap(self) -> None:
        """Goes back to the machine's time after a clock that was far ahead has been put right.

        A clock that has fallen far behind looks the same, so the plant's server must bear the new time out.
        """
        ahead = self.clock.ahead
        skews = [skew for server in self.servers.by_name.values() if (skew := server.clock_skew) is not None]
        if ahead < _LEAP or not any(abs(skew) < ahead / 2 for skew in skews):
            return
        assert isinstance(self.clock, WallClock)
        async with self._reloading:
            await self.poller.unlink(list(self.runners))
            await self.poller.finish()
            try:
                count = await asyncio.to_thread(self.store.samples.set_aside_after, self.clock.now() - ahead)
                self.clock.go_back()
                for runner in self.runners.values():
                    await runner.start_afresh()
            finally:
                for runner in self.runners.values():
                    await self.poller.link(runner, self.servers.by_name)
        detail = f"the clock had been {rough_duration(ahead)} ahead, so {count} samples were set aside"
        log.warning("%s", detail)
        await asyncio.to_thread(
            self.store.records.add_audit, AuditEntry(self.clock.now(), "local", "", "set clock", detail)
        )

    async def _poll_assays(self) -> None:
        for polled in self._polled:
            await polled.poll()

    def _keep_running(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        async def again_and_again() -> None:
            while True:
                with self.problems.guard(name, f"{name} failed"):
                    await work()
                await asyncio.sleep(_CHORES_EVERY)

        self.supervise(name, again_and_again)

    async def _stop_tasks(self, *names: str) -> None:
        await asyncio.gather(*(self._tasks.pop(name).stop() for name in names if name in self._tasks))

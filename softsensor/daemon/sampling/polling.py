"""The sampling loop: read the tags of the sensors that are due, predict, store, and hand over for write-back.

Sensors that read from the same servers are sampled together, one batch at a time. Batches for other servers run
beside them, so a server that hangs holds up only the sensors that read from it.
"""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.store import Store
from softsensor.daemon import threads
from softsensor.daemon.clock import LONGEST_SLEEP, Clock
from softsensor.daemon.sampling.link import Link, Node
from softsensor.daemon.sampling.other_sensors import in_order_of_use, value_of
from softsensor.daemon.sampling.writing import Writer
from softsensor.daemon.sensor.runner import SensorRunner

_CYCLES_TIMED = 5000
# So that the time from a read to its stored prediction does not grow with the number of sensors.
_SENSORS_AT_ONCE = 25
_IDLE_WAIT = 0.1  # while a reload has left no sensor to sample


class _Batch(NamedTuple):
    task: asyncio.Task[None]
    read_by: float  # by the monotonic clock, however slow its servers are


class Poller:
    def __init__(self, store: Store, clock: Clock, after_sample: Callable[[Link], None]) -> None:
        self.links: dict[str, Link] = {}
        self.seconds_to_store: deque[float] = deque(maxlen=_CYCLES_TIMED)  # from the start of each read
        self._store = store
        self._clock = clock
        self._after_sample = after_sample
        self._batches: dict[frozenset[PlantConnection], _Batch] = {}  # under way, by the servers that they read
        self._stepped_at = time.monotonic()

    @property
    def progress_at(self) -> float:
        """By the monotonic clock. It stands still if the loop or a batch is stuck, but not while a server is slow."""
        return min([self._stepped_at, *(batch.read_by for batch in self._batches.values())])

    async def link(self, runner: SensorRunner, servers: Mapping[str, PlantConnection]) -> None:
        """A sensor whose settings and servers are the same keeps its link."""
        old = self.links.get(runner.name)
        if old and old.is_current and old.uses(servers):
            return
        link = Link(runner, servers, await _writer_for(runner, servers, old.writer if old else None))
        if old:
            link.missed_samples = old.missed_samples
        self.links[runner.name] = link

    async def unlink(self, names: Collection[str]) -> None:
        links = [self.links.pop(name) for name in list(names) if name in self.links]
        await asyncio.gather(*(link.writer.stop() for link in links if link.writer))

    async def step(self) -> None:
        """Starts a batch for sensors that are due, then waits a little. It raises what a batch has raised."""
        pace = self._clock.pace()
        if pace:  # A simulator's time is 0 until it has answered.
            self._start_batches(pace)
        next_due = min((link.due or pace for link in self._idle_links()), default=None)
        if self._batches:
            pause = LONGEST_SLEEP if next_due is None else min(next_due - pace, LONGEST_SLEEP)
            tasks = [batch.task for batch in self._batches.values()]
            await asyncio.wait(tasks, timeout=pause, return_when=asyncio.FIRST_COMPLETED)
            self._collect_batches()
        else:
            await self._clock.wait(pace + _IDLE_WAIT if next_due is None else next_due)
        self._stepped_at = time.monotonic()

    async def finish(self) -> None:
        """Waits until the samples that are under way are stored and written."""
        if self._batches:
            await asyncio.wait([batch.task for batch in self._batches.values()])
            self._collect_batches()
        for link in list(self.links.values()):
            if link.writer:
                await link.writer.finish()

    def _idle_links(self) -> list[Link]:
        return [link for link in self.links.values() if link.is_current and link.read_from not in self._batches]

    def _start_batches(self, pace: float) -> None:
        due = defaultdict(list)
        for link in self._idle_links():
            if link.due is None or link.due <= pace:
                due[link.read_from].append(link)
        for servers, links in due.items():
            longest_due = sorted(links, key=lambda link: link.due or 0)[:_SENSORS_AT_ONCE]
            task = asyncio.create_task(self._sample(servers, longest_due))
            longest_read = max((server.longest_read for server in servers), default=0.0)
            self._batches[servers] = _Batch(task, time.monotonic() + longest_read)

    def _collect_batches(self) -> None:
        for servers, batch in list(self._batches.items()):
            if batch.task.done():
                del self._batches[servers]
                batch.task.result()

    def _is_in_use(self, link: Link) -> bool:
        return link.is_current and self.links.get(link.runner.name) is link

    def _values_for(self, link: Link, tags: Mapping[Node, TagValue], at: float) -> list[TagValue]:
        values = []
        for name in link.settings.read_tags:
            if node := link.tag_nodes.get(name):
                values.append(tags[node])
            else:
                other = self.links.get(name)
                values.append(value_of(other.runner if other else None, at))
        return values

    async def _sample(self, servers: frozenset[PlantConnection], links: list[Link]) -> None:
        started = time.monotonic()
        pace = self._clock.pace()
        now = self._clock.now()
        tags = await _read([node for link in links for node in link.nodes])
        # The read is over, so a slow server no longer excuses a stall.
        self._batches[servers] = self._batches[servers]._replace(read_by=time.monotonic())
        # A reload may have come during the read, and the tags then do not fit the sensor's new settings.
        links = in_order_of_use([link for link in links if self._is_in_use(link)])
        samples = []
        for link in links:
            at = now - link.advance(pace)
            samples.append(link.runner.sample(at, self._values_for(link, tags, at)))
            link.read_assay(tags, at)
        await threads.SAMPLES.run(self._store.samples.append, samples)
        self.seconds_to_store.append(time.monotonic() - started)
        for link, sample in zip(links, samples, strict=True):
            self._after_sample(link)
            if link.writer:
                link.writer.submit(sample.prediction, pace)


async def _read(nodes: list[Node]) -> dict[Node, TagValue]:
    """One read from each server, all at once."""
    by_server: dict[PlantConnection, list[Node]] = defaultdict(list)
    for node in dict.fromkeys(nodes):
        by_server[node.connection].append(node)
    answers = await asyncio.gather(*(server.read([node.id for node in own]) for server, own in by_server.items()))
    tags: dict[Node, TagValue] = {}
    for own, values in zip(by_server.values(), answers, strict=True):
        tags.update(zip(own, values, strict=True))
    return tags


async def _writer_for(
    runner: SensorRunner, servers: Mapping[str, PlantConnection], old: Writer | None
) -> Writer | None:
    nodes = runner.settings.write_back
    if old and nodes and old.writes_to(servers[nodes.server], nodes):
        old.carry_on(servers[nodes.server])
        return old
    # Its last writes come first, or the new writer would take them for another program's.
    if old:
        await old.stop()
    return await asyncio.to_thread(Writer, runner, servers[nodes.server], nodes) if nodes else None

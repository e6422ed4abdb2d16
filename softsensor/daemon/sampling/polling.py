"""The loop: one read for a batch of the sensors that are due, then predict, store, write back."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Mapping
from math import floor
from zoneinfo import ZoneInfo

from softsensor.adapters.opcua.assays import AssayNodeReader
from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.opcua.writeback import WriteBack
from softsensor.adapters.store.store import Store
from softsensor.core.records import LabResult, Prediction, Sample
from softsensor.daemon import threads
from softsensor.daemon.clock import Clock
from softsensor.daemon.sensor.runner import SensorRunner

_RESULTS_WAITING = 1000
_CYCLES_TIMED = 5000
# So that the time from a read to its stored prediction does not grow with the number of sensors.
_SENSORS_AT_ONCE = 25
_ROUNDING = 1e-5


class Link:
    """One sensor's nodes."""

    def __init__(self, runner: SensorRunner, connection: PlantConnection, zone: ZoneInfo) -> None:
        self.runner, self.settings, self.connection, self.zone = runner, runner.settings, connection, zone
        self.assays = AssayNodeReader(self.settings.assay_nodes, zone) if self.settings.assay_nodes else None
        self.write_back = WriteBack(connection, self.settings.write_back) if self.settings.write_back else None
        self.input_nodes = [tag.node for tag in self.settings.inputs.values()]
        self.nodes = [*self.input_nodes, *(self.assays.node_ids if self.assays else ())]
        self.due: float | None = None
        self.missed_samples = 0
        self.results: list[LabResult] = []  # read, and not yet stored

    @property
    def is_current(self) -> bool:
        """False from when a reload changes the sensor until it has a new link."""
        return self.settings is self.runner.settings

    @property
    def outputs(self) -> object:
        """Equal for links that write to the same nodes of the same server."""
        return self.connection.settings.url, self.settings.write_back

    def advance(self, pace: float) -> float:
        """Moves to the next multiple of the period, so that lateness brings no burst. Returns how late this one is."""
        period, due = self.settings.sample_period, self.due
        slot = floor((pace + _ROUNDING) / period) * period
        self.due = slot + period
        if due is None:
            return 0.0
        self.missed_samples += max(round((slot - due) / period), 0)
        # Stamps sit on the grid, unless that would misstate when the tags were read.
        return pace - slot if pace - slot < 0.5 else 0.0

    async def write(self, prediction: Prediction) -> None:
        if self.write_back and not await self.write_back.write(prediction):
            self.runner.note_failed_write()

    def read_assay(self, tags: Mapping[str, TagValue], at: float) -> None:
        if self.assays:
            value, drawn_at = (tags[node] for node in self.assays.node_ids)
            with self.runner.problems.guard("assay reader", "the assay nodes could not be read"):
                if result := self.assays.update(value, drawn_at, at):
                    self.results = [*self.results, result][-_RESULTS_WAITING:]


class Poller:
    def __init__(self, store: Store, clock: Clock, after_sample: Callable[[Link, Sample], None]) -> None:
        self.links: dict[str, Link] = {}
        self.progress_at = time.monotonic()
        self.seconds_to_store: deque[float] = deque(maxlen=_CYCLES_TIMED)  # from the start of each read
        self._store, self._clock, self._after_sample = store, clock, after_sample

    def connect(self, runners: Mapping[str, SensorRunner], connection: PlantConnection, zone: ZoneInfo) -> None:
        """A sensor whose settings and server are the same keeps its link."""
        links = {}
        for name, runner in runners.items():
            old = self.links.get(name)
            if old and old.settings is runner.settings and (old.connection, old.zone) == (connection, zone):
                links[name] = old
            else:
                links[name] = Link(runner, connection, zone)
        self.links = links

    async def step(self) -> None:
        """Samples the sensors that are due, or waits a little."""
        pace = self._clock.pace()
        links = [link for link in self.links.values() if link.is_current]
        due = [link for link in links if link.due is None or link.due <= pace]
        # A simulator's time is 0 until it has answered.
        if due and pace:
            await self._sample(sorted(due, key=lambda link: link.due or 0)[:_SENSORS_AT_ONCE], pace)
        else:
            await self._clock.wait(min((link.due or pace for link in links), default=pace + 0.1))
        self.progress_at = time.monotonic()

    def _is_live(self, link: Link) -> bool:
        """A reload may come at any await, and a link that it has dropped must not write good over its farewell."""
        return link.is_current and self.links.get(link.runner.name) is link

    async def _sample(self, links: list[Link], pace: float) -> None:
        started, now = time.monotonic(), self._clock.now()
        nodes = list(dict.fromkeys(node for link in links for node in link.nodes))
        tags = dict(zip(nodes, await links[0].connection.read(nodes), strict=True))
        links = [link for link in links if self._is_live(link)]
        samples = []
        for link in links:
            at = now - link.advance(pace)
            samples.append(link.runner.sample(at, [tags[node] for node in link.input_nodes]))
            link.read_assay(tags, at)
        await threads.SAMPLES.run(self._store.samples.append, samples)
        self.seconds_to_store.append(time.monotonic() - started)
        writes = []
        for link, sample in zip(links, samples, strict=True):
            self._after_sample(link, sample)
            if link.write_back and self._is_live(link):
                writes.append(link.write(sample.prediction))
        await asyncio.gather(*writes)

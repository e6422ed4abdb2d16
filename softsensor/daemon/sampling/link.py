"""What ties one sensor to its servers: the nodes to read, when to read them, and where its value goes."""

from collections.abc import Mapping
from math import floor
from typing import NamedTuple

from softsensor.adapters.opcua.assays import AssayNodeReader
from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.values import TagValue
from softsensor.core.records import LabResult
from softsensor.daemon.sampling.writing import Writer
from softsensor.daemon.sensor.runner import SensorRunner

_RESULTS_WAITING = 1000
_ROUNDING = 1e-5  # A pace time this close below a multiple of the period is that multiple.
_ON_TIME = 0.5  # A sample that is later than this is stamped with the time of its read, not with its due time.


class Node(NamedTuple):
    connection: PlantConnection
    id: str


class _LabNodes(NamedTuple):
    reader: AssayNodeReader
    value: Node
    drawn_at: Node


class Link:
    """It holds for one version of the sensor's settings. A reload that changes them makes a new link."""

    def __init__(self, runner: SensorRunner, servers: Mapping[str, PlantConnection], writer: Writer | None) -> None:
        self.runner = runner
        self.settings = runner.settings
        self.writer = writer
        self.tag_nodes = {
            name: Node(servers[tag.server], tag.node) for name, tag in self.settings.read_tags.items() if tag.node
        }
        self._labs: dict[str, _LabNodes] = {}  # by analysis
        for analysis, sources in self.settings.analyses.items():
            if lab := sources.assay_nodes:
                reader = AssayNodeReader(lab, runner.zone)
                self._labs[analysis] = _LabNodes(reader, *(Node(servers[lab.server], node) for node in reader.node_ids))
        self.nodes = [*self.tag_nodes.values()]
        self.nodes += [node for lab in self._labs.values() for node in (lab.value, lab.drawn_at)]
        self.read_from = frozenset(node.connection for node in self.nodes)
        self.due: float | None = None
        self.missed_samples = 0
        self.results: list[tuple[str, LabResult]] = []  # read and not yet stored, each after its analysis
        self._servers = {name: servers[name] for name in self.settings.server_names}

    @property
    def is_current(self) -> bool:
        """False from when a reload changes the sensor until it has a new link."""
        return self.settings is self.runner.settings

    @property
    def problems(self) -> list[str]:
        """Those of the assay nodes and of the write-back, but for a lost connection."""
        found = [self.writer.problem] if self.writer else []
        for analysis, lab in self._labs.items():
            if lab.value.connection.connected and (problem := lab.reader.problem):
                found.append(f"{analysis}: {problem}" if analysis else problem)
        return [problem for problem in found if problem]

    def uses(self, servers: Mapping[str, PlantConnection]) -> bool:
        return all(servers.get(name) is connection for name, connection in self._servers.items())

    def advance(self, pace: float) -> float:
        """Moves to the next multiple of the period, so that lateness brings no burst.

        Returns how long before `pace` this sample is stamped.
        """
        period = self.settings.sample_period
        was_due = self.due
        slot = floor((pace + _ROUNDING) / period) * period
        self.due = slot + period
        if was_due is None:
            return 0.0
        self.missed_samples += max(round((slot - was_due) / period), 0)
        return pace - slot if pace - slot < _ON_TIME else 0.0

    def read_assay(self, tags: Mapping[Node, TagValue], at: float) -> None:
        for analysis, lab in self._labs.items():
            with self.runner.problems.guard(f"assay reader {analysis}".strip(), "the assay nodes could not be read"):
                if result := lab.reader.update(tags[lab.value], tags[lab.drawn_at], at):
                    self.results = [*self.results, (analysis, result)][-_RESULTS_WAITING:]

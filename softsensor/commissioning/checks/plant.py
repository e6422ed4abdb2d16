"""Checks of the OPC UA servers, and of whether their values are the ones that the history describes."""

import asyncio
import re
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from unicodedata import normalize

import numpy as np

from softsensor.adapters.findings import Finding
from softsensor.adapters.opcua import diagnosis
from softsensor.adapters.opcua.browsing import Tag, browse
from softsensor.adapters.opcua.connection.redundancy import level_fault
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.config import Config
from softsensor.core.settings import GradeSettings, SensorSettings, TagSettings, ValidityTag
from softsensor.core.signals.derived.calculated import calculate
from softsensor.core.signals.detectors.stops import is_not_running
from softsensor.core.signals.levels import Level

Levels = Mapping[str, dict[str, Level]]  # of the imported history, by sensor and input


async def check_plant(config: Config, levels: Levels, written_by_us: Collection[str]) -> list[Finding]:
    """`written_by_us` names the sensors whose write-back nodes are held by the daemon that runs on this config."""
    findings = list(_heartbeat_findings(config))
    for name in config.all_servers:
        findings += await _ServerCheck(config, name, levels, written_by_us).run()
    return findings


def _heartbeat_findings(config: Config) -> Iterator[Finding]:
    for name, sensor in config.sensors.items():
        if sensor.write_back and sensor.write_back.ok_for_control and not sensor.write_back.heartbeat:
            detail = "ok_for_control has no heartbeat, so it would stay true if the daemon were killed or cut off"
            yield Finding(f"{name} write_back", "failed", detail, "add a heartbeat node, and have the DCS watch it")


@dataclass
class _ServerCheck:
    """Both servers of a redundant pair are checked in full, as either may have to serve."""

    config: Config
    name: str
    levels: Levels
    written_by_us: Collection[str]
    has_fit_server: bool = False

    async def run(self) -> list[Finding]:
        server = self.config.all_servers[self.name]
        findings = []
        for one in server.per_address():
            place = [self.name] if self.name else []
            if server.is_redundant:
                place.append(one.address)
            findings += [_at(place, finding) async for finding in self._check_address(server, one)]
        if server.is_redundant and not self.has_fit_server:
            finding = Finding("OPC UA pair", "failed", "neither server can serve", "see what is said of each")
            findings.append(_at([self.name] if self.name else [], finding))
        return findings

    async def _check_address(self, server: OpcUaSettings, one: OpcUaSettings) -> AsyncIterator[Finding]:
        try:
            async with Session.open(one, self.config.pki_dir) as session, session.within(None):
                for finding in diagnosis.session_findings(session):
                    yield finding
                if fault := level_fault(session, server):
                    yield Finding("OPC UA ServiceLevel", "warning", fault.cause, "check again when it can serve")
                    return
                self.has_fit_server = True
                for check in (self._inputs, self._assays, self._outputs):
                    for finding in await check(session):
                        yield finding
        except PlantError as error:
            yield Finding("OPC UA server", "failed", error.cause, error.remedy)

    def _tags(self) -> list[tuple[str, str, TagSettings]]:
        """Each input on this server, after its sensor's name and its own."""
        return [
            (sensor, name, tag)
            for sensor, settings in self.config.sensors.items()
            for name, tag in settings.read_tags.items()
            if tag.node and tag.server == self.name
        ]

    async def _inputs(self, session: Session) -> list[Finding]:
        grades = {tag.node for *_, tag in self._tags() if isinstance(tag, GradeSettings)}
        nodes = list(dict.fromkeys(tag.node for *_, tag in self._tags()))
        of_node = await diagnosis.input_findings(session, nodes, grades)
        live = {
            node: tag
            for node, finding in of_node.items()
            if finding.outcome != "failed"
            for tag in (await browse(session, root=node, limit=1)).tags
        }
        findings = []
        for sensor, name, tag in self._tags():
            subject = f"{sensor} {'input' if name in self.config.sensors[sensor].inputs else 'tag'} {name}"
            level = self.levels.get(sensor, {}).get(name)
            doubts = list(compare(subject, tag, live[tag.node], level)) if tag.node in live else []
            finding = of_node[tag.node]
            if finding.outcome != "ok" or not doubts:
                findings.append(replace(finding, subject=subject, detail=f"{tag.node}: {finding.detail}"))
            findings += doubts
        for sensor, settings in self.config.sensors.items():
            readings = {
                name: float(value) * tag.scale
                for owner, name, tag in self._tags()
                if owner == sensor and tag.node in live and isinstance(value := live[tag.node].value, int | float)
            }
            findings += calculation_findings(sensor, settings, readings)
        return findings

    async def _assays(self, session: Session) -> list[Finding]:
        labs = [lab.assay_nodes for sensor in self.config.sensors.values() for lab in sensor.analyses.values()]
        return [await diagnosis.assay_finding(session, lab) for lab in labs if lab and lab.server == self.name]

    async def _outputs(self, session: Session) -> list[Finding]:
        outputs = {
            name: sensor.write_back
            for name, sensor in self.config.sensors.items()
            if sensor.write_back and sensor.write_back.server == self.name
        }
        findings = await diagnosis.output_findings(session, list(outputs.values()))
        read = {tag.node for *_, tag in self._tags()}
        written = [node for nodes in outputs.values() for node in nodes.by_role.values()]
        detail = "write_back writes to this node, and it is also an input"
        findings += [Finding(node, "warning", detail, "check that it is meant") for node in written if node in read]
        failed = {finding.subject for finding in findings if finding.outcome == "failed"}
        watches = [
            diagnosis.writer_finding(session, nodes, self.config.sensors[name].sample_period)
            for name, nodes in outputs.items()
            if name not in self.written_by_us and nodes.value not in failed
        ]
        return findings + await asyncio.gather(*watches)


def _at(place: list[str], finding: Finding) -> Finding:
    """Says which server a finding is about, where there are several."""
    return replace(finding, subject=f"{finding.subject} ({', '.join(place)})") if place else finding


def calculation_findings(sensor: str, settings: SensorSettings, readings: dict[str, float]) -> Iterator[Finding]:
    """What the expressions give now, where these readings are all that they need."""
    columns = {name: np.array([value]) for name, value in readings.items()}
    results = calculate(settings, columns)
    for name, [value] in results.items():
        subject, expression = f"{sensor} input {name}", settings.inputs[name].expression
        if np.isnan(value):
            remedy = "unless the plant is stopped, check the expression, its tags and valid_range"
            yield Finding(subject, "warning", f"{expression} gives no good value now", remedy)
        else:
            yield Finding(subject, "ok", f"{expression} gives {value:.5g}")
    if is_not_running(settings, tuple(readings), np.array(list(readings.values()))):
        yield Finding(f"{sensor} running", "warning", "the plant counts as stopped", "if it runs, check `running`")


def compare(subject: str, tag: TagSettings, live: Tag, level: Level | None) -> Iterator[Finding]:
    if isinstance(tag, ValidityTag) and isinstance(live.value, float) and bool(live.value) == tag.inverted:
        remedy = f"check the analyser; if it is working, set inverted = {str(not tag.inverted).lower()}"
        yield Finding(subject, "warning", "it says that the analyser is not valid", remedy)
    if isinstance(tag, ValidityTag | GradeSettings):
        return
    # A scale says that the two units are known to differ.
    if tag.unit and live.unit and tag.scale == 1 and _spelling(tag.unit) != _spelling(live.unit):
        detail = f"the server's unit is {live.unit}, and the config's is {tag.unit}"
        yield Finding(subject, "warning", detail, "set scale to convert to the history's unit, or correct unit")
    if not isinstance(live.value, float):
        return
    value = live.value * tag.scale
    if tag.valid_range and not tag.valid_range[0] <= value <= tag.valid_range[1]:
        detail = f"{value:g} is outside the valid range {tag.valid_range[0]:g} to {tag.valid_range[1]:g}"
        yield Finding(subject, "failed", detail, "check the instrument, the node, scale and valid_range")
    if level and not level.holds(value):
        detail = f"it reads {value:.5g}, and the imported history is mostly {level.low:.5g} to {level.high:.5g}"
        remedy = "unless the plant is stopped or upset, check the node, and set scale if the units differ"
        if factor := level.likely_factor(value):
            remedy += f" (scale = {factor * tag.scale:.6g} would fit)"
        yield Finding(subject, "warning", detail, remedy)


def _spelling(unit: str) -> str:
    """The same for m³/h, M3/HR and m^3/h, and for °C and deg C."""
    return re.sub(r"deg(rees?)?|[\s^°.]|(?<=/h)r$", "", normalize("NFKC", unit).casefold())

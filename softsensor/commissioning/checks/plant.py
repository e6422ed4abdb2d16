"""Checks of the OPC UA server, and of whether its values are the ones that the history describes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from unicodedata import normalize

from softsensor.adapters.findings import Finding
from softsensor.adapters.opcua.browsing import Tag, browse
from softsensor.adapters.opcua.diagnosis import diagnose
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.config import Config
from softsensor.core.settings import InputSettings
from softsensor.core.signals.levels import Level


async def check_plant(config: Config, server: OpcUaSettings, levels: Mapping[str, dict[str, Level]]) -> list[Finding]:
    sensors = config.sensors.values()
    inputs = [
        (f"{sensor} input {name}", tag, levels.get(sensor, {}).get(name))
        for sensor, settings in config.sensors.items()
        for name, tag in settings.inputs.items()
        if tag.node
    ]
    nodes = list(dict.fromkeys(tag.node for _, tag, _ in inputs))
    outputs = [sensor.write_back for sensor in sensors if sensor.write_back]
    labs = [sensor.assay_nodes for sensor in sensors if sensor.assay_nodes]
    findings = await diagnose(server, config.pki_dir, nodes, outputs, labs)
    of_node = {finding.subject: finding for finding in reversed(findings) if finding.subject in nodes}
    findings = [finding for finding in findings if finding is not of_node.get(finding.subject)]
    findings += [_written_input(node) for sensor in outputs for node in sensor.model_dump().values() if node in nodes]
    try:
        live = await _read(config, server, [node for node, finding in of_node.items() if finding.outcome != "failed"])
    except PlantError as error:
        return [*findings, Finding("OPC UA server", "failed", error.cause, error.remedy)]
    for subject, tag, level in inputs:
        if finding := of_node.get(tag.node):
            doubts = list(compare(subject, tag, live[tag.node], level)) if tag.node in live else []
            if finding.outcome != "ok" or not doubts:
                findings.append(replace(finding, subject=subject, detail=f"{tag.node}: {finding.detail}"))
            findings += doubts
    return findings


def _written_input(node: str) -> Finding:
    return Finding(node, "warning", "write_back writes to this node, and it is also an input", "check that it is meant")


async def _read(config: Config, server: OpcUaSettings, nodes: list[str]) -> dict[str, Tag]:
    """With no node that works there is no second login, as a refused one counts against the account."""
    if not nodes:
        return {}
    async with Session.open(server, config.pki_dir) as session:
        return {node: tag for node in nodes for tag in (await browse(session, root=node, limit=1)).tags}


def compare(subject: str, tag: InputSettings, live: Tag, level: Level | None) -> Iterator[Finding]:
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

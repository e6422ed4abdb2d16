"""Tries everything that the daemon needs of the server, without changing a value."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from asyncua import ua
from cryptography import x509

from softsensor.adapters.findings import Finding
from softsensor.adapters.opcua.assays import AssayNodeReader
from softsensor.adapters.opcua.errors import PlantError
from softsensor.adapters.opcua.outputs import WHOLE_RANGES, Output, inspect_outputs
from softsensor.adapters.opcua.session import Session
from softsensor.adapters.opcua.settings import AssayNodes, OpcUaSettings, WriteBackNodes
from softsensor.adapters.opcua.values import tag_value
from softsensor.core.signals.readings import Quality
from softsensor.core.times import rough_duration

EXPIRY_WARNING = 30 * 86400.0
SKEW_WARNING = 5.0
OLD_SOURCE_TIME = 1800.0
_FIND_IT = "find its node id with `softsensor browse`"


async def diagnose(
    settings: OpcUaSettings,
    pki_dir: Path,
    read_nodes: Sequence[str],
    write_nodes: Sequence[WriteBackNodes] = (),
    assay_nodes: Sequence[AssayNodes] = (),
) -> list[Finding]:
    findings: list[Finding] = []
    try:
        async with Session.open(settings, pki_dir) as session, session.within(None):
            findings += _session_findings(session)
            answers = await session.read(read_nodes, stamps=ua.TimestampsToReturn.Source)
            findings += map(_tag_finding, read_nodes, answers)
            findings += [await _assay_finding(session, nodes) for nodes in assay_nodes]
            for nodes in write_nodes:
                findings += [_output_finding(*item) for item in (await inspect_outputs(session, nodes)).items()]
    except PlantError as error:
        findings.append(Finding("OPC UA server", "failed", error.cause, error.remedy))
    return findings


def _session_findings(session: Session) -> Iterator[Finding]:
    settings = session.settings
    login = settings.user or ("a certificate's user" if settings.user_certificate else "anonymous")
    yield Finding("OPC UA server", "ok", f"logged in to {settings.url} as {login}")
    if settings.security == "none":
        yield Finding("OPC UA security", "warning", "none: values can be read and forged", "use SignAndEncrypt")
    else:
        policy = session.client.security_policy.URI.rpartition("#")[2]
        yield Finding("OPC UA security", "ok", f"{settings.security} with {policy}")
    for owner, certificate in session.certificates().items():
        yield _expiry_finding(owner, certificate)
    skew = session.clock_skew
    detail = f"the server's is {rough_duration(abs(skew))} {'ahead of' if skew > 0 else 'behind'} ours"
    if abs(skew) > SKEW_WARNING:
        yield Finding("OPC UA clock", "warning", detail, "set both from one time server, or draw times will be off")
    else:
        yield Finding("OPC UA clock", "ok", detail)


def _expiry_finding(owner: str, certificate: x509.Certificate) -> Finding:
    subject, expiry = f"OPC UA {owner} certificate", certificate.not_valid_after_utc
    if expiry.timestamp() - time.time() > EXPIRY_WARNING:
        return Finding(subject, "ok", f"valid until {expiry:%Y-%m-%d}")
    remedy = "run `softsensor cert create --replace`" if owner == "client" else "renew it"
    return Finding(subject, "warning", f"valid only until {expiry:%Y-%m-%d}", remedy)


def _tag_finding(node_id: str, data: ua.DataValue) -> Finding:
    tag = tag_value(data)
    if not tag.has_number:
        is_wrong_node = tag.quality == Quality.MISSING or tag.raw is not None
        return Finding(
            node_id, "failed", tag.problem, _FIND_IT if is_wrong_node else "check the instrument and its link"
        )
    detail = f"{tag.number:g}"
    if tag.problem:
        remedy = "it is not used while it is forced or at a limit; check it in the control system"
        return Finding(node_id, "warning", f"{detail}, but {tag.problem}", remedy)
    if data.SourceTimestamp and abs(data.SourceTimestamp.timestamp() - time.time()) > OLD_SOURCE_TIME:
        detail += f" (source time {data.SourceTimestamp:%Y-%m-%d %H:%M} UTC; readings get our own)"
    if node_id.startswith("ns="):
        remedy = "use the nsu= form that `softsensor browse` shows"
        return Finding(node_id, "warning", f"{detail}, by a namespace index that a download can change", remedy)
    return Finding(node_id, "ok", detail)


async def _assay_finding(session: Session, nodes: AssayNodes) -> Finding:
    reader = AssayNodeReader(nodes)
    value, drawn = map(tag_value, await session.read(reader.node_ids))
    reader.update(value, drawn, time.time())
    if Quality.MISSING in (value.quality, drawn.quality):
        return Finding(nodes.value_node, "failed", reader.problem, _FIND_IT)
    if reader.problem:
        return Finding(nodes.value_node, "warning", reader.problem, "check again when the lab has reported an assay")
    return Finding(nodes.value_node, "ok", f"assay {value.number:g}, drawn {drawn.raw}")


def _output_finding(role: str, output: Output) -> Finding:
    if output.problem:
        return Finding(output.node_id, "failed", output.problem, "choose another node, or change it on the server")
    detail = f"the {role} can be written, as {output.type.name}"
    if role == "value" and output.type in WHOLE_RANGES:
        return Finding(output.node_id, "warning", f"{detail}, so it is rounded", "use a Float or Double node")
    return Finding(output.node_id, "ok", detail)

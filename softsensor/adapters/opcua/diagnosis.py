"""Tries everything that the daemon needs of the server, without changing a value."""

import asyncio
import time
from collections.abc import Collection, Iterator, Sequence

from asyncua import ua
from cryptography import x509

from softsensor.adapters.findings import Finding
from softsensor.adapters.opcua.assays import AssayNodeReader
from softsensor.adapters.opcua.connection.slow_nodes import read_promptly
from softsensor.adapters.opcua.history.download import SKEW_TO_CORRECT
from softsensor.adapters.opcua.session import Session, skew_in_words
from softsensor.adapters.opcua.settings import AssayNodes, WriteBackNodes
from softsensor.adapters.opcua.values import TOO_SLOW, tag_value
from softsensor.adapters.opcua.writeback.claim import changed_roles, looks_in_use
from softsensor.adapters.opcua.writeback.outputs import WHOLE_RANGES, Output, inspect_outputs, read_contents
from softsensor.core.signals.readings import Quality
from softsensor.core.times import rough_duration

EXPIRY_WARNING = 30 * 86400.0
OLD_SOURCE_TIME = 1800.0
LONGEST_WATCH = 15.0  # of write-back nodes, for another writer
_WATCH_MARGIN = 1.0
_LOOK_EVERY = 0.1
_FIND_IT = "find its node id with `softsensor browse`"


def session_findings(session: Session) -> Iterator[Finding]:
    settings = session.settings
    login = settings.user or ("a certificate's user" if settings.user_certificate else "anonymous")
    yield Finding("OPC UA server", "ok", f"logged in to {settings.address} as {login}")
    if settings.security == "none":
        yield Finding("OPC UA security", "warning", "none: values can be read and forged", "use SignAndEncrypt")
    else:
        policy = session.client.security_policy.URI.rpartition("#")[2]
        yield Finding("OPC UA security", "ok", f"{settings.security} with {policy}")
    for owner, certificate in session.certificates().items():
        yield _expiry_finding(owner, certificate)
    detail = f"the server's is {skew_in_words(session.clock_skew)}"
    if abs(session.clock_skew) > SKEW_TO_CORRECT:
        yield Finding("OPC UA clock", "warning", detail, "set both from one time server, or draw times will be off")
    else:
        yield Finding("OPC UA clock", "ok", detail)


async def input_findings(session: Session, node_ids: Sequence[str], grades: Collection[str] = ()) -> dict[str, Finding]:
    """By node id. A node must answer within the timeout, as it must for the daemon. Those in `grades` may hold text."""
    answers = await read_promptly(session, node_ids, ua.TimestampsToReturn.Source)
    remedy = "check the device behind the server, or raise the timeout"
    findings = {node_id: Finding(node_id, "failed", TOO_SLOW.problem, remedy) for node_id in node_ids}
    return findings | {node_id: _tag_finding(node_id, data, node_id in grades) for node_id, data in answers.items()}


async def output_findings(session: Session, sensors: Sequence[WriteBackNodes]) -> list[Finding]:
    findings = []
    named: dict[ua.NodeId, str] = {}
    for nodes in sensors:
        for role, output in (await inspect_outputs(session, nodes)).items():
            node = session.resolve(output.node_id)
            if node and named.setdefault(node, output.node_id) != output.node_id:
                detail = f"it is the same node as {named[node]}, which is an output too"
                findings.append(Finding(output.node_id, "failed", detail, "give each output its own node"))
            else:
                findings.append(_output_finding(role, output))
    return findings


async def writer_finding(session: Session, nodes: WriteBackNodes, period: float) -> Finding:
    """Watches nodes that this machine's daemon does not write to, for a little more than one sample period."""
    first = await read_contents(session, nodes)
    # Any writer would have left a count or a value.
    if not first.get("heartbeat") and not first.get("value") and not first.get("ok_for_control"):
        seconds = min(period, _WATCH_MARGIN)
    else:
        seconds = min(period + _WATCH_MARGIN, LONGEST_WATCH)
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        await asyncio.sleep(_LOOK_EVERY)
        if changed := changed_roles(first, await read_contents(session, nodes)):
            detail = f"another program writes to the {changed[0]} node, and the daemon will not write beside it"
            return Finding(nodes.value, "failed", detail, "stop the other writer, or give each its own nodes")
    detail = f"nothing else wrote to the write-back nodes in {rough_duration(seconds)}"
    if looks_in_use(first):
        remedy = "make sure that no other daemon has them; one that was killed leaves them so"
        return Finding(nodes.value, "warning", f"{detail}, but they are not marked as stopped", remedy)
    return Finding(nodes.value, "ok", detail)


def _expiry_finding(owner: str, certificate: x509.Certificate) -> Finding:
    subject, expiry = f"OPC UA {owner} certificate", certificate.not_valid_after_utc
    if expiry.timestamp() - time.time() > EXPIRY_WARNING:
        return Finding(subject, "ok", f"valid until {expiry:%Y-%m-%d}")
    remedy = "run `softsensor cert create --replace`" if owner == "client" else "renew it"
    return Finding(subject, "warning", f"valid only until {expiry:%Y-%m-%d}", remedy)


def _tag_finding(node_id: str, data: ua.DataValue, is_a_grade: bool) -> Finding:
    tag = tag_value(data).as_grade() if is_a_grade else tag_value(data)
    if not tag.has_number:
        is_wrong_node = tag.quality == Quality.MISSING or tag.raw is not None
        return Finding(
            node_id, "failed", tag.problem, _FIND_IT if is_wrong_node else "check the instrument and its link"
        )
    detail = f"{tag.number:g}" if tag.text is None else repr(tag.text)
    if is_a_grade and tag.text is None and not tag.number.is_integer():
        return Finding(node_id, "failed", f"{detail} is no whole number, so it names no grade", _FIND_IT)
    if tag.problem:
        remedy = "it is not used while it is forced or at a limit; check it in the control system"
        return Finding(node_id, "warning", f"{detail}, but {tag.problem}", remedy)
    if data.SourceTimestamp and abs(data.SourceTimestamp.timestamp() - time.time()) > OLD_SOURCE_TIME:
        detail += f" (source time {data.SourceTimestamp:%Y-%m-%d %H:%M} UTC; readings get our own)"
    if node_id.startswith("ns="):
        remedy = "use the nsu= form that `softsensor browse` shows"
        return Finding(node_id, "warning", f"{detail}, by a namespace index that a download can change", remedy)
    return Finding(node_id, "ok", detail)


async def assay_finding(session: Session, nodes: AssayNodes) -> Finding:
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

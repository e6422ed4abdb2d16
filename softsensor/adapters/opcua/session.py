"""One session with the server. It knows the server's namespaces and limits, and is thrown away on any loss."""

import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from asyncua import ua
from asyncua.client.client import Client
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds
from cryptography import x509

from softsensor.adapters.opcua.errors import PlantError, deadline, explain
from softsensor.adapters.opcua.login import log_in, log_out
from softsensor.adapters.opcua.settings import NODE_ID, OpcUaSettings
from softsensor.adapters.opcua.values import NO_NAMESPACE, is_absent, tag_value
from softsensor.core.times import rough_duration

MAX_NODES_PER_READ = 2000  # keeps one answer inside any server's message size, and its decoding short
_MAX_REMEMBERED = 100_000
_NAMESPACES = ua.ReadValueId(ua.NodeId(ua.Int32(ObjectIds.Server_NamespaceArray)), AttributeIds.Value)
_READ_LIMIT = f"i={ObjectIds.Server_ServerCapabilities_OperationLimits_MaxNodesPerRead}"
_STATE = f"i={ObjectIds.Server_ServerStatus_State}"
_SERVICE_LEVEL = f"i={ObjectIds.Server_ServiceLevel}"
_TIME = f"i={ObjectIds.Server_ServerStatus_CurrentTime}"
_RENEW_AT = 0.7  # of the secure channel's lifetime
HEALTHY_LEVEL = 200  # the lowest ServiceLevel that OPC UA calls healthy
_TOO_LARGE = (
    ua.uaerrors.BadTooManyOperations,
    ua.uaerrors.BadRequestTooLarge,
    ua.uaerrors.BadResponseTooLarge,
    ua.uaerrors.BadEncodingLimitsExceeded,
)


def skew_in_words(skew: float) -> str:
    """Such as "3 min ahead of ours", said of the server's clock."""
    side = "ahead of" if skew > 0 else "behind"
    return f"{rough_duration(abs(skew))} {side} ours"


class Session:
    def __init__(self, client: Client, settings: OpcUaSettings) -> None:
        self.client = client
        self.settings = settings
        self.namespaces: list[str] = []
        self.clock_skew = 0.0  # the server's clock less ours
        self.service_level = HEALTHY_LEVEL  # as of the last live read; this stands if the server states none
        self.unknown_nodes: set[str] = set()  # those that the server did not know when they were last read
        self.timeout = settings.timeout  # for a live read or write
        self._read_limit = MAX_NODES_PER_READ
        self._requests: dict[tuple[str, int], ua.ReadValueId | None] = {}
        self._renewed_at = time.monotonic()

    @classmethod
    async def connect(cls, settings: OpcUaSettings, pki_dir: Path) -> Self:
        """The settings have one address. The caller closes the session."""
        session = cls(await log_in(settings, pki_dir), settings)
        try:
            async with session.within(settings.connect_timeout):
                limit = (await session.read([_READ_LIMIT]))[0].to_python()
                session._read_limit = min(limit or MAX_NODES_PER_READ, session._read_limit)
                await session.keep_alive()
        except BaseException:
            await session.close()
            raise
        return session

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, settings: OpcUaSettings, pki_dir: Path) -> AsyncIterator[Self]:
        session = await cls.connect(settings, pki_dir)
        try:
            yield session
        finally:
            await session.close()

    async def close(self) -> None:
        await log_out(self.client)

    @contextlib.asynccontextmanager
    async def within(self, seconds: float | None) -> AsyncIterator[None]:
        """Bounds some requests, and turns whatever asyncua raises into a `PlantError`."""
        try:
            async with deadline(seconds):
                yield
        except Exception as error:
            raise explain(error, self.settings.address) from error

    async def keep_alive(self) -> None:
        """Checks that the server runs, and measures its clock."""
        await self.renew_channel_if_due()
        asked_at = time.time()
        clock = (await self.read_live([_TIME]))[0].to_python()
        if isinstance(clock, datetime):
            self.clock_skew = clock.timestamp() - (asked_at + time.time()) / 2

    async def renew_channel_if_due(self) -> None:
        if time.monotonic() - self._renewed_at > _RENEW_AT * self.client.secure_channel_timeout / 1000:
            self._renewed_at = time.monotonic()
            await self.client.open_secure_channel(renew=True)
            self.client.uaclient.revolve_security_token()

    async def read_live(
        self, node_ids: Sequence[str], stamps: ua.TimestampsToReturn = ua.TimestampsToReturn.Neither
    ) -> list[ua.DataValue]:
        """The server's health is read along with the values: one that has stopped may give its last ones as good."""
        *answers, state, level = await self.read([*node_ids, _STATE, _SERVICE_LEVEL], stamps=stamps)
        if state.to_python():
            name = ua.ServerState(state.to_python()).name
            raise PlantError(f"the state of the OPC UA server at {self.settings.address} is {name}", "set it running")
        if (stated := tag_value(level)).has_number:
            self.service_level = int(stated.number)
        return answers

    def certificates(self) -> dict[str, x509.Certificate]:
        """Those that the session depends on."""
        policy = self.client.security_policy
        encoded = {
            "client": policy.host_certificate,
            "server": self.settings.verifies_server and policy.peer_certificate,
        }
        used = {owner: x509.load_der_x509_certificate(der) for owner, der in encoded.items() if der}
        return used | ({"user": self.client.user_certificate} if self.client.user_certificate else {})

    def resolve(self, node_id: str) -> ua.NodeId | None:
        """None while the server lacks the node's namespace."""
        match = NODE_ID.fullmatch(node_id)
        if not match:
            return None
        index = int(match["index"] or 0)
        if match["uri"]:
            uri = match["uri"] if match["uri"] in self.namespaces else unquote(match["uri"])
            if uri not in self.namespaces:
                return None
            index = self.namespaces.index(uri)
        return ua.NodeId.from_string(f"ns={index};{match['identifier']}")

    def name(self, node: ua.NodeId) -> str:
        """The inverse of `resolve`, in the form that outlasts a change of namespace index."""
        identifier = ua.NodeId(node.Identifier).to_string()
        if not 0 < node.NamespaceIndex < len(self.namespaces):
            return f"ns={node.NamespaceIndex};{identifier}".removeprefix("ns=0;")
        return f"nsu={self.namespaces[node.NamespaceIndex].replace(';', '%3B')};{identifier}"

    async def read(
        self,
        node_ids: Sequence[str],
        attribute: int = AttributeIds.Value,
        stamps: ua.TimestampsToReturn = ua.TimestampsToReturn.Neither,
    ) -> list[ua.DataValue]:
        """The namespace table is read along with the nodes: after a change, an old index could name another tag."""
        for _ in range(4):
            namespaces = self.namespaces
            requests = [self._request(node_id, attribute) for node_id in node_ids]
            *answers, table = await self._read_split([*filter(None, requests), _NAMESPACES], stamps)
            if (latest := table.to_python() or []) == namespaces:
                found = iter(answers)
                answers = [next(found) if request else ua.DataValue(StatusCode=NO_NAMESPACE) for request in requests]
                self._note_unknown(node_ids, answers)
                return answers
            self.namespaces = latest
            self._requests.clear()
        raise PlantError("the server's namespaces keep changing", "wait until it has started")

    def _note_unknown(self, node_ids: Sequence[str], answers: Sequence[ua.DataValue]) -> None:
        for node_id, data in zip(node_ids, answers, strict=True):
            # Many servers lack some of the standard's own nodes, whose ids have no namespace.
            if is_absent(data.StatusCode) and node_id.startswith("ns"):
                self.unknown_nodes.add(node_id)
            else:
                self.unknown_nodes.discard(node_id)

    def _request(self, node_id: str, attribute: int) -> ua.ReadValueId | None:
        try:
            return self._requests[node_id, attribute]
        except KeyError:
            if len(self._requests) > _MAX_REMEMBERED:
                self._requests.clear()
            node = self.resolve(node_id)
            request = self._requests[node_id, attribute] = ua.ReadValueId(node, attribute) if node else None
            return request

    async def _read_split(self, requests: list[ua.ReadValueId], stamps: ua.TimestampsToReturn) -> list[ua.DataValue]:
        answers: list[ua.DataValue] = []
        while batch := requests[len(answers) : len(answers) + self._read_limit]:
            try:
                page = await self.client.uaclient.read(ua.ReadParameters(0, stamps, batch))
            except _TOO_LARGE:  # not every server states its limit
                if len(batch) == 1:
                    raise
                self._read_limit = len(batch) // 2
                continue
            if len(page) != len(batch):
                raise PlantError("the OPC UA server answered for the wrong number of nodes", "see its log")
            answers += page
        return answers

    async def write(self, node_id: str, value: ua.Variant) -> ua.StatusCode:
        """Sends the value alone: many servers refuse a write that carries a time or a status."""
        if (node := self.resolve(node_id)) is None:
            return NO_NAMESPACE
        request = ua.WriteValue(node, AttributeIds.Value, Value=ua.DataValue(value, StatusCode=None))
        return (await self.client.uaclient.write(ua.WriteParameters([request])))[0]

    async def call(self, node_id: str, method_id: str, *arguments: object) -> Any:
        node = self.resolve(node_id)
        method = self.resolve(method_id)
        if node is None or method is None:
            raise PlantError(f"the server has no namespace for {method_id}", "check the server's address")
        return await self.client.get_node(node).call_method(method, *arguments)

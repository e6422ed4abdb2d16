"""One session with the server. It knows the server's namespaces and limits, and is thrown away on any loss."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from asyncua import ua
from asyncua.client.client import Client
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds
from cryptography import x509

from softsensor.adapters.opcua.errors import PlantError, explain
from softsensor.adapters.opcua.login import log_in, log_out
from softsensor.adapters.opcua.settings import NODE_ID, OpcUaSettings
from softsensor.adapters.opcua.values import NO_NAMESPACE

MAX_NODES_PER_READ = 2000  # keeps one answer inside any server's message size, and its decoding short
_MAX_REMEMBERED = 100_000
_NAMESPACES = ua.ReadValueId(ua.NodeId(ua.Int32(ObjectIds.Server_NamespaceArray)), AttributeIds.Value)
_READ_LIMIT = f"i={ObjectIds.Server_ServerCapabilities_OperationLimits_MaxNodesPerRead}"
_STATE_AND_TIME = (f"i={ObjectIds.Server_ServerStatus_State}", f"i={ObjectIds.Server_ServerStatus_CurrentTime}")
_TOO_LARGE = (
    ua.uaerrors.BadTooManyOperations,
    ua.uaerrors.BadRequestTooLarge,
    ua.uaerrors.BadResponseTooLarge,
    ua.uaerrors.BadEncodingLimitsExceeded,
)


class Session:
    def __init__(self, client: Client, settings: OpcUaSettings) -> None:
        self.client = client
        self.settings = settings
        self.namespaces: list[str] = []
        self.clock_skew = 0.0  # the server's clock less ours
        self._read_limit = MAX_NODES_PER_READ
        self._requests: dict[tuple[str, int], ua.ReadValueId | None] = {}
        self._renewed_at = time.monotonic()

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, settings: OpcUaSettings, pki_dir: Path) -> AsyncIterator["Session"]:
        session = cls(await log_in(settings, pki_dir), settings)
        try:
            async with session.within(settings.connect_timeout):
                limit = (await session.read([_READ_LIMIT]))[0].to_python()
                session._read_limit = min(limit or MAX_NODES_PER_READ, session._read_limit)
                await session.keep_alive()
            yield session
        finally:
            await log_out(session.client)

    @contextlib.asynccontextmanager
    async def within(self, seconds: float | None) -> AsyncIterator[None]:
        """Bounds some requests, and turns whatever asyncua raises into a `PlantError`."""
        try:
            async with asyncio.timeout(seconds):
                yield
        except Exception as error:
            raise explain(error, self.settings.url) from error

    async def keep_alive(self) -> None:
        """Checks that the server runs, measures its clock, and renews the secure channel when that is due."""
        if time.monotonic() - self._renewed_at > 0.7 * self.client.secure_channel_timeout / 1000:
            await self.client.open_secure_channel(renew=True)
            self.client.uaclient.revolve_security_token()
            self._renewed_at = time.monotonic()
        asked_at = time.time()
        state, clock = (data.to_python() for data in await self.read(_STATE_AND_TIME))
        if isinstance(clock, datetime):
            self.clock_skew = clock.timestamp() - (asked_at + time.time()) / 2
        if state:  # such a server may still give its last values as good
            raise PlantError(f"the OPC UA server's state is {ua.ServerState(state).name}", "set it running")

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
                return [next(found) if request else ua.DataValue(StatusCode=NO_NAMESPACE) for request in requests]
            self.namespaces = latest
            self._requests.clear()
        raise PlantError("the server's namespaces keep changing", "wait until it has started")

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
        node, method = self.resolve(node_id), self.resolve(method_id)
        if node is None or method is None:
            raise PlantError(f"the server has no namespace for {method_id}", "check the server's address")
        return await self.client.get_node(node).call_method(method, *arguments)

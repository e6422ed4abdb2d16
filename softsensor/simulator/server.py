"""Serves a source over OPC UA. There is no security, so it listens on loopback only."""

import asyncio
import math
from contextlib import AsyncExitStack
from datetime import UTC
from typing import Any, Self

from asyncua import ua
from asyncua.common.node import Node
from asyncua.server.server import Server
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.status_codes import StatusCodes

from softsensor.errors import UserError
from softsensor.simulator import nodes
from softsensor.simulator.clock import FreeClock, LockstepClock
from softsensor.simulator.evaporator import UNIT
from softsensor.simulator.lab_display import LabDisplay
from softsensor.simulator.sources import Source

TICK = 0.05  # real seconds between updates when free-running
LATEST_TIME = 7258118400.0  # 2200-01-01
MAX_COPIED_TAGS = 20_000
_DOUBLE = ua.VariantType.Double
_NO_VALUE = ua.StatusCode(ua.UInt32(StatusCodes.BadNoData))
_WRITE_BACK_STARTS = {
    "value": ua.Variant(0.0, _DOUBLE),
    "status": ua.Variant(-1, ua.VariantType.Int32),
    "ok_for_control": ua.Variant(False, ua.VariantType.Boolean),
    "heartbeat": ua.Variant(0, ua.VariantType.UInt32),
}


class Simulator:
    """`async with Simulator(source) as simulator` serves at `simulator.url`. Port 0 takes a free one."""

    def __init__(
        self, source: Source, port: int = 0, *, speed: float = 1.0, lockstep: bool = False, copies: int = 0
    ) -> None:
        self._tags = source.settings["inputs"]
        if copies * len(self._tags) > MAX_COPIED_TAGS:
            raise UserError(f"that is more than {MAX_COPIED_TAGS} tags; ask for fewer copies")
        self.source, self.port, self.now = source, port, source.start
        self.ended = asyncio.Event()  # set when a replay has given its last row and result
        self._clock = (LockstepClock if lockstep else FreeClock)(source.start, speed)
        self._copies = copies
        self._lab = LabDisplay(source.result_hold)
        self._server = Server()
        self._ids: dict[str, ua.NodeId] = {}
        self._shown: dict[str, float] = {}
        self._closing = AsyncExitStack()

    @property
    def url(self) -> str:
        return nodes.server_url(self.port)

    async def __aenter__(self) -> Self:
        server = self._server
        await server.init()
        server.set_endpoint(self.url)
        server.set_server_name("Soft sensor plant simulator")
        server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        server.set_identity_tokens([ua.AnonymousIdentityToken])
        self._namespace = await server.register_namespace(nodes.NAMESPACE)
        await self._add_plant()
        await self._add_clock()
        await self._publish(self.now)
        try:
            await self._closing.enter_async_context(server)
        except OSError as error:
            raise UserError(
                f"cannot listen on port {self.port} ({error.strerror}); stop what uses it, or choose another --port"
            ) from None
        assert server.bserver
        self.port = server.bserver.port
        if isinstance(self._clock, FreeClock):
            self._closing.callback(asyncio.create_task(self._run_freely(self._clock)).cancel)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    def value(self, name: str) -> Any:
        """What a node holds now, such as one that a client wrote."""
        variant = self._server.read_attribute_value(self._ids[name]).Value
        return variant and variant.Value

    async def wait_until(self, target: float) -> float:
        """Returns the simulated time, which is short of the target if that is not due within a moment."""
        await self._publish(await self._clock.reach(target))
        return self.now

    async def _run_freely(self, clock: FreeClock) -> None:
        while True:
            await self._publish(clock.tick())
            await asyncio.sleep(TICK)

    async def _publish(self, now: float) -> None:
        self.now, plant = now, self.source.plant
        if plant:
            set_point = self.value(nodes.STEAM_SET_POINT)
            plant.steam_set_point = set_point if set_point and set_point > 0 else None
        values, reported = self.source.advance(now)
        self._lab.advance(now, reported)
        numbers = dict(zip(self._tags, values, strict=True))
        numbers |= {nodes.CLOCK_NOW: now, nodes.LAB_VALUE: self._lab.value, nodes.LAB_DRAWN_AT: self._lab.drawn_at}
        if plant:
            numbers[nodes.TRUTH] = plant.truth
        stamp = _moment(now)
        for name, number in numbers.items():
            if number == self._shown.get(name):
                continue
            if math.isnan(number):
                value = ua.DataValue(StatusCode=_NO_VALUE, SourceTimestamp=stamp)
            elif name == nodes.LAB_DRAWN_AT:
                value = ua.DataValue(ua.Variant(_moment(number), ua.VariantType.DateTime), SourceTimestamp=stamp)
            else:
                value = ua.DataValue(ua.Variant(number, _DOUBLE), SourceTimestamp=stamp)
            await self._server.write_attribute_value(self._ids[name], value)
        self._shown = numbers
        if now >= max(self.source.end, self._lab.free_at):
            self.ended.set()

    async def _add_plant(self) -> None:
        plant = await self._server.nodes.objects.add_folder(self._namespace, "Plant")
        await self._add(plant, nodes.LAB_VALUE, unit=self.source.settings.get("unit", ""))
        await self._add(plant, nodes.LAB_DRAWN_AT, ua.Variant(_moment(0), ua.VariantType.DateTime))
        for key, name in nodes.WRITE_BACK.items():
            await (await self._add(plant, name, _WRITE_BACK_STARTS[key])).set_writable()
        if self.source.plant:
            await self._add(plant, nodes.TRUTH, unit=UNIT)
            await (await self._add(plant, nodes.STEAM_SET_POINT, unit=self._tags["F2"]["unit"])).set_writable()
        for tag, settings in self._tags.items():
            await self._add(plant, tag, unit=settings.get("unit", ""))

        def original(copy: ua.NodeId, _: AttributeIds) -> ua.DataValue:
            return self._server.read_attribute_value(originals[copy])

        # A copy is looked up when it is read, so that it costs nothing at each tick.
        originals = {}
        for copy in range(self._copies):
            folder = await plant.add_folder(self._namespace, f"Copy {copy}")
            for tag in self._tags:
                node = await self._add(folder, nodes.copy_name(copy, tag))
                originals[node.nodeid] = self._ids[tag]
                self._server.set_attribute_value_callback(node.nodeid, original)

    async def _add_clock(self) -> None:
        async def wait_until(_: ua.NodeId, target: ua.Variant) -> list[ua.Variant] | ua.StatusCode:
            if not isinstance(target.Value, int | float) or not 0 <= target.Value <= LATEST_TIME:
                return ua.StatusCode(ua.UInt32(StatusCodes.BadInvalidArgument))
            return [ua.Variant(await self.wait_until(float(target.Value)), _DOUBLE)]

        clock = await self._server.nodes.objects.add_object(*self._name(nodes.CLOCK))
        await self._add(clock, nodes.CLOCK_NOW, unit="s")
        await clock.add_method(*self._name(nodes.WAIT_UNTIL), wait_until, [_DOUBLE], [_DOUBLE])

    async def _add(self, parent: Node, name: str, first: ua.Variant | None = None, unit: str = "") -> Node:
        node = await parent.add_variable(*self._name(name), first or ua.Variant(0.0, _DOUBLE))
        if unit:
            units = ua.EUInformation(DisplayName=ua.LocalizedText(unit))
            await node.add_property(ua.NodeId(NamespaceIndex=ua.Int16(self._namespace)), "0:EngineeringUnits", units)
        return node

    def _name(self, name: str) -> tuple[ua.NodeId, ua.QualifiedName]:
        if name in self._ids:
            raise UserError(f"the simulator has a node of its own called {name!r}; rename that column")
        self._ids[name] = ua.NodeId(ua.String(name), ua.Int16(self._namespace))
        return self._ids[name], ua.QualifiedName(name, self._namespace)


def _moment(at: float) -> ua.DateTime:
    return ua.DateTime.fromtimestamp(at, UTC)

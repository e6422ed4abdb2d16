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
from softsensor.simulator.evaporator import TAGS, UNIT, Evaporator
from softsensor.simulator.lab_display import LabDisplay
from softsensor.simulator.signals import ANALYSER, LAB_INPUT, SiteValue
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
        self._tags = {name: tag for name, tag in source.settings["inputs"].items() if not tag.get("lab")}
        if copies * len(self._tags) > MAX_COPIED_TAGS:
            raise UserError(f"that is more than {MAX_COPIED_TAGS} tags; ask for fewer copies")
        self.source = source
        self.port = port
        self.now = source.start
        self.ended = asyncio.Event()  # set when a replay has given its last row and result
        self._clock = (LockstepClock if lockstep else FreeClock)(source.start, speed)
        self._copies = copies
        self._lab = LabDisplay(source.result_hold)
        self._feed_lab = LabDisplay(source.result_hold)
        self._server = Server()
        self._ids: dict[str, ua.NodeId] = {}
        self._types: dict[str, ua.VariantType] = {}
        self._shown: dict[str, SiteValue] = {}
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
        self.now = now
        values = self._advance(now)
        stamp = _moment(now)
        for name, value in values.items():
            if value != self._shown.get(name):
                await self._server.write_attribute_value(self._ids[name], self._data_value(name, value, stamp))
        self._shown = values
        if now >= max(self.source.end, self._lab.free_at):
            self.ended.set()

    def _advance(self, now: float) -> dict[str, SiteValue]:
        """Runs the source up to a time, and returns what each node should show."""
        plant = self.source.plant
        if plant:
            set_point = self.value(nodes.STEAM_SET_POINT)
            plant.steam_set_point = set_point if set_point and set_point > 0 else None
        readings, reported = self.source.advance(now)
        self._lab.advance(now, reported)
        values: dict[str, SiteValue] = dict(zip(self._tags, readings, strict=True))
        values |= {nodes.CLOCK_NOW: now, nodes.LAB_VALUE: self._lab.value, nodes.LAB_DRAWN_AT: self._lab.drawn_at}
        if plant:
            values[nodes.TRUTH] = plant.truth
            values |= plant.read_site_tags()
        if plant and plant.signals.lab_input:
            self._feed_lab.advance(now, plant.take_feed_assays())
            values[nodes.FEED_LAB_VALUE] = self._feed_lab.value
            values[nodes.FEED_LAB_DRAWN_AT] = self._feed_lab.drawn_at
        return values

    def _data_value(self, name: str, value: SiteValue, stamp: ua.DateTime) -> ua.DataValue:
        if isinstance(value, float) and math.isnan(value):
            return ua.DataValue(StatusCode=_NO_VALUE, SourceTimestamp=stamp)
        kind = self._types[name]
        content = _moment(float(value)) if kind == ua.VariantType.DateTime else value
        return ua.DataValue(ua.Variant(content, kind), SourceTimestamp=stamp)

    async def _add_plant(self) -> None:
        plant = await self._server.nodes.objects.add_folder(self._namespace, "Plant")
        await self._add_lab(plant, nodes.LAB_VALUE, nodes.LAB_DRAWN_AT, self.source.settings.get("unit", ""))
        for key, name in nodes.WRITE_BACK.items():
            await (await self._add(plant, name, _WRITE_BACK_STARTS[key])).set_writable()
        if self.source.plant:
            await self._add_evaporator(plant, self.source.plant)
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

    async def _add_evaporator(self, folder: Node, plant: Evaporator) -> None:
        """Adds the nodes that a replay does not have."""
        await self._add(folder, nodes.TRUTH, unit=UNIT)
        set_point = await self._add(folder, nodes.STEAM_SET_POINT, unit=TAGS["F2"].unit)
        await set_point.set_writable()
        for name, value in plant.read_site_tags().items():
            await self._add(folder, name, ua.Variant(value), unit=UNIT if name == ANALYSER else "")
        if plant.signals.lab_input:
            await self._add_lab(folder, nodes.FEED_LAB_VALUE, nodes.FEED_LAB_DRAWN_AT, TAGS[LAB_INPUT].unit)

    async def _add_lab(self, folder: Node, value: str, drawn_at: str, unit: str) -> None:
        await self._add(folder, value, unit=unit)
        await self._add(folder, drawn_at, ua.Variant(_moment(0), ua.VariantType.DateTime))

    async def _add_clock(self) -> None:
        async def wait_until(_: ua.NodeId, target: ua.Variant) -> list[ua.Variant] | ua.StatusCode:
            if not isinstance(target.Value, int | float) or not 0 <= target.Value <= LATEST_TIME:
                return ua.StatusCode(ua.UInt32(StatusCodes.BadInvalidArgument))
            return [ua.Variant(await self.wait_until(float(target.Value)), _DOUBLE)]

        clock = await self._server.nodes.objects.add_object(*self._name(nodes.CLOCK))
        await self._add(clock, nodes.CLOCK_NOW, unit="s")
        await clock.add_method(*self._name(nodes.WAIT_UNTIL), wait_until, [_DOUBLE], [_DOUBLE])

    async def _add(self, parent: Node, name: str, first: ua.Variant | None = None, unit: str = "") -> Node:
        first = first or ua.Variant(0.0, _DOUBLE)
        node = await parent.add_variable(*self._name(name), first)
        self._types[name] = first.VariantType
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

"""The daemon's connections, one for each OPC UA server or redundant pair in the config."""

import asyncio
from collections.abc import Iterator

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.session import skew_in_words
from softsensor.adapters.supervision import SupervisedTask
from softsensor.config import Config

_FIRST_CONNECTION = 1.5  # It is waited for, so that the first sample is not a bad one.
_SKEW_TO_REPORT = 30.0


class Servers:
    def __init__(self) -> None:
        self.by_name: dict[str, PlantConnection] = {}
        self._replaced: list[PlantConnection] = []  # Sensors go on using them until they are linked anew.

    @property
    def all_connected(self) -> bool:
        return all(connection.connected for connection in self.by_name.values())

    @property
    def tasks(self) -> list[SupervisedTask]:
        return [task for connection in self.by_name.values() for task in connection.tasks]

    def problems(self) -> Iterator[str]:
        for name, connection in self.by_name.items():
            prefix = f"server {name}: " if name else ""
            if connection.problem:
                yield prefix + connection.problem
            skew = connection.clock_skew or 0.0
            if abs(skew) > _SKEW_TO_REPORT:
                yield f"{prefix}the OPC UA server's clock is {skew_in_words(skew)}; synchronise them"

    async def connect(self, config: Config) -> None:
        """A server whose settings are the same keeps its connection."""
        old = self.by_name
        wanted = config.all_servers
        kept = {name: connection for name, connection in old.items() if connection.settings == wanted.get(name)}
        added = {name: PlantConnection(wanted[name], config.pki_dir) for name in wanted if name not in kept}
        self._replaced += [connection for name, connection in old.items() if name not in kept]
        self.by_name = {name: kept.get(name) or added[name] for name in wanted}
        for connection in added.values():
            connection.start()
        await asyncio.gather(*(connection.wait_connected(_FIRST_CONNECTION) for connection in added.values()))

    async def close_replaced(self) -> None:
        replaced = self._replaced
        self._replaced = []
        await asyncio.gather(*(connection.close() for connection in replaced))

    async def close(self) -> None:
        self._replaced += self.by_name.values()
        await self.close_replaced()

"""Runs a test's scenario on a connection to a test server."""

import asyncio

from softsensor.adapters.opcua.connection import PlantConnection


def on_connection(settings, pki_dir, scenario):
    async def run():
        async with PlantConnection(settings, pki_dir) as connection:
            assert await connection.wait_connected(60), connection.problem
            return await scenario(connection)

    return asyncio.run(run())


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def history(connection, node_ids, start, end):
    async with connection.history_source() as source:
        return await source(node_ids, start, end)

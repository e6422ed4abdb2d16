import asyncio

import httpx
from starlette.responses import PlainTextResponse

from softsensor.daemon.api.limits import BURST, Limits


def test_a_flood_from_one_address_is_refused_and_others_are_served():
    app = Limits(PlainTextResponse("ok"))

    async def codes(address, count):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app, client=(address, 1))) as client:
            return [(await client.get("http://localhost/")).status_code for _ in range(count)]

    flood = asyncio.run(codes("127.0.0.2", 3 * BURST))
    assert set(flood[: BURST - 1]) == {200}
    assert 429 in flood
    assert asyncio.run(codes("127.0.0.3", 1)) == [200]

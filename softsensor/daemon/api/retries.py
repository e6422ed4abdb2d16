"""Makes a change safe to send again: with the same Idempotency-Key it gets its first answer, and does nothing more."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any
from weakref import WeakValueDictionary

from fastapi import Request, Response
from fastapi.routing import APIRoute

from softsensor.adapters.store.database import StoreError
from softsensor.adapters.store.records.replies import Replies, Reply
from softsensor.daemon.api.access import caller_of
from softsensor.errors import UserError

log = logging.getLogger(__name__)

_LONGEST_KEY = 100
# A retry that comes while the first request is still at work waits for it.
_in_flight: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()


class RetrySafeRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_once(request: Request) -> Response:
            key = request.headers.get("Idempotency-Key", "")
            caller = await caller_of(request) if key and request.method == "POST" else None
            if caller is None:
                return await handle(request)
            if len(key) > _LONGEST_KEY:
                raise UserError(f"the Idempotency-Key is longer than {_LONGEST_KEY} characters; send a shorter one")
            async with _in_flight.setdefault((caller.name, key), asyncio.Lock()):
                return await _answer(request, caller.name, key, handle)

        return handle_once


async def _answer(request: Request, who: str, key: str, handle: Callable[[Request], Awaitable[Response]]) -> Response:
    replies: Replies = request.app.state.daemon.store.records.replies
    asked = hashlib.sha256(f"{request.url.path}?{request.url.query}\n".encode() + await request.body()).hexdigest()
    if first := await asyncio.to_thread(replies.get, who, key, time.time()):
        if first.request != asked:
            raise UserError("that Idempotency-Key was used for another request; send a new key with each change")
        return Response(first.body, first.status, media_type="application/json")
    response = await handle(request)
    if response.status_code < 300:
        reply = Reply(asked, response.status_code, bytes(response.body))
        try:
            await asyncio.to_thread(replies.put, who, key, reply, time.time())
        except StoreError as error:
            # The change itself was made, so its answer must not say otherwise.
            log.warning("the answer to a change could not be kept for a retry: %s", error)
    return response

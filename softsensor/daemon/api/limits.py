"""Refuses requests that are too large or too many before they are read, and marks every answer as ours alone."""

import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from softsensor.adapters.store.formats import sensor_file

MAX_BODY = 16_000
MAX_UPLOAD = 20_000_000
_LARGE_BODIES = {"assay-files": MAX_UPLOAD, "model-file": sensor_file.MAX_BYTES}
REQUESTS_PER_SECOND = 100
BURST = 500
_CLIENTS_REMEMBERED = 10_000
_HEADERS = {
    # Plotly sets styles inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Limits:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._owed_until: dict[str, float] = {}  # for each address, when its requests so far are paid off

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_marked)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        if not self._has_room(scope["client"][0] if scope["client"] else ""):
            cause = f"over {REQUESTS_PER_SECOND} requests a second came from this address; slow down"
            return JSONResponse({"error": cause}, 429, {"Retry-After": "1"})
        headers = Headers(scope=scope)
        if "transfer-encoding" in headers:
            return JSONResponse({"error": "the request does not state its size; send Content-Length"}, 411)
        limit = _LARGE_BODIES.get(scope["path"].rpartition("/")[2], MAX_BODY)
        if int(headers.get("content-length", 0)) > limit:
            return JSONResponse({"error": f"the request is over {limit:,} bytes; send less at a time"}, 413)
        return None

    def _has_room(self, address: str) -> bool:
        now = time.monotonic()
        if len(self._owed_until) > _CLIENTS_REMEMBERED:
            self._owed_until.clear()
        owed_until = max(self._owed_until.get(address, now), now) + 1 / REQUESTS_PER_SECOND
        if owed_until - now > BURST / REQUESTS_PER_SECOND:
            return False
        self._owed_until[address] = owed_until
        return True

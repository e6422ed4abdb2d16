"""Listens for HTTP, and leaves a note that lets commands on this machine find the daemon."""

import asyncio
import json
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from functools import partial
from ipaddress import ip_address

import uvicorn

from softsensor.adapters.store.records.tokens import new_token, token_hash
from softsensor.config import HttpSettings
from softsensor.daemon.api.app import create_app
from softsensor.daemon.service import Daemon
from softsensor.endpoint import ENDPOINT_FILE
from softsensor.errors import UserError

MAX_CONNECTIONS = 500


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The daemon has its own handlers."""
        return nullcontext()


@asynccontextmanager
async def serving(daemon: Daemon, start: Callable[[], Awaitable[None]]) -> AsyncIterator[str]:
    """Takes the port before `start`, so that a clash shows at once, and answers after it. Yields the address."""
    http, token = daemon.config.http, new_token()
    server = _server(daemon, token)
    with _listen(http) as listener:
        await start()
        url = _own_url(http, listener.getsockname()[1])
        note = daemon.config.state_dir / ENDPOINT_FILE
        with (
            daemon.problems.guard("endpoint", "local commands cannot find the daemon"),
            open(note, "w", opener=partial(os.open, mode=0o600)) as file,
        ):
            json.dump({"url": url, "token": token, "certificate": str(http.tls_certificate or "")}, file)
        task = asyncio.create_task(server.serve([listener]), name="HTTP server")
        daemon.depend_on(task)
        try:
            yield url
        finally:
            note.unlink(missing_ok=True)
            server.should_exit = True
            await task


def _server(daemon: Daemon, token: str) -> _Server:
    http = daemon.config.http
    config = uvicorn.Config(
        create_app(daemon, token_hash(token)),
        ssl_certfile=http.tls_certificate,
        ssl_keyfile=http.tls_key,
        ssl_keyfile_password="-",  # so that an encrypted key fails, and does not prompt
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    try:
        config.load()
    except OSError as error:
        raise UserError(
            f"cannot use http.tls_certificate and tls_key: {error.strerror}; give a matching pair, as unencrypted PEM"
        ) from None
    return _Server(config)


def _listen(http: HttpSettings) -> socket.socket:
    try:
        listener = socket.create_server(
            (http.host, http.port), family=socket.AF_INET6 if ":" in http.host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise UserError(
            f"cannot listen on {http.host} port {http.port}: {cause}; change http.port or http.host"
        ) from None
    # Inherited by each connection. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _own_url(http: HttpSettings, port: int) -> str:
    address = ip_address(http.host)
    host = {4: "127.0.0.1", 6: "::1"}[address.version] if address.is_unspecified else http.host
    return f"{'https' if http.tls_key else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

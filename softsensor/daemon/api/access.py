"""Who is calling, and whether they may.

Tokens travel only in the Authorization header, which a browser never adds by itself. So another site's page
cannot act through an operator's browser.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address
from typing import Annotated, get_args
from urllib.parse import unquote

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from softsensor.adapters.store.records.tokens import token_hash
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.typed_times import parse_time
from softsensor.daemon.api.schemas.fields import Role
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.service import Daemon

_ROLES = get_args(Role)
_ASK_FOR_TOKEN = {"WWW-Authenticate": "Bearer"}


@dataclass(frozen=True)
class Caller:
    name: str
    role: str


async def _daemon(request: Request) -> Daemon:
    daemon: Daemon = request.app.state.daemon
    return daemon


TheDaemon = Annotated[Daemon, Depends(_daemon)]
_BEARER = HTTPBearer(auto_error=False)
_Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


async def _caller(request: Request, daemon: TheDaemon, credentials: _Credentials) -> Caller | None:
    if credentials is None:
        return None
    offered = token_hash(credentials.credentials)
    if compare_digest(offered, request.app.state.local_token_hash):
        user = "".join(filter(str.isprintable, unquote(request.headers.get("X-Local-User", ""))))[:64]
        return Caller(f"local:{user}" if user else "local", "engineer")
    for token in await asyncio.to_thread(daemon.store.records.tokens):
        if compare_digest(offered, token.hash):
            return Caller(token.name, token.role)
    raise HTTPException(401, "the token is not known; ask for one made with `softsensor token add`", _ASK_FOR_TOKEN)


async def caller_of(request: Request) -> Caller | None:
    """For code that runs before a route's dependencies."""
    return await _caller(request, await _daemon(request), await _BEARER(request))


_MaybeCaller = Annotated[Caller | None, Depends(_caller)]


def _needs(role: Role) -> Callable[[Caller | None], Awaitable[Caller]]:
    async def check(caller: _MaybeCaller) -> Caller:
        if caller is None:
            raise HTTPException(401, f"this needs a token; send one with the {role} role", _ASK_FOR_TOKEN)
        if _ROLES.index(caller.role) < _ROLES.index(role):
            raise HTTPException(403, f"the {caller.role} role may not do this; use a token with the {role} role")
        return caller

    return check


async def may_read(request: Request, daemon: TheDaemon, caller: _MaybeCaller) -> None:
    http = daemon.config.http
    is_open = http.is_loopback if http.open_reads is None else http.open_reads
    # Another site can point its own name at this machine, and then read as if it were the page.
    if caller is None and not (is_open and _is_ours(request.url.hostname or "", http.names)):
        raise HTTPException(401, "reading needs a token here; send one of any role", _ASK_FOR_TOKEN)


def _is_ours(host: str, names: tuple[str, ...]) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return host in ("localhost", *(name.lower() for name in names))
    return True


async def _runner(sensor: str, daemon: TheDaemon) -> SensorRunner:
    return daemon.runner(sensor)


async def _analysis(
    runner: Annotated[SensorRunner, Depends(_runner)],
    input: Annotated[str, Query(max_length=200, description="A lab input, in place of the product")] = PRODUCT,
) -> str:
    runner.repository.record(input)  # It refuses a name that is no lab input.
    return input


def plant_time(daemon: Daemon, text: str) -> float:
    return parse_time(text, daemon.config.zone, daemon.clock.now())


Sensor = Annotated[SensorRunner, Depends(_runner)]
Analysis = Annotated[str, Depends(_analysis)]
Viewer = Annotated[Caller, Depends(_needs("viewer"))]
Lab = Annotated[Caller, Depends(_needs("lab"))]
Operator = Annotated[Caller, Depends(_needs("operator"))]
Engineer = Annotated[Caller, Depends(_needs("engineer"))]

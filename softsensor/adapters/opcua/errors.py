"""Why the server cannot be used, in words."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator

from asyncua import ua

from softsensor.adapters.opcua.values import status_name
from softsensor.errors import UserError

_LOGIN = ("refused the login", "check the user and password, or the user certificate, and the user's rights")
_REFUSALS = {
    "BadUserAccessDenied": _LOGIN,
    "BadIdentityTokenRejected": _LOGIN,
    "BadIdentityTokenInvalid": _LOGIN,
    "BadUserSignatureInvalid": _LOGIN,
    "BadTcpEndpointUrlInvalid": ("does not know that address", "check the path after the port in url"),
    "BadTooManySessions": ("has no free session", "close another client, or raise the server's limit"),
    "BadCertificateUriInvalid": (
        "says that our certificate's URI differs from our application's",
        "run `softsensor cert create --replace`",
    ),
    "BadCertificateTimeInvalid": ("says that our certificate is out of date", "check the server's clock and ours"),
}


class PlantError(UserError):
    def __init__(self, cause: str, remedy: str, *, login_refused: bool = False) -> None:
        super().__init__(f"{cause}; {remedy}")
        self.cause = cause
        self.remedy = remedy
        self.login_refused = login_refused


@contextlib.asynccontextmanager
async def deadline(seconds: float | None) -> AsyncIterator[None]:
    """`asyncio.timeout` for requests through asyncua.

    If an answer arrives just as the time runs out, asyncua raises a subclass of `CancelledError`. The plain timeout
    does not know that as its own doing and lets it pass, which would end the calling task.
    """
    async with asyncio.timeout(seconds):
        try:
            yield
        except asyncio.CancelledError:
            raise asyncio.CancelledError from None


def explain(error: Exception, url: str) -> PlantError:
    """The text is the same for as long as the fault lasts, so that it is logged once."""
    if isinstance(error, PlantError):
        return error
    if isinstance(error, UserError):
        cause, _, remedy = str(error).rpartition("; ")
        return PlantError(cause, remedy)
    server = f"the OPC UA server at {url}"
    if isinstance(error, ua.uaerrors.UaStatusCodeError):
        name = status_name(ua.StatusCode(error.code))
        refusal = _REFUSALS.get(name, ("refused a request", "see the server's log"))
        return PlantError(f"{server} {refusal[0]} ({name})", refusal[1], login_refused=refusal is _LOGIN)
    if isinstance(error, TimeoutError):
        return PlantError(f"{server} does not answer", "check the server and the network, or raise the timeout")
    if isinstance(error, socket.gaierror):
        return PlantError(f"the host name in {url} is not known", "check its spelling, or use the IP address")
    if isinstance(error, OSError):
        return PlantError(f"{server} cannot be reached", "check that it runs, its address and port, and the firewall")
    return PlantError(
        f"{server} gave an answer that cannot be used ({type(error).__name__})",
        "check that this port is an OPC UA server's, and see its log",
    )

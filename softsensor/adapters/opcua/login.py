"""From an address to a logged-in asyncua client, and back."""

import asyncio
import contextlib
import logging
from pathlib import Path

from asyncua import ua
from asyncua.client.client import Client
from asyncua.crypto import uacrypto

from softsensor.adapters.opcua import certificates
from softsensor.adapters.opcua.discovery import REFUSALS, Endpoint, find_endpoint, secure
from softsensor.adapters.opcua.errors import PlantError, deadline, explain
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.adapters.secrets import read_secret

_CLOSE_TIMEOUT = 1.0

# asyncua logs a traceback for each failed attempt, and at debug level whole requests with their passwords.
logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)


async def log_in(settings: OpcUaSettings, pki_dir: Path) -> Client:
    """The steps of `Client.connect`, without its background tasks: they hide a frozen server and a failed renewal."""
    endpoint = await find_endpoint(settings, pki_dir)
    client = Client(endpoint.url, timeout=settings.connect_timeout)
    client.name = client.description = "softsensor"
    client.application_uri = client.product_uri = "urn:softsensor"
    client.session_timeout = round(settings.session_timeout * 1000)
    try:
        await asyncio.to_thread(_set_security, client, endpoint, settings, pki_dir)
        password = read_secret(settings.password_file, settings.password_env)
        async with deadline(settings.connect_timeout):
            await client.connect_socket()
            await client.send_hello()
            await _open_session(client, settings, pki_dir)
            _check_login(client, settings)
            if settings.security == "none" and settings.user:
                _set_password_recipient(client, endpoint, settings)
            await client.activate_session(settings.user, password, client.user_certificate)
    except BaseException as error:
        await log_out(client)
        if isinstance(error, Exception):
            raise explain(error, settings.address) from None
        raise
    return client


async def log_out(client: Client) -> None:
    """A frozen server finds the request when it wakes, and frees the session then."""
    try:
        with contextlib.suppress(Exception):
            async with deadline(_CLOSE_TIMEOUT):
                await client.uaclient.close_session(True)
                await client.close_secure_channel()
    finally:
        client.disconnect_socket()


def _set_security(client: Client, endpoint: Endpoint, settings: OpcUaSettings, pki_dir: Path) -> None:
    if settings.user_certificate and settings.user_key:
        user = certificates.load_identity(settings.user_certificate, settings.user_key)
        if fault := certificates.date_fault(user.certificate):
            raise PlantError(f"the user certificate {fault}", f"renew {settings.user_certificate}")
        client.user_certificate, client.user_private_key = user.certificate, user.key
    if settings.verifies_server:
        server_uri = endpoint.description.Server.ApplicationUri or ""
        certificates.verify_server(endpoint.certificate, server_uri, settings, pki_dir)
    if settings.security != "none":
        secure(client, settings, endpoint.policy, endpoint.certificate, pki_dir)


def _set_password_recipient(client: Client, endpoint: Endpoint, settings: OpcUaSettings) -> None:
    """Without security, a password is still encrypted for the endpoint's certificate, which is the verified one.

    The certificate that came with the session does not serve: it has not been verified, and open62541 sends none.
    """
    if settings.verifies_server or endpoint.description.ServerCertificate:
        client.security_policy.peer_certificate = uacrypto.der_from_x509(endpoint.certificate)


async def _open_session(client: Client, settings: OpcUaSettings, pki_dir: Path) -> None:
    try:
        await client.open_secure_channel()
        await client.create_session()
    except REFUSALS as error:
        unspoken = not isinstance(error, ua.uaerrors.UaStatusCodeError)
        refusals = (ua.uaerrors.BadSecurityChecksFailed, ua.uaerrors.BadCertificateUntrusted)
        if settings.security == "none" or not (unspoken or isinstance(error, refusals)):
            raise
        raise PlantError(
            "the server does not accept our certificate",
            f"trust {certificates.own_path(pki_dir)} in the server's settings, where it may be listed as rejected",
        ) from None


def _check_login(client: Client, settings: OpcUaSettings) -> None:
    kind = ua.UserTokenType.Anonymous
    if settings.user:
        kind = ua.UserTokenType.UserName
    elif settings.user_certificate:
        kind = ua.UserTokenType.Certificate
    token = client.server_policy(kind)
    if token.PolicyId is None and kind != ua.UserTokenType.Anonymous:
        raise PlantError(f"the server has no login by {kind.name}", "enable it on the server, or use another login")
    in_clear = settings.security != "SignAndEncrypt" and token.SecurityPolicyUri.endswith("#None")
    if settings.user and in_clear and not settings.allow_clear_password:
        raise PlantError(
            "the server would take the password unencrypted",
            'set security = "SignAndEncrypt", or else allow_clear_password = true',
        )

"""From an address to a logged-in asyncua client, and back."""

import asyncio
import contextlib
import logging
from pathlib import Path
from typing import Any

from asyncua import ua
from asyncua.client.client import Client
from asyncua.crypto import security_policies, uacrypto
from cryptography import x509

from softsensor.adapters.opcua import certificates
from softsensor.adapters.opcua.errors import PlantError, explain
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.adapters.secrets import read_secret

_POLICIES: dict[str, Any] = {  # strongest first
    "Aes256_Sha256_RsaPss": security_policies.SecurityPolicyAes256Sha256RsaPss,
    "Aes128_Sha256_RsaOaep": security_policies.SecurityPolicyAes128Sha256RsaOaep,
    "Basic256Sha256": security_policies.SecurityPolicyBasic256Sha256,
}
_CLOSE_TIMEOUT = 1.0

# asyncua logs a traceback for each failed attempt, and at debug level whole requests with their passwords.
logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)


def policy_name(endpoint: ua.EndpointDescription) -> str:
    return str(endpoint.SecurityPolicyUri).rpartition("#")[2]


async def find_endpoint(settings: OpcUaSettings) -> ua.EndpointDescription:
    """The strongest endpoint with the configured security; never a weaker kind."""
    client = Client(settings.url, timeout=settings.connect_timeout)
    try:
        async with asyncio.timeout(settings.connect_timeout):
            endpoints = await client.connect_and_get_server_endpoints()
    except Exception as error:
        raise explain(error, settings.url) from None
    offered = {(end.SecurityMode.name.replace("None_", "none"), policy_name(end)): end for end in endpoints}
    policies = ["None"] if settings.security == "none" else [settings.policy] if settings.policy else list(_POLICIES)
    for policy in policies:
        if endpoint := offered.get((settings.security, policy)):
            return endpoint
    offers = ", ".join(mode if mode == "none" else f"{mode} with {policy}" for mode, policy in sorted(offered))
    raise PlantError(
        f"the server offers no {settings.security!r} security that we can use, only: {offers}",
        f"enable it on the server, with {' or '.join(policies)}, or change the security setting",
    )


def server_certificate(endpoint: ua.EndpointDescription) -> x509.Certificate:
    chain = endpoint.ServerCertificate or b""
    try:
        # Issuers may follow the server's own certificate, whose length is in its first four bytes.
        return x509.load_der_x509_certificate(chain[: 4 + int.from_bytes(chain[2:4])])
    except ValueError:
        raise PlantError("the server shows no valid certificate", "give it one in its OPC UA settings") from None


async def log_in(settings: OpcUaSettings, pki_dir: Path) -> Client:
    """The steps of `Client.connect`, without its background tasks: they hide a frozen server and a failed renewal."""
    endpoint = await find_endpoint(settings)
    client = Client(settings.url, timeout=settings.connect_timeout)
    client.name = client.description = "softsensor"
    client.application_uri = client.product_uri = "urn:softsensor"
    client.session_timeout = round(settings.session_timeout * 1000)
    try:
        await asyncio.to_thread(_set_security, client, endpoint, settings, pki_dir)
        password = read_secret(settings.password_file, settings.password_env)
        async with asyncio.timeout(settings.connect_timeout):
            await client.connect_socket()
            await client.send_hello()
            await _open_session(client, settings, pki_dir)
            _check_login(client, settings)
            await client.activate_session(settings.user, password, client.user_certificate)
    except BaseException as error:
        await log_out(client)
        if isinstance(error, Exception):
            raise explain(error, settings.url) from None
        raise
    return client


async def log_out(client: Client) -> None:
    """A frozen server finds the request when it wakes, and frees the session then."""
    try:
        with contextlib.suppress(Exception):
            async with asyncio.timeout(_CLOSE_TIMEOUT):
                await client.uaclient.close_session(True)
                await client.close_secure_channel()
    finally:
        client.disconnect_socket()


def _set_security(client: Client, endpoint: ua.EndpointDescription, settings: OpcUaSettings, pki_dir: Path) -> None:
    if settings.user_certificate and settings.user_key:
        user = certificates.load_identity(settings.user_certificate, settings.user_key)
        if fault := certificates.date_fault(user.certificate):
            raise PlantError(f"the user certificate {fault}", f"renew {settings.user_certificate}")
        client.user_certificate, client.user_private_key = user.certificate, user.key
    if not settings.verifies_server:
        return
    theirs = server_certificate(endpoint)
    certificates.verify_server(theirs, endpoint.Server.ApplicationUri or "", settings, pki_dir)
    if settings.security == "none":
        client.security_policy.peer_certificate = uacrypto.der_from_x509(theirs)  # the password's only recipient
        return
    ours = certificates.own_identity(pki_dir)
    if fault := certificates.date_fault(ours.certificate):
        raise PlantError(f"our certificate {fault}", "check the clock, then run `softsensor cert create --replace`")
    # Taken from the certificate, so that the two cannot differ, even after the machine is renamed.
    client.application_uri = certificates.application_uri(ours.certificate)
    if not client.application_uri:
        raise PlantError("our certificate has no application URI", "have it issued with a URI as an alternative name")
    client.security_policy = _POLICIES[policy_name(endpoint)](theirs, ours.certificate, ours.key, endpoint.SecurityMode)
    client.uaclient.set_security(client.security_policy)


async def _open_session(client: Client, settings: OpcUaSettings, pki_dir: Path) -> None:
    try:
        await client.open_secure_channel()
        await client.create_session()
    except (AssertionError, ConnectionError, ua.uaerrors.UaStatusCodeError) as error:
        # Servers say as little as they can about a certificate that they refuse; some only hang up.
        unspoken = not isinstance(error, ua.uaerrors.UaStatusCodeError)
        refusals = (ua.uaerrors.BadSecurityChecksFailed, ua.uaerrors.BadCertificateUntrusted)
        if settings.security == "none" or not (unspoken or isinstance(error, refusals)):
            raise
        raise PlantError(
            "the server does not accept our certificate",
            f"trust {certificates.own_path(pki_dir)} in the server's settings, where it may be listed as rejected",
        ) from None


def _check_login(client: Client, settings: OpcUaSettings) -> None:
    kinds = ua.UserTokenType
    kind = kinds.UserName if settings.user else kinds.Certificate if settings.user_certificate else kinds.Anonymous
    token = client.server_policy(kind)
    if token.PolicyId is None and kind != kinds.Anonymous:
        raise PlantError(f"the server has no login by {kind.name}", "enable it on the server, or use another login")
    in_clear = settings.security != "SignAndEncrypt" and token.SecurityPolicyUri.endswith("#None")
    if settings.user and in_clear and not settings.allow_clear_password:
        raise PlantError(
            "the server would take the password unencrypted",
            'set security = "SignAndEncrypt", or else allow_clear_password = true',
        )

"""Asks a server how it can be logged in to, and picks one of the endpoints that it offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from asyncua import ua
from asyncua.client.client import Client
from asyncua.crypto import security_policies
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa

from softsensor.adapters.opcua import certificates
from softsensor.adapters.opcua.errors import PlantError, deadline, explain
from softsensor.adapters.opcua.settings import OpcUaSettings

_POLICIES: dict[str, Any] = {  # strongest first
    "Aes256_Sha256_RsaPss": security_policies.SecurityPolicyAes256Sha256RsaPss,
    "Aes128_Sha256_RsaOaep": security_policies.SecurityPolicyAes128Sha256RsaOaep,
    "Basic256Sha256": security_policies.SecurityPolicyBasic256Sha256,
}
# Servers built on Eclipse Milo, such as Ignition, list their endpoints only at this path, and allow no session there.
_DISCOVERY_PATH = "/discovery"
# Servers say as little as they can about a channel that they refuse, and some only hang up.
REFUSALS = (AssertionError, ConnectionError, ua.uaerrors.UaStatusCodeError)


@dataclass(frozen=True)
class Endpoint:
    url: str  # where to log in
    policy: str
    description: ua.EndpointDescription

    @property
    def certificate(self) -> x509.Certificate:
        chain = self.description.ServerCertificate or b""
        try:
            # Issuers may follow the server's own certificate, whose length is in its first four bytes.
            return x509.load_der_x509_certificate(chain[: 4 + int.from_bytes(chain[2:4])])
        except ValueError:
            raise PlantError("the server shows no valid certificate", "give it one in its OPC UA settings") from None


async def find_endpoint(settings: OpcUaSettings, pki_dir: Path) -> Endpoint:
    """The strongest endpoint with the configured security; never a weaker kind."""
    try:
        descriptions = await _discover(settings, pki_dir)
    except Exception as error:
        raise explain(error, settings.address) from None
    offered = {_security_of(description): description for description in descriptions}
    for policy in _policies(settings):
        if description := offered.get((settings.security, policy)):
            return Endpoint(_session_url(settings.address, description), policy, description)
    offers = ", ".join(mode if mode == "none" else f"{mode} with {policy}" for mode, policy in sorted(offered))
    raise PlantError(
        f"the server offers no {settings.security!r} security that we can use, only: {offers}",
        f"enable it on the server, with {' or '.join(_policies(settings))}, "
        "or change the security setting (--security for init and browse)",
    )


def secure(client: Client, settings: OpcUaSettings, policy: str, theirs: x509.Certificate, pki_dir: Path) -> None:
    """Has the client sign, or sign and encrypt, for the server with the certificate `theirs`."""
    ours = certificates.own_identity(pki_dir)
    if fault := certificates.date_fault(ours.certificate):
        raise PlantError(f"our certificate {fault}", "check the clock, then run `softsensor cert create --replace`")
    # It is taken from the certificate, so that the two cannot differ, even after the machine is renamed.
    client.application_uri = certificates.application_uri(ours.certificate)
    if not client.application_uri:
        raise PlantError("our certificate has no application URI", "have it issued with a URI as an alternative name")
    mode = ua.MessageSecurityMode[settings.security]
    client.security_policy = _POLICIES[policy](theirs, ours.certificate, ours.key, mode)
    client.uaclient.set_security(client.security_policy)


def _policies(settings: OpcUaSettings) -> list[str]:
    if settings.security == "none":
        return ["None"]
    return [settings.policy] if settings.policy else list(_POLICIES)


def _security_of(description: ua.EndpointDescription) -> tuple[str, str]:
    """The mode and the policy, as the config names them."""
    return description.SecurityMode.name.replace("None_", "none"), str(description.SecurityPolicyUri).rpartition("#")[2]


def _session_url(url: str, description: ua.EndpointDescription) -> str:
    """The host and port stay as configured: the server's own name for itself may not be reachable from here."""
    if not url.rstrip("/").endswith(_DISCOVERY_PATH):
        return url
    return urlsplit(url)._replace(path=urlsplit(description.EndpointUrl or "").path).geturl()


async def _discover(settings: OpcUaSettings, pki_dir: Path) -> list[ua.EndpointDescription]:
    url = settings.address
    base_url = url.rstrip("/").removesuffix(_DISCOVERY_PATH)
    if found := await _ask(Client(url, timeout=settings.connect_timeout), settings):
        return found
    for client in _other_ways(base_url, settings, pki_dir):
        try:
            if found := await _ask(client, settings):
                return found
        except ua.uaerrors.BadTcpEndpointUrlInvalid:  # The path was only a guess.
            continue
    cause = f"the OPC UA server at {url} does not list its endpoints without security"
    if settings.security == "none":
        raise PlantError(cause, 'set security = "SignAndEncrypt"')
    trust_it = "export its certificate in its own settings, and run `softsensor cert trust --file FILE`"
    if not _known_certificates(settings, pki_dir):
        raise PlantError(cause, trust_it)
    raise PlantError(
        f"{cause}, nor with a certificate that we trust",
        f"trust {certificates.own_path(pki_dir)} in the server's settings, or if that is done, {trust_it}",
    )


def _other_ways(url: str, settings: OpcUaSettings, pki_dir: Path) -> Iterator[Client]:
    """Clients to try in turn, when a server will not answer without security at its address."""
    yield Client(url + _DISCOVERY_PATH, timeout=settings.connect_timeout)
    if settings.security == "none":
        return
    for certificate in _known_certificates(settings, pki_dir):
        for policy in _policies(settings):
            client = Client(url, timeout=settings.connect_timeout)
            secure(client, settings, policy, certificate, pki_dir)
            yield client


def _known_certificates(settings: OpcUaSettings, pki_dir: Path) -> list[x509.Certificate]:
    """The trusted ones that may be this server's. Those that name its host come first."""
    known = [
        certificate
        for _, certificate in certificates.trusted(pki_dir)
        if certificates.is_trusted(certificate, settings, pki_dir)
        and isinstance(certificate.public_key(), rsa.RSAPublicKey)
    ]
    return sorted(known, key=lambda certificate: not certificates.names_host(certificate, settings.address))


async def _ask(client: Client, settings: OpcUaSettings) -> list[ua.EndpointDescription]:
    """Empty if the server speaks OPC UA, but refuses this client."""
    try:
        async with deadline(settings.connect_timeout):
            await client.connect_socket()
            await client.send_hello()
            try:
                await client.open_secure_channel()
                descriptions = await client.get_endpoints()
            except REFUSALS:
                return []
            await client.close_secure_channel()
            return descriptions
    finally:
        client.disconnect_socket()

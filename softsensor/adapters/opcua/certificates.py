"""Our certificate, in `pki/own`, and the servers that we trust, in `pki/trusted`."""

import contextlib
import socket
import tempfile
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote, urlsplit

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.errors import UserError

LIFETIME_DAYS = 1825
_FIRST_NEED = threading.Lock()  # The first logins to several servers must all get the same certificate.


@dataclass(frozen=True)
class Identity:
    certificate: x509.Certificate
    key: rsa.RSAPrivateKey


def own_path(pki_dir: Path) -> Path:
    return pki_dir / "own" / "certificate.der"


def own_identity(pki_dir: Path) -> Identity:
    """Ours, made on first need."""
    path = own_path(pki_dir)
    with _FIRST_NEED:
        if not path.parent.exists():
            create(pki_dir)
    return load_identity(path, path.with_name("key.pem"))


def create(pki_dir: Path, days: int = LIFETIME_DAYS) -> None:
    """Make a new certificate and key. Any present pair is kept beside them."""
    identity = _self_signed(days)
    own = own_path(pki_dir).parent
    try:
        pki_dir.mkdir(parents=True, exist_ok=True)
        # The folder is for its owner alone, and is renamed so that a crash never leaves half a pair.
        draft = Path(tempfile.mkdtemp(dir=pki_dir))
        (draft / "key.pem").touch(0o600)
        (draft / "key.pem").write_bytes(identity.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        (draft / "certificate.der").write_bytes(identity.certificate.public_bytes(Encoding.DER))
        if own.exists():
            own.rename(own.with_name(f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"))
        draft.rename(own)
    except OSError as error:
        raise UserError(f"cannot write our certificate in {pki_dir}: {error.strerror}; check its owner") from None


def _self_signed(days: int) -> Identity:
    key = rsa.generate_private_key(65537, 2048)
    host = quote(socket.gethostname())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"softsensor@{host}"[:64])])
    names = [x509.UniformResourceIdentifier(f"urn:{host}:softsensor:{uuid.uuid4().hex[:8]}"), x509.DNSName(host)]
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=True,
        data_encipherment=True,
        key_cert_sign=True,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=30))  # a PLC's clock may be behind
        .not_valid_after(now + timedelta(days=days))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    return Identity(certificate, key)


def load_certificate(path: Path) -> x509.Certificate:
    try:
        data = path.read_bytes()
        return x509.load_pem_x509_certificate(data) if b"-----BEGIN" in data else x509.load_der_x509_certificate(data)
    except (OSError, ValueError):
        raise UserError(f"cannot read a certificate in {path}; check its owner, and that it is DER or PEM") from None


def load_identity(certificate_path: Path, key_path: Path) -> Identity:
    certificate = load_certificate(certificate_path)
    try:
        key = load_pem_private_key(key_path.read_bytes(), None)
    except (OSError, ValueError, TypeError, UnsupportedAlgorithm):
        # The path is not repeated, as the key itself may have been pasted in its place.
        remedy = "check the path of its file, that file's owner, and that it is unencrypted PEM"
        raise UserError(f"cannot read the key of {certificate_path}; {remedy}") from None
    if not isinstance(key, rsa.RSAPrivateKey) or key.public_key() != certificate.public_key():
        raise UserError(f"{key_path} is not the RSA key of {certificate_path}; use a matching pair")
    return Identity(certificate, key)


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex()


def has_fingerprint(certificate: x509.Certificate, digits: str) -> bool:
    """Most OPC UA servers show only the SHA-1 thumbprint, so that is accepted too."""
    return digits in (fingerprint(certificate), certificate.fingerprint(hashes.SHA1()).hex())


def application_uri(certificate: x509.Certificate) -> str:
    return next(iter(_alternative_names(certificate).get_values_for_type(x509.UniformResourceIdentifier)), "")


def _alternative_names(certificate: x509.Certificate) -> x509.SubjectAlternativeName:
    try:
        return certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return x509.SubjectAlternativeName([])


def describe(certificate: x509.Certificate) -> dict[str, str]:
    return {
        "subject": certificate.subject.rfc4514_string(),
        "uri": application_uri(certificate),
        "expires": f"{certificate.not_valid_after_utc:%Y-%m-%d}",
        "sha256": fingerprint(certificate),
        "sha1": certificate.fingerprint(hashes.SHA1()).hex(),
    }


def date_fault(certificate: x509.Certificate) -> str:
    now = datetime.now(UTC)
    if now > certificate.not_valid_after_utc:
        return f"expired on {certificate.not_valid_after_utc:%Y-%m-%d}"
    if now < certificate.not_valid_before_utc:
        return f"is not valid until {certificate.not_valid_before_utc:%Y-%m-%d %H:%M} UTC"
    return ""


def trust(pki_dir: Path, certificate: x509.Certificate) -> Path:
    path = pki_dir / "trusted" / f"{fingerprint(certificate)[:16]}.der"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(certificate.public_bytes(Encoding.DER))
    return path


def trusted(pki_dir: Path) -> Iterator[tuple[Path, x509.Certificate]]:
    for path in sorted(pki_dir.glob("trusted/*")):
        with contextlib.suppress(UserError):  # a stray file must not stop the plant's sensor
            yield path, load_certificate(path)


def is_trusted(certificate: x509.Certificate, settings: OpcUaSettings, pki_dir: Path) -> bool:
    if settings.server_fingerprint:
        return any(has_fingerprint(certificate, digits) for digits in settings.fingerprints)
    # An authority vouches for many machines, so a certificate that it issued must also name this one.
    is_named = names_host(certificate, settings.address)
    return any(known == certificate or (is_named and _issued(known, certificate)) for _, known in trusted(pki_dir))


def names_host(certificate: x509.Certificate, url: str) -> bool:
    return urlsplit(url).hostname in [str(name.value).lower() for name in _alternative_names(certificate)]


def _issued(authority: x509.Certificate, certificate: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(authority)
        is_authority = authority.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    except (ValueError, TypeError, InvalidSignature, x509.ExtensionNotFound):
        return False
    return is_authority and not date_fault(authority)


def verify_server(certificate: x509.Certificate, server_uri: str, settings: OpcUaSettings, pki_dir: Path) -> None:
    if not is_trusted(certificate, settings, pki_dir):
        shown = f"the server's certificate (SHA-256 {fingerprint(certificate)})"
        if settings.server_fingerprint:
            raise UserError(f"{shown} is not the pinned one; if it was renewed, change server_fingerprint")
        raise UserError(f"{shown} is not trusted; run `softsensor cert trust`")
    if not settings.strict_certificate:
        return
    remedy = "renew it on the server, or set strict_certificate = false"
    if fault := date_fault(certificate):
        raise UserError(f"the server's certificate {fault}; check both clocks, then {remedy}")
    if (uri := application_uri(certificate)) != server_uri:
        raise UserError(
            f"the server's certificate has the URI {uri!r} but its application has {server_uri!r}; {remedy}"
        )

"""Our OPC UA certificate, and the servers that we trust."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softsensor.cli.config_file import config_here
from softsensor.cli.output import AsJson
from softsensor.cli.plant_options import OptionalConfig
from softsensor.errors import UserError

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

    from softsensor.adapters.opcua.settings import OpcUaSettings

app = typer.Typer()
cert = typer.Typer(no_args_is_help=True, help="Create our OPC UA certificate, and trust the server's.")
app.add_typer(cert, name="cert", rich_help_panel="Commission")

Url = Annotated[str | None, typer.Argument(help="Such as opc.tcp://plc1:4840. The config's, if not given.")]
PkiDir = Annotated[Path | None, typer.Option(help="The folder of certificates.", show_default="state/pki")]
Security = Annotated[str | None, typer.Option(help="SignAndEncrypt, Sign or none.", show_default="SignAndEncrypt")]
User = Annotated[str | None, typer.Option(help="Log in with this name.")]
PasswordFile = Annotated[Path | None, typer.Option(help="A file that holds the password.")]
PasswordEnv = Annotated[str | None, typer.Option(help="A variable that holds the password.")]
UserCertificate = Annotated[Path | None, typer.Option(help="Log in with this certificate.")]
UserKey = Annotated[Path | None, typer.Option(help="The key of that certificate.")]
Fingerprint = Annotated[
    list[str] | None, typer.Option(help="Trust the server, unasked, if this is its SHA-256 or SHA-1. May be repeated.")
]
ServerName = Annotated[str, typer.Option(metavar="NAME", help="One of the config's named servers.")]


@cert.command()
def create(
    config: OptionalConfig = None,
    pki_dir: PkiDir = None,
    replace: Annotated[bool, typer.Option("--replace", help="Renew it. The server must then trust it again.")] = False,
) -> None:
    """Create our certificate. Any command that needs one does this too."""
    from softsensor.adapters.opcua import certificates

    folder = _configured(config or config_here(), pki_dir)[1]
    if replace:
        certificates.create(folder)
    _show(f"Our certificate is {certificates.own_path(folder)}", certificates.own_identity(folder).certificate)
    print("Have the OPC UA server trust that file.", file=sys.stderr)


@cert.command()
def show(config: OptionalConfig = None, pki_dir: PkiDir = None, as_json: AsJson = False) -> None:
    """Show our certificate and those that we trust."""
    from softsensor.adapters.opcua import certificates

    folder = _configured(config or config_here(), pki_dir)[1]
    own = certificates.own_path(folder)
    found = [("ours", own, certificates.load_certificate(own))] if own.exists() else []
    found += [("trusted", *entry) for entry in certificates.trusted(folder)]
    if as_json:
        print(json.dumps([{"role": role, "file": str(path)} | certificates.describe(c) for role, path, c in found]))
        return
    if not found:
        raise UserError(f"{folder} holds no certificates; give --config, or run `softsensor cert create`")
    for role, path, certificate in found:
        _show(f"{role.capitalize()}: {path}", certificate)


@cert.command()
def trust(
    url: Url = None,
    config: OptionalConfig = None,
    server: ServerName = "",
    pki_dir: PkiDir = None,
    security: Security = None,
    fingerprint: Fingerprint = None,
    file: Annotated[
        Path | None, typer.Option(help="The server's certificate (DER or PEM), if it will not show it unsecured.")
    ] = None,
) -> None:
    """Show each server's certificate, and trust it once you confirm its fingerprint."""
    from softsensor.adapters.opcua import certificates

    if not url:
        config = config or config_here()
    servers, folder = _configured(config, pki_dir)
    if file:
        certificate = certificates.load_certificate(file)
        _show(f"{file} holds this certificate:", certificate, err=True)
        _get_consent(certificate, fingerprint or ())
        print(f"It is trusted, and kept as {certificates.trust(folder, certificate)}.")
        return
    names = list(servers) if servers and not url and not server else [server]
    chosen = [choose_server(config, pki_dir, name, url=url, security=security)[0] for name in names]
    if not any(settings.verifies_server for settings in chosen):
        raise UserError('no certificate is used with security "none"; leave that setting out')
    for settings in chosen:
        for one in settings.per_address() if settings.verifies_server else ():
            confirm_server(one, folder, fingerprint)
            print(f"The server at {one.address} is trusted.")


def confirm_server(settings: "OpcUaSettings", pki_dir: Path, fingerprints: Sequence[str] | None = None) -> None:
    """Trusts the server if it has one of the fingerprints, or if the user says so. Of a pair, one may be away."""
    import asyncio

    from softsensor.adapters.opcua.discovery import find_endpoint
    from softsensor.adapters.opcua.errors import PlantError

    if not settings.verifies_server:
        return
    faults = []
    for one in settings.per_address():
        try:
            certificate = asyncio.run(find_endpoint(one, pki_dir)).certificate
        except PlantError as error:
            faults.append(error)
        else:
            _confirm_certificate(certificate, one, pki_dir, fingerprints or ())
    if len(faults) == len(settings.urls):
        raise faults[0]
    for fault in faults:
        print(fault, file=sys.stderr)


def _confirm_certificate(
    certificate: "Certificate", settings: "OpcUaSettings", pki_dir: Path, fingerprints: Sequence[str]
) -> None:
    from softsensor.adapters.opcua import certificates

    is_trusted = certificates.is_trusted(certificate, settings, pki_dir)
    if is_trusted and not fingerprints:
        return
    _show(f"The server at {settings.address} has this certificate:", certificate, err=True)
    if settings.server_fingerprint and not is_trusted:
        raise UserError("the config pins another certificate; if this one is right, change server_fingerprint")
    _get_consent(certificate, fingerprints)
    if not is_trusted:
        certificates.trust(pki_dir, certificate)


def _get_consent(certificate: "Certificate", fingerprints: Sequence[str]) -> None:
    from softsensor.adapters.opcua.certificates import has_fingerprint
    from softsensor.adapters.opcua.settings import check_fingerprint

    given = [check_fingerprint(text) for text in fingerprints]
    if given and not any(has_fingerprint(certificate, digits) for digits in given):
        raise UserError("that is not the fingerprint that you gave; check the address, and the server's own settings")
    if not given and not _agrees("Do the server's own settings show the same fingerprint?"):
        raise UserError("the server is not trusted; compare the fingerprint, then confirm it or give --fingerprint")


def choose_server(
    config: Path | None, pki_dir: Path | None, name: str, **options: object
) -> "tuple[OpcUaSettings, Path]":
    """The config's settings for the server of that name, with any options that were given laid over them."""
    from pydantic import ValidationError

    from softsensor.adapters.opcua.settings import OpcUaSettings

    servers, folder = _configured(config, pki_dir)
    chosen = servers[name].model_dump() if name in servers else {}
    chosen |= {key: value for key, value in options.items() if value is not None}
    if "url" not in chosen:
        cause = f"there is no server {name!r}" if name else "no server is given"
        if named := [known for known in servers if known]:
            raise UserError(f"{cause}; give its address, or --server with one of {', '.join(named)}")
        raise UserError(f"{cause}; give its address, or --config")
    try:
        return OpcUaSettings.model_validate(chosen), folder
    except ValidationError as error:
        faults = (": ".join([*map(str, f["loc"]), f["msg"].removeprefix("Value error, ")]) for f in error.errors())
        raise UserError("\n".join(faults)) from None


def printable(text: str) -> str:
    """A server's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _configured(config: Path | None, pki_dir: Path | None) -> "tuple[dict[str, OpcUaSettings], Path]":
    if config is None:
        return {}, pki_dir or Path("state", "pki")
    from softsensor.config import load

    loaded = load(config)
    return loaded.all_servers, pki_dir or loaded.pki_dir


def _agrees(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:  # there is no one to ask
        return False


def _show(title: str, certificate: "Certificate", err: bool = False) -> None:
    from softsensor.adapters.opcua.certificates import describe

    lines = (f"  {key:8} {printable(text)}" for key, text in describe(certificate).items())
    typer.echo("\n".join([title, *lines]), err=err)

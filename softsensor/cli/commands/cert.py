"""Our OPC UA certificate, and the servers that we trust."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
Fingerprint = Annotated[str | None, typer.Option(help="Trust the server, unasked, if this is its SHA-256 or SHA-1.")]


@cert.command()
def create(
    config: OptionalConfig = None,
    pki_dir: PkiDir = None,
    replace: Annotated[bool, typer.Option("--replace", help="Renew it. The server must then trust it again.")] = False,
) -> None:
    """Create our certificate. Any command that needs one does this too."""
    from softsensor.adapters.opcua import certificates

    folder = _configured(config, pki_dir)[1]
    if replace:
        certificates.create(folder)
    _show(f"Our certificate is {certificates.own_path(folder)}", certificates.own_identity(folder).certificate)
    print("Have the OPC UA server trust that file.", file=sys.stderr)


@cert.command()
def show(config: OptionalConfig = None, pki_dir: PkiDir = None, as_json: AsJson = False) -> None:
    """Show our certificate and those that we trust."""
    from softsensor.adapters.opcua import certificates

    folder = _configured(config, pki_dir)[1]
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
    pki_dir: PkiDir = None,
    security: Security = None,
    fingerprint: Fingerprint = None,
) -> None:
    """Show the server's certificate, and trust it once you confirm its fingerprint."""
    settings, folder = choose_server(config, pki_dir, url=url, security=security)
    if not settings.verifies_server:
        raise UserError('no certificate is used with security "none"; leave that setting out')
    confirm_server(settings, folder, fingerprint)
    print(f"The server at {settings.url} is trusted.")


def confirm_server(settings: "OpcUaSettings", pki_dir: Path, fingerprint: str | None = None) -> None:
    """Trusts the server if it has `fingerprint`, or if the user says so. Does not ask about one that is trusted."""
    import asyncio

    from softsensor.adapters.opcua import certificates, login
    from softsensor.adapters.opcua.settings import check_fingerprint

    if not settings.verifies_server:
        return
    digits = fingerprint and check_fingerprint(fingerprint)
    certificate = login.server_certificate(asyncio.run(login.find_endpoint(settings)))
    is_trusted = certificates.is_trusted(certificate, settings, pki_dir)
    if is_trusted and not digits:
        return
    _show(f"The server at {settings.url} has this certificate:", certificate, err=True)
    if digits and not certificates.has_fingerprint(certificate, digits):
        raise UserError("that is not the fingerprint that you gave; check the address, and the server's own settings")
    if is_trusted:
        return
    if settings.server_fingerprint:
        raise UserError("the config pins another certificate; if this one is right, change server_fingerprint")
    if not digits and not _agrees("Do the server's own settings show the same fingerprint?"):
        raise UserError("the server is not trusted; compare the fingerprint, then confirm it or give --fingerprint")
    certificates.trust(pki_dir, certificate)


def choose_server(config: Path | None, pki_dir: Path | None, **options: object) -> "tuple[OpcUaSettings, Path]":
    """The config's settings, with any options that were given laid over them."""
    from pydantic import ValidationError

    from softsensor.adapters.opcua.settings import OpcUaSettings

    settings, folder = _configured(config, pki_dir)
    chosen = (settings.model_dump() if settings else {}) | {k: v for k, v in options.items() if v is not None}
    if "url" not in chosen:
        raise UserError("no server is given; give its address, or --config")
    try:
        return OpcUaSettings.model_validate(chosen), folder
    except ValidationError as error:
        faults = (": ".join([*map(str, f["loc"]), f["msg"].removeprefix("Value error, ")]) for f in error.errors())
        raise UserError("\n".join(faults)) from None


def printable(text: str) -> str:
    """A server's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _configured(config: Path | None, pki_dir: Path | None) -> "tuple[OpcUaSettings | None, Path]":
    if config is None:
        return None, pki_dir or Path("state", "pki")
    from softsensor.config import load

    loaded = load(config)
    return loaded.opcua, pki_dir or loaded.pki_dir


def _agrees(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:  # there is no one to ask
        return False


def _show(title: str, certificate: "Certificate", err: bool = False) -> None:
    from softsensor.adapters.opcua.certificates import describe

    lines = (f"  {key:8} {printable(text)}" for key, text in describe(certificate).items())
    typer.echo("\n".join([title, *lines]), err=err)

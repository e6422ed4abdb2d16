"""Finds the node ids for a config."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from softsensor.cli.commands.commission import cert
from softsensor.cli.config_file import config_here
from softsensor.cli.output import AsJson
from softsensor.cli.plant_options import OptionalConfig

if TYPE_CHECKING:
    from softsensor.adapters.opcua.browsing import Listing

app = typer.Typer()


@app.command(rich_help_panel="Commission")
def browse(
    url: cert.Url = None,
    search: Annotated[str, typer.Option(help="Only tags whose path or node id has all of these words.")] = "",
    root: Annotated[str, typer.Option(help="Start below this node id.", show_default="Objects")] = "i=85",
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most tags to list.")] = 500,
    config: OptionalConfig = None,
    server: cert.ServerName = "",
    security: cert.Security = None,
    user: cert.User = None,
    password_file: cert.PasswordFile = None,
    password_env: cert.PasswordEnv = None,
    user_certificate: cert.UserCertificate = None,
    user_key: cert.UserKey = None,
    fingerprint: cert.Fingerprint = None,
    pki_dir: cert.PkiDir = None,
    as_json: AsJson = False,
) -> None:
    """List or search an OPC UA server's tags, with node id, value and unit."""
    import asyncio

    from softsensor.adapters.opcua import browsing
    from softsensor.adapters.opcua.connection import open_best_session
    from softsensor.adapters.opcua.settings import check_node_id

    check_node_id(root)
    # A login that was set for one server must not be sent to another unasked.
    if not url:
        config = config or config_here()
    settings, folder = cert.choose_server(
        config,
        pki_dir,
        server,
        url=url,
        security=security,
        user=user,
        password_file=password_file,
        password_env=password_env,
        user_certificate=user_certificate,
        user_key=user_key,
    )
    cert.confirm_server(settings, folder, fingerprint)

    async def look() -> "Listing":
        async with open_best_session(settings, folder) as session:
            return await browsing.browse(session, search, root, limit)

    listing = asyncio.run(look())
    if as_json:
        print(json.dumps(asdict(listing)))
    else:
        _print_table(listing)
    if not listing.complete and len(listing.tags) == limit:
        print("There may be more; narrow it with --search or --root, or raise --limit.", file=sys.stderr)
    elif not listing.complete:
        print("There may be more, as not all of the tree could be read; narrow it with --root.", file=sys.stderr)
    elif not listing.tags:
        print("No tag was found; try fewer words, or a user with more rights.", file=sys.stderr)


def _print_table(listing: "Listing") -> None:
    """Plain columns that are never wrapped or cut, so that a node id can be copied."""
    rows = [["Tag", "Node id", "Value", "Unit", "Problem"]]
    for tag in listing.tags:
        value = f"{tag.value:.7g}" if isinstance(tag.value, float) else (tag.value or "")[:32]
        rows.append([cert.printable(cell) for cell in (tag.path, tag.node, value, tag.unit, tag.problem)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())

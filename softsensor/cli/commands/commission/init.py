"""softsensor init"""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softsensor.cli.commands.commission import cert
from softsensor.cli.config_file import CONFIG_HERE
from softsensor.cli.output import finish, table
from softsensor.cli.plant_options import NewConfigFile, check_outputs
from softsensor.core.times import rough_duration
from softsensor.endpoint import DEFAULT_STATE_DIR
from softsensor.errors import UserError

if TYPE_CHECKING:
    from softsensor.commissioning.drafting import Lookup
    from softsensor.config import Config

app = typer.Typer()

_MATCHES_SHOWN = 10
# In seconds. Few units take longer than two days to answer an input.
_LONG_LAG_RANGE = 2 * 86400


@app.command(rich_help_panel="Commission")
def init(
    url: Annotated[
        list[str] | None,
        typer.Argument(help="The OPC UA server, such as opc.tcp://plc1:4840. Two for a redundant pair."),
    ] = None,
    base: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="What `backtest --save-config` saved, or any config.")
    ] = None,
    config: NewConfigFile = CONFIG_HERE,
    node: Annotated[
        list[str] | None,
        typer.Option(metavar="INPUT=NODE", help="An input's node id, in place of a search. May be repeated."),
    ] = None,
    root: Annotated[str, typer.Option(metavar="NODE", help="Search below this node.", show_default="Objects")] = "i=85",
    server_name: Annotated[
        str, typer.Option("--server", metavar="NAME", help="Add or search a further server, under this name.")
    ] = "",
    security: cert.Security = None,
    user: cert.User = None,
    password_file: cert.PasswordFile = None,
    password_env: cert.PasswordEnv = None,
    user_certificate: cert.UserCertificate = None,
    user_key: cert.UserKey = None,
    fingerprint: cert.Fingerprint = None,
    lab_folder: Annotated[Path | None, typer.Option(metavar="DIR", help="Watch this folder for lab exports.")] = None,
    state_dir: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the store and certificates go.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the config, and keep the old one as .bak.")] = False,
) -> None:
    """Write a commented config. Given a server, it trusts it once you confirm, and finds each input's node."""
    import asyncio

    from softsensor.adapters.opcua.settings import check_node_id
    from softsensor.commissioning.drafting import draft, find_nodes
    from softsensor.config import load
    from softsensor.config.loading import validate
    from softsensor.config.writing import commented

    check_outputs([config], [])
    check_node_id(root)
    if config.exists() and not force:
        raise UserError(f"{config} exists; name another file with --config, or replace it with --force")
    nodes = dict(pair.partition("=")[::2] for pair in node or ())
    document = draft(load(base) if base else None, nodes, server_name)
    document["state_dir"] = state_dir.absolute() if state_dir else _state_dir(base, config)
    if lab_folder:
        if len(document["sensors"]) > 1:
            raise UserError("--lab-folder is for one sensor; set lab_files.folder for each in the config")
        next(iter(document["sensors"].values())).setdefault("lab_files", {})["folder"] = lab_folder.absolute()
    validate(document, "the config")
    files = {"password_file": password_file, "user_certificate": user_certificate, "user_key": user_key}
    login = {"url": url or None, "security": security, "user": user, "password_env": password_env}
    options = login | {key: path and path.absolute() for key, path in files.items()}
    lines: list[str] = []
    if "opcua" in document or any(options.values()) or fingerprint or server_name:
        server, pki_dir = cert.choose_server(base, document["state_dir"] / "pki", server_name, **options)
        cert.confirm_server(server, pki_dir, fingerprint)
        if server_name:
            document.setdefault("servers", {})[server_name] = server.model_dump(exclude_defaults=True)
        else:
            document["opcua"] = server.model_dump(exclude_defaults=True)
        if base or nodes:
            lines += _found(*asyncio.run(find_nodes(document, server_name, server, pki_dir, root)))
    written = validate(document, "the config")
    text = commented(written, config.parent)
    if config.exists():
        shutil.copy2(config, f"{config}.bak")
    config.write_text(text, encoding="utf-8")
    unwired = [
        name
        for sensor in written.sensors.values()
        for name, tag in sensor.inputs.items()
        if not (tag.node or tag.is_derived)
    ]
    searched_in_vain = bool(lines and unwired)
    finish(None, False, [*lines, *_next_steps(written, config, unwired)], is_fine=not searched_in_vain)


def _state_dir(base: Path | None, config: Path) -> Path:
    """A store that either file names stays in use."""
    from softsensor.config import load

    for path in filter(None, (base, config)):
        with suppress(UserError):
            named = load(path).state_dir
            if named.exists() or named != path.absolute().parent / DEFAULT_STATE_DIR:
                return named
    return config.absolute().parent / DEFAULT_STATE_DIR


def _found(lookups: "list[Lookup]", saw_all: bool) -> Iterator[str]:
    several = len({lookup.sensor for lookup in lookups}) > 1
    named = {f"{lookup.sensor} {lookup.input}" if several else lookup.input: lookup.matches for lookup in lookups}
    if found := [(name, matches[0]) for name, matches in named.items() if len(matches) == 1]:
        rows = [(name, tag.path, tag.value, tag.unit, tag.problem) for name, tag in found]
        yield from table(("Input", "Server's tag", "Value", "Unit", "Problem"), rows)
    for name, matches in named.items():
        if not matches:
            yield f"{name}: no tag has this name. Look for it with `softsensor browse --search WORDS`."
        elif len(matches) > 1:
            yield f"{name}: {len(matches)} tags have this name. Choose one, or narrow the search with --root."
            yield from (f"  {tag.node}  ({tag.path})" for tag in matches[:_MATCHES_SHOWN])
    if not saw_all:
        yield "Not all of the server's nodes could be searched, so a name may recur; narrow the search with --root."


def _next_steps(written: "Config", config: Path, unwired: list[str]) -> Iterator[str]:
    yield f"Wrote {config}."
    if not written.all_servers:
        yield "It has no server yet: fill in [opcua]."
    if unwired:
        yield f"No node yet for {', '.join(unwired)}: set each in the file, or repeat with --force --node INPUT=NODE."
    for name, sensor in written.sensors.items():
        if sensor.lag_range > _LONG_LAG_RANGE:
            yield (
                f"Can an input really take {rough_duration(sensor.lag_range)} to affect {name}? A lag_range so long "
                "comes from an export with few rows. If not, shorten it, and import tags with rows closer together."
            )
    option = "" if config == CONFIG_HERE else f" --config {config}"
    yield f"Next: softsensor import{option} --tags FILE --assays FILE, then check, then run."

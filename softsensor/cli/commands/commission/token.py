"""softsensor token"""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from softsensor.cli.client import local_user
from softsensor.cli.output import AsJson, finish, table
from softsensor.cli.plant_options import ConfigFile

if TYPE_CHECKING:
    from softsensor.adapters.store.store import Store

app = typer.Typer()
token = typer.Typer(no_args_is_help=True, help="Give people and systems access to the page and the API.")
app.add_typer(token, name="token", rich_help_panel="Commission")


def _open(config_file: Path) -> "Store":
    from softsensor.adapters.store.store import Store
    from softsensor.config import load

    config = load(config_file)
    return Store(config.state_dir, config.store, simulated=None)


@token.command()
def add(
    name: Annotated[str, typer.Argument(help="The audit log shows it.")],
    role: Annotated[Literal["viewer", "lab", "operator", "engineer"], typer.Option(help="Each includes those before.")],
    config: ConfigFile,
    as_json: AsJson = False,
) -> None:
    """Make a token and print it. It works at once, and cannot be shown again."""
    from softsensor.adapters.store.records.tokens import add_token

    with _open(config) as store:
        secret = add_token(store.records, name, role, f"local:{local_user()}", time.time())
    print(f"The {role} token for {name}. Keep it now: only its hash is stored.", file=sys.stderr)
    finish({"name": name, "role": role, "token": secret}, as_json, [secret])


@token.command()
def remove(name: str, config: ConfigFile, as_json: AsJson = False) -> None:
    """Withdraw a token, at once."""
    from softsensor.adapters.store.records.tokens import remove_token

    with _open(config) as store:
        remove_token(store.records, name, f"local:{local_user()}", time.time())
    finish({"name": name}, as_json, [f"The token for {name} no longer works."])


@token.command("list")
def list_tokens(config: ConfigFile, as_json: AsJson = False) -> None:
    """List the names and roles."""
    with _open(config) as store:
        tokens = [{"name": token.name, "role": token.role} for token in store.records.tokens()]
    finish(tokens, as_json, table(("name", "role"), (list(token.values()) for token in tokens)))

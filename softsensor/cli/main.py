"""Gathers the commands, and turns a user's error into a message and an exit code."""

import importlib
import json
import pkgutil
import sys
from types import ModuleType
from typing import Annotated

import typer

from softsensor import __version__
from softsensor.cli import commands
from softsensor.cli.output import NO_DAEMON, REFUSED
from softsensor.errors import NoDaemonError, UserError


def _command_modules() -> list[str]:
    """In the order of their own names, whatever their folder, as that is the order of the help."""
    folders = [importlib.import_module(name) for name in _modules_in(commands)]
    names = [name for folder in folders for name in _modules_in(folder)]
    return sorted(names, key=lambda name: name.rpartition(".")[2])


def _modules_in(package: ModuleType) -> list[str]:
    return [f"{package.__name__}.{module.name}" for module in pkgutil.iter_modules(package.__path__)]


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module_name in _command_modules():
    app.add_typer(importlib.import_module(module_name).app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Estimate a product's concentration from plant tags between lab assays."""


def _one_file_to_an_option(words: list[str]) -> list[str]:
    """A shell turns `--tags *.csv` into several names, and Typer takes one after each option."""
    spread: list[str] = []
    for word in words:
        if len(spread) > 2 and spread[0] != "read" and spread[-2] in ("--tags", "--assays") and word[:1] != "-":
            spread.append(spread[-2])
        spread.append(word)
    return spread


def main() -> None:
    try:
        app(_one_file_to_an_option(sys.argv[1:]), prog_name="softsensor")
    except (UserError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}; check the path, its permissions and the free space"
        print(f"error: {message}", file=sys.stderr)
        if "--json" in sys.argv:
            print(json.dumps({"error": message}))
        sys.exit(NO_DAEMON if isinstance(error, NoDaemonError) else REFUSED)

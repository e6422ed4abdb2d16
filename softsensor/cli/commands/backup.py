"""Back up the store, and restore it."""

from pathlib import Path
from typing import Annotated

import typer

from softsensor.cli.plant_options import ConfigFile

app = typer.Typer()


@app.command(rich_help_panel="Operate")
def backup(config: ConfigFile, destination: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy assays, models, samples and certificates to a folder. The daemon may keep running."""
    from softsensor.adapters.store.backup import back_up
    from softsensor.config import load

    back_up(load(config).state_dir, destination)
    print(f"Backed up to {destination}. It holds keys, so keep it private.")


@app.command(rich_help_panel="Operate")
def restore(config: ConfigFile, source: Annotated[Path, typer.Argument(help="A folder that backup wrote.")]) -> None:
    """Put a backup in place of the store, which is kept. Stop the daemon first."""
    from softsensor.adapters.store.backup import restore
    from softsensor.config import load

    state_dir = load(config).state_dir
    replaced = restore(source, state_dir)
    print(f"Restored {state_dir} from {source}.")
    if replaced:
        print(f"The former store is in {replaced}; delete it when you no longer need it.")

"""Back up the store, and restore it."""

import time
from pathlib import Path
from typing import Annotated

import typer

from softsensor.cli.client import local_user
from softsensor.cli.output import finish
from softsensor.cli.plant_options import ConfigFile

app = typer.Typer()


@app.command(rich_help_panel="Operate")
def backup(config: ConfigFile, destination: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy assays, models, samples and certificates to a folder. The daemon may keep running.

    Exits with 4 if the backup was made, but the store holds damaged rows.
    """
    from softsensor.adapters.store.backup import back_up
    from softsensor.config import load

    damage = back_up(load(config).state_dir, destination)
    lines = [f"Backed up to {destination}. It holds keys, so keep it private."]
    if damage:
        lines += ["The store is damaged, and so is this copy. Keep your earlier backups.", *map(str, damage)]
    finish(None, False, lines, is_fine=not damage)


@app.command(rich_help_panel="Operate")
def restore(config: ConfigFile, source: Annotated[Path, typer.Argument(help="A folder that backup wrote.")]) -> None:
    """Put a backup in place of the store, which is kept. Stop the daemon first."""
    from softsensor.adapters.store.backup import restore
    from softsensor.config import load

    state_dir = load(config).state_dir
    done = restore(source, state_dir, f"local:{local_user()}", time.time())
    lines = [f"Restored {state_dir} from {source}.", *done.notes]
    if done.replaced:
        lines.append(f"The former store is in {done.replaced}; delete it when you no longer need it.")
    if done.damage:
        lines += ["The backup holds damaged rows. An earlier one may not.", *map(str, done.damage)]
    finish(None, False, lines, is_fine=not done.damage)

"""The config of a command that is given none: the one that `init` wrote in this folder."""

from pathlib import Path

from softsensor.errors import UserError

CONFIG_HERE = Path("softsensor.toml")


def config_here() -> Path | None:
    return CONFIG_HERE if CONFIG_HERE.is_file() else None


def needed_config() -> Path:
    if found := config_here():
        return found
    raise UserError(f"there is no {CONFIG_HERE} in this folder; give --config, or write one with `softsensor init`")

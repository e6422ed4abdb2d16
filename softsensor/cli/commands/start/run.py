"""softsensor run"""

import os
import signal

import typer

from softsensor.cli.plant_options import ConfigFile

app = typer.Typer()


@app.command(rich_help_panel="Run")
def run(config: ConfigFile) -> None:
    """Run the daemon. SIGTERM stops it, and SIGHUP reloads the config."""
    # Until the daemon takes it over, SIGHUP would end the process. The config is yet to be read in any case.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Before numpy loads. The matrices are small, and idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from softsensor.adapters.systemd import start_logging

    start_logging()
    from softsensor.daemon import main

    main.run(config)

"""softsensor demo"""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from softsensor.cli.client import Client
from softsensor.cli.output import estimate
from softsensor.core.times import iso
from softsensor.errors import NoDaemonError, UserError

app = typer.Typer()

_COMMAND = (sys.executable, "-P", "-m", "softsensor")
_SPEED = 600
_DAYS = 30
_DAY = 86400
_PRINT_EVERY = 2.0


@app.command(rich_help_panel="Run")
def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of the page; 0 takes a free one.")] = 0,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
) -> None:
    """Run the daemon against a simulated evaporator, ten simulated minutes a second."""
    import socket

    from softsensor.simulator.process.campaign import seed_with_no_stop

    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        plant_port = probe.getsockname()[1]
    start = time.time() // 60 * 60
    # A plant that is being cleaned has no value to show.
    seed = seed_with_no_stop(start - _DAY, start + _DAY)
    with TemporaryDirectory(prefix="softsensor-demo-") as folder, suppress(KeyboardInterrupt):
        print(f"Simulating {_DAYS} days of history...", flush=True)
        config, token = _prepare(Path(folder), seed, start, plant_port, port)
        simulate = "simulate", "--lockstep", f"--speed={_SPEED}", f"--port={plant_port}", f"--start={iso(start)}"
        with _running(*simulate, f"--seed={seed}") as plant:
            assert plant.stdout is not None
            plant.stdout.readline()
            with _running("run", f"--config={config}") as daemon:
                _watch(
                    config, token, [plant, daemon], time.monotonic() + (float("inf") if seconds is None else seconds)
                )


def _prepare(folder: Path, seed: int, start: float, plant_port: int, page_port: int) -> tuple[Path, str]:
    from softsensor.adapters.store.records.tokens import add_token
    from softsensor.adapters.store.store import Store
    from softsensor.commissioning.importing import import_history
    from softsensor.config import load
    from softsensor.simulator import nodes, saving
    from softsensor.simulator.evaporator import Evaporator
    from softsensor.simulator.sources import LivePlant
    from softsensor.studies.plant import input_readings

    evaporator = Evaporator(seed, start - _DAYS * _DAY)
    history = evaporator.record(_DAYS)
    document = nodes.daemon_config(LivePlant(evaporator), nodes.server_url(plant_port), folder / "state")
    [(sensor, table)] = document["sensors"].items()
    table |= {"sample_period": "1min", "retune_every": "6h", "spec": [230, 250], "look_ahead": "15min", "tolerance": 8}
    saving.save_config(path := folder / "demo.toml", document | {"http": {"port": page_port}})
    config = load(path)
    settings = config.sensors[sensor]
    with Store(config.state_dir, config.store, simulated=True) as store:
        readings = input_readings(history.tags, settings)
        import_history(store, sensor, settings, readings, history.assays, "demo", "simulated history")
        return path, add_token(store.records, "demo", "engineer", "demo", start)


@contextmanager
def _running(*arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
    # In its own group, so that Ctrl-C stops the daemon first and the plant after it.
    with subprocess.Popen([*_COMMAND, *arguments], stdout=subprocess.PIPE, process_group=0) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


def _watch(config: Path, token: str, processes: "list[subprocess.Popen[bytes]]", until: float) -> None:
    client = None
    while time.monotonic() < until:
        if any(process.poll() is not None for process in processes):
            raise UserError("the simulator or the daemon has stopped; see the lines above")
        if client is None:
            try:
                client = Client(config, "", as_json=False)
            except NoDaemonError:
                time.sleep(0.1)
                continue
            print(f"\nThe page:  {client.url}/#token={token}")
            print(f"Commands:  {Path(sys.executable).with_name('softsensor')} status --config {config}")
            print("All values are simulated. Ctrl-C stops everything.\n", flush=True)
        sensor = client.get(client.sensor)
        if sensor["at"]:
            print(f"{sensor['at']}  {estimate(sensor)}  {sensor['status']}  {sensor['reason']}".rstrip(), flush=True)
        time.sleep(_PRINT_EVERY)

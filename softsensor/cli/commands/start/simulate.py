"""Gives the daemon a plant to run against."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softsensor.cli.progress import progress_bar
from softsensor.core.times import iso
from softsensor.errors import UserError

if TYPE_CHECKING:
    from collections.abc import Callable

    from softsensor.simulator.server import Simulator

app = typer.Typer()


@app.command(rich_help_panel="Study")
def simulate(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 4840,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the evaporator's disturbances.")] = 0,
    speed: Annotated[float, typer.Option(help="Times real time. With --lockstep, a limit; 0 is none.")] = 1.0,
    lockstep: Annotated[bool, typer.Option("--lockstep", help="Move time only as the daemon asks.")] = False,
    replay: Annotated[Path | None, typer.Option(metavar="DIR", help="Serve this tags.csv and assays.csv.")] = None,
    start: Annotated[
        str, typer.Option(metavar="TIME", help="When serving starts and --history ends. Default: now, or row 1.")
    ] = "",
    copies: Annotated[int, typer.Option(min=0, help="Also serve this many copies of the tags.")] = 0,
    history: Annotated[Path | None, typer.Option(metavar="DIR", help="Write history here, and do not serve.")] = None,
    days: Annotated[float, typer.Option(help="Length of --history.")] = 30,
    save_config: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a config for `run`.")] = None,
    lab_input: Annotated[bool, typer.Option("--lab-input", help="Make Lin a lab result in place of a tag.")] = False,
    pump: Annotated[bool, typer.Option("--pump", help="Add the feed pump's On/Off state.")] = False,
    grades: Annotated[bool, typer.Option("--grades", help="Make three grades in turn, named by a tag.")] = False,
    analyser: Annotated[bool, typer.Option("--analyser", help="Add a biased analyser on the product.")] = False,
    analyser_fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND,TIME,AMOUNT",
            help="Add the analyser, with this fault: fail or freeze for a duration, spike or recalibration by g/L.",
        ),
    ] = None,
) -> None:
    """Serve a simulated evaporator, or a recorded plant, over OPC UA (loopback only, no security)."""
    from softsensor.simulator import nodes, options, saving
    from softsensor.simulator.analyser import AnalyserSettings
    from softsensor.simulator.evaporator import Evaporator
    from softsensor.simulator.signals import NO_SIGNALS, Signals
    from softsensor.simulator.sources import LivePlant, read_replay

    if replay and history:
        raise UserError("--history is made by the evaporator, not from a replay; leave out one of them")
    if history and save_config and not port:
        raise UserError("a config cannot name port 0; give the --port that you will serve on")
    faults = tuple(map(options.parse_fault, analyser_fault or ()))
    signals = Signals(lab_input, pump, AnalyserSettings(faults=faults) if analyser or faults else None, grades)
    if replay and signals != NO_SIGNALS:
        raise UserError("a replay has only its own tags; leave out --replay, or the options that add a signal")
    at = options.parse_time(start, "--start") if start else None
    this_minute = time.time() // 60 * 60
    source = read_replay(replay, at) if replay else LivePlant(Evaporator(seed, at or this_minute, signals=signals))

    def write_config(url: str) -> None:
        if save_config:
            state_dir = save_config.absolute().with_name(f"{save_config.stem}-state")
            saving.save_config(save_config, nodes.daemon_config(source, url, state_dir, copies))

    if history:
        with progress_bar("Simulating") as progress:
            assays = saving.save_history(history, days, seed, source.start, progress, signals)
        write_config(nodes.server_url(port))
        print(f"Wrote {days:g} simulated days with {assays} assays to {history}.")
        print(f"The same plant goes on with: {options.resume_command(seed, source.start, signals)}")
    else:
        from softsensor.simulator.server import Simulator

        _serve(Simulator(source, port, speed=speed, lockstep=lockstep, copies=copies), write_config)


def _serve(simulator: "Simulator", on_listening: "Callable[[str], None]") -> None:
    import asyncio
    import logging
    import signal

    async def announce_end() -> None:
        await simulator.ended.wait()
        print(f"The replay has ended at {iso(simulator.now)}; its tags are now bad.", flush=True)

    async def serve() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with simulator:
            on_listening(simulator.url)
            what = f"simulated {simulator.source.name} from {iso(simulator.source.start)}"
            print(f"Ready at {simulator.url} (loopback only, no security): {what}. Ctrl-C stops it.", flush=True)
            announcing = asyncio.create_task(announce_end())
            await stop.wait()
            announcing.cancel()

    # It would log a traceback for a taken port, and for each client that is killed.
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    asyncio.run(serve())

"""The daemon as a process: its store, its signals, and what it tells systemd."""

import asyncio
import gc
import logging
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from softsensor.adapters import heap, systemd
from softsensor.adapters.store.store import Store
from softsensor.config import Config, load
from softsensor.daemon.api.server import serving
from softsensor.daemon.service import Daemon
from softsensor.errors import UserError

log = logging.getLogger(__name__)

_STOP_WITHIN = 9.0


def run(config_file: Path) -> None:
    heap.use_one_heap()
    reload_wanted = asyncio.Event()
    # From before the config is read, so that a reload asked for during the start is not lost.
    signal.signal(signal.SIGHUP, lambda *_: reload_wanted.set())
    config = load(config_file, live=True)
    with Store(config.state_dir, config.store, config.simulated) as store:
        store.lock()
        asyncio.run(_serve(config, config_file.absolute(), store, reload_wanted))


async def _serve(config: Config, config_file: Path, store: Store, reload_wanted: asyncio.Event) -> None:
    daemon = Daemon(config, config_file, store)
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(stop_signal, _stop, stop)
    loop.add_signal_handler(signal.SIGHUP, reload_wanted.set)
    try:
        async with serving(daemon, daemon.start) as url:
            # What is loaded by now stays, so the collector need not pause the loop to look at it.
            gc.freeze()
            data = " on simulated data" if config.simulated else ""
            log.info("running %d sensor(s)%s at %s", len(daemon.runners), data, url)
            systemd.notify("READY=1", f"STATUS=Serving at {url}")
            daemon.supervise("reloads", lambda: _reload_on_request(daemon, reload_wanted))
            await daemon.run(stop)
    finally:
        await daemon.close()
    log.info("stopped")


def _stop(stop: asyncio.Event) -> None:
    stop.set()
    systemd.notify("STOPPING=1")
    # The store is safe at any moment, so a server that hangs is not waited for.
    deadline = threading.Timer(_STOP_WITHIN, os._exit, [0])
    deadline.daemon = True
    deadline.start()


async def _reload_on_request(daemon: Daemon, wanted: asyncio.Event) -> None:
    while await wanted.wait():
        wanted.clear()
        systemd.notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        # A UserError is already among the daemon's problems.
        with daemon.problems.guard("reload", "the reload failed"), suppress(UserError):
            await daemon.reload("SIGHUP")
        systemd.notify("READY=1")

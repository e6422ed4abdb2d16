"""A simulated year in lockstep, with assays, cleanings, retunes and retention."""

import time
from datetime import datetime

import numpy as np
import psutil

from tests.support.daemon import Simulator, evaporator_daemon

# By how much the most by the end may exceed the most in the first three quarters: a share, plus an amount.
ALLOWED = {"memory in MB": (0.03, 2), "threads": (0, 2), "open files": (0, 4), "samples in MB": (0.1, 0.2)}
_GIVE_UP_AFTER = 3600.0


def year(folder, days=365, sample_period="5min", keep="30d"):
    sensor, rows = {"sample_period": sample_period, "retune_every": "7d"}, []
    with (
        Simulator(folder, "--lockstep", "--speed=0", "--start=2026-01-01") as plant,
        evaporator_daemon(folder, plant, sensor=sensor, store={"keep": keep}) as daemon,
    ):
        # The plant does not wait for training, so on a busy machine a short run could end before the first model.
        daemon.wait_for(lambda view: view["model"], 180)
        start = datetime.fromisoformat(daemon.get("/status")["now"]).timestamp()
        process, day, deadline = psutil.Process(daemon.process.pid), 0, time.monotonic() + _GIVE_UP_AFTER
        while day < days and time.monotonic() < deadline:
            time.sleep(0.2)
            status = daemon.get("/status")
            day = (datetime.fromisoformat(status["now"]).timestamp() - start) / 86400
            samples = (daemon.config.state_dir / "samples.db").stat().st_size
            rows.append((day, process.memory_info().rss / 1e6, process.num_threads(), process.num_fds(), samples / 1e6))
        [view] = status["sensors"]
        retunes = len(daemon.get("models", limit=1000))
        daemon.stop()
    at, *columns = np.array(rows).T
    levels = {
        name: (column[at < 0.75 * days].max(), column.max()) for name, column in zip(ALLOWED, columns, strict=True)
    }
    misses = [
        f"{name} grew" for name, (was, now) in levels.items() if now > was * (1 + ALLOWED[name][0]) + ALLOWED[name][1]
    ]
    if day < days or view["missed_samples"] or not view["model"]:
        misses.append("it did not run the whole time with a model and no missed sample")
    records = (daemon.config.state_dir / "records.db").stat().st_size / 1e6
    listed = ", ".join(f"{name} {was:.4g} → {now:.4g}" for name, (was, now) in levels.items())
    figures = f"{day:.0f} days, {retunes} retunes; most by ¾ → by the end: {listed}; records {records:.1f} MB"
    return figures, misses

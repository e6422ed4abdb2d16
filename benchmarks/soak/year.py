"""A simulated year in lockstep, with assays, cleanings, retunes and retention."""

import time
from datetime import datetime

import numpy as np
import psutil

from tests.support.daemon import Simulator, evaporator_daemon

# The training set and the store of samples are still filling in the first quarter, so growth counts from its end.
WARM_UP_SHARE = 0.25
# Growth is measured from the first to the last of this many stretches after the warm-up. Of a year, each is a month.
STRETCHES = 9
# These allow for the allocator's and SQLite's slack, and for the threads and pipes of a retune that is under way.
ALLOWED_GROWTH = {"memory in MB": 5, "threads": 2, "open files": 4, "samples in MB": 0.3}
# The plant does not wait for training, so fewer retunes finish than the weekly schedule asks for.
MOST_DAYS_FOR_A_RETUNE = 30
_GIVE_UP_AFTER = 3600.0


def year(folder, days=365, sample_period="5min", keep="30d"):
    sensor = {"sample_period": sample_period, "retune_every": "7d"}
    needed_retunes = days // MOST_DAYS_FOR_A_RETUNE
    days_run, usage = [], []
    with (
        Simulator(folder, "--lockstep", "--speed=0", "--start=2026-01-01") as plant,
        evaporator_daemon(folder, plant, sensor=sensor, store={"keep": keep}) as daemon,
    ):
        daemon.wait_for(lambda view: view["model"], 180)
        start, models_at_start = _simulated_time(daemon), _model_count(daemon)
        deadline = time.monotonic() + _GIVE_UP_AFTER
        while time.monotonic() < deadline:
            time.sleep(0.2)
            days_run.append((_simulated_time(daemon) - start) / 86400)
            usage.append(_usage(daemon))
            # On a busy machine, the run goes on until the retunes have caught up.
            if days_run[-1] >= days and _model_count(daemon) - models_at_start >= needed_retunes:
                break
        view, retunes = daemon.get(), _model_count(daemon) - models_at_start
        daemon.stop()
    levels = {name: early_and_late(days_run, [row[name] for row in usage]) for name in ALLOWED_GROWTH}
    records = (daemon.config.state_dir / "records.db").stat().st_size / 1e6
    listed = ", ".join(f"{name} {early:.4g} → {late:.4g}" for name, (early, late) in levels.items())
    figures = f"{days_run[-1]:.0f} days, {retunes} retunes, records {records:.1f} MB; early → late: {listed}"
    verdicts = {
        "it runs to the end with a model": days_run[-1] >= days and bool(view["model"]),
        "no sample is missed": view["missed_samples"] == 0,
        "it retunes": retunes >= needed_retunes,
    }
    return figures, verdicts | growth_verdicts(levels)


def early_and_late(days, values):
    """The usual level just after the warm-up, and at the end. They are medians, so that a peak cannot hide a leak."""
    settled = np.array(values)[np.array(days) >= WARM_UP_SHARE * days[-1]]
    length = max(1, len(settled) // STRETCHES)
    return float(np.median(settled[:length])), float(np.median(settled[-length:]))


def growth_verdicts(levels):
    return {f"no growth of {name}": late - early <= ALLOWED_GROWTH[name] for name, (early, late) in levels.items()}


def _usage(daemon):
    process = psutil.Process(daemon.process.pid)
    return {
        "memory in MB": process.memory_info().rss / 1e6,
        "threads": process.num_threads(),
        "open files": process.num_fds(),
        "samples in MB": (daemon.config.state_dir / "samples.db").stat().st_size / 1e6,
    }


def _simulated_time(daemon):
    return datetime.fromisoformat(daemon.get("/status")["now"]).timestamp()


def _model_count(daemon):
    return len(daemon.get("models", limit=1000))

"""The serving half of a redundant pair fails, in turn in each way, under a daemon that writes back."""

import time
from contextlib import contextmanager

import numpy as np

from softsensor.core.records import Status
from tests.support import live_toy
from tests.support.node_opcua import node_id, pair_settings
from tests.support.servers import wait_until

FAIL_OVER_WITHIN = 10.0
_PERIOD = 0.25
# A read that was under way as the fault began is stamped before it; this allows for the stamp's rounding.
_MARGIN = 0.01


@contextmanager
def _killed(server):
    server.kill()
    yield
    server.start()


@contextmanager
def _frozen(server):
    server.freeze()
    yield
    server.thaw()


@contextmanager
def _suspended(server):
    server.set_state("Suspended")
    yield
    server.set_state("Running")


@contextmanager
def _at_level(server, level):
    server.set_service_level(level)
    yield
    server.set_service_level(255)


# With all but the first two, the server goes on giving its last values as good.
_FAULTS = (
    _killed,
    _frozen,
    _suspended,
    lambda server: _at_level(server, 0),
    lambda server: _at_level(server, 1),
    lambda server: _at_level(server, 100),
)


def failover(folder, count=50):
    sensor = {"sample_period": _PERIOD, "write_back": {role: node_id(role) for role in live_toy.OUTPUTS}}
    sensor |= live_toy.STILL_INPUTS
    delays, marks = [], []
    with live_toy.server(folder / "first") as first, live_toy.server(folder / "second") as second:
        opcua = live_toy.settings_table(pair_settings(first, second))
        with live_toy.daemon(folder, first, sensor=sensor, opcua=opcua) as daemon:
            daemon.wait_for(lambda view: view["status"] == "good")
            for turn in range(count):
                wait_until(lambda: not daemon.get("/status")["problems"])
                is_first_serving = daemon.get("/status")["servers"][0]["address"] == first.url
                serving, standby = (first, second) if is_first_serving else (second, first)
                # Only the standby gets the new value, so that a reading from the failed server can be told apart.
                mark = live_toy.STEADY["c"] + 1e-4 * (turn + 1)
                standby.set({"c": mark})
                serving.take_writes()
                wait_until(serving.take_writes)
                standby.take_writes()
                began = time.time()
                with _FAULTS[turn % len(_FAULTS)](serving):
                    marks.append((time.time(), mark))
                    _wait_for_good_round(standby)
                    delays.append(time.time() - began)
                    time.sleep(4 * _PERIOD)
                serving.set({"c": mark})
            daemon.stop()
            with daemon.open_store() as store:
                shown = store.samples.predictions("toy", marks[0][0])
                rows = store.samples.readings("toy", ("c",), marks[0][0])
    is_good = shown.status == Status.GOOD.code
    good = shown.times[is_good]
    c = rows.values[np.searchsorted(rows.times, good), 0]
    stale = np.zeros(len(good), bool)
    for failed_at, mark in marks:
        stale |= (good > failed_at + _MARGIN) & (c < mark)
    in_time = sum(delay <= FAIL_OVER_WITHIN for delay in delays)
    figures = (
        f"{in_time} of {count} failovers within {FAIL_OVER_WITHIN:g} s: a good value was written to the other server "
        f"within {max(delays):.1f} s (median {np.median(delays):.1f} s); "
        f"{stale.sum()} of {len(good)} good values were stale, and {(~is_good).sum()} samples were not good"
    )
    return figures, {"every failover is in time": in_time == count, "no stale value is good": not stale.any()}


def _wait_for_good_round(server):
    wait_until(lambda: ("status", Status.GOOD.code) in [write[:2] for write in server.take_writes()])

"""The OPC UA server is killed, frozen and renumbered under a daemon that writes back."""

import random
import time

import numpy as np

from softsensor.core.records import Status
from softsensor.core.times import iso
from tests.support import live_toy
from tests.support.node_opcua import node_id

RECOVER_WITHIN = 10.0
# A read that was under way as the fault began is stamped before it; this allows for the stamp's rounding.
_MARGIN = 0.01


def _kill(plc, pause):
    plc.kill()
    down = time.time()
    time.sleep(pause)
    # It may answer some time before it reports that it is up.
    up = time.time()
    plc.restart(namespaces_before=(plc.options["namespaces_before"] + 1) % 3)
    return down, up


def _freeze(plc, pause):
    plc.freeze()
    down = time.time()
    time.sleep(pause)
    # A read that still waits for its answer gets a fresh one.
    up = time.time() - plc.settings().timeout
    plc.thaw()
    return down, up


def _renumber(plc, pause):
    plc.shift_namespace()
    return time.time(), time.time()


def server_faults(folder, count=50, longest_pause=6.0):
    rng = random.Random(0)
    outages, returns, marks = [], [], []
    sensor = live_toy.STILL_INPUTS | {"write_back": {role: node_id(role) for role in live_toy.OUTPUTS}}
    with live_toy.server(folder) as plc, live_toy.daemon(folder, plc, sensor=sensor) as daemon:
        daemon.wait_for(lambda view: view["status"] == "good")
        for turn in range(count):
            fault = (_kill, _freeze, _renumber)[turn % 3]
            outages.append(fault(plc, rng.uniform(0.5, 1) * longest_pause))
            back = time.time()
            # Each fault is followed by a new value, so that a reading from before it can be told apart.
            mark = live_toy.STEADY["c"] + 1e-4 * (turn + 1)
            plc.set({"c": mark})
            marks.append((time.time(), mark))
            plc.take_writes()
            daemon.wait_for(lambda view, back=back: view["status"] == "good" and view["at"] > iso(back + 1)[:19])
            daemon.wait_for(lambda view: bool(plc.take_writes()))
            returns.append(back)
        daemon.stop()
        with daemon.open_store() as store:
            shown = store.samples.predictions("toy")
            rows = store.samples.readings("toy", ("a", "c"), shown.times[0])
    good = shown.times[shown.status == Status.GOOD.code]
    # The server is away for most of the trial, so the window is often too empty for the value to be good at once.
    has_a_value = shown.times[np.isin(shown.status, [Status.GOOD.code, Status.UNCERTAIN.code])]
    recoveries = has_a_value[has_a_value.searchsorted(returns)] - returns
    until_good = good[good.searchsorted(returns)] - returns
    doubts = {one.reason for one in shown if one.status is Status.UNCERTAIN}
    a, c = rows.values[np.searchsorted(rows.times, good)].T
    stale = a != live_toy.STEADY["a"]  # so it came from another node
    for (down, up), (set_at, mark) in zip(outages, marks, strict=True):
        in_the_outage = (good > down + _MARGIN) & (good < up - 0.5)
        from_before_the_mark = (good > set_at + _MARGIN) & (c < mark)
        stale |= in_the_outage | from_before_the_mark
    figures = (
        f"{count} faults: publishing again within {max(recoveries):.1f} s (median {np.median(recoveries):.1f} s), "
        f"and good within {max(until_good):.1f} s (uncertain for: {sorted(doubts) or 'nothing'}); "
        f"{stale.sum()} of {len(good)} good values were stale or from a wrong node"
    )
    return figures, {
        f"it recovers within {RECOVER_WITHIN:g} s": max(recoveries) <= RECOVER_WITHIN,
        "no stale value is good": not stale.any(),
    }

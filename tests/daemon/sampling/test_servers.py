"""The real daemon on several real servers."""

import signal
import time

import numpy as np
import pytest

from softsensor.core.signals.readings import Quality
from tests.support import live_toy
from tests.support.daemon import Daemon
from tests.support.live_toy import settings_table
from tests.support.node_opcua import NodeServer, node_id
from tests.support.servers import wait_until


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with (
        NodeServer(tmp_path_factory.mktemp("dcs"), {"T1": 1.0} | live_toy.OUTPUTS) as dcs,
        NodeServer(tmp_path_factory.mktemp("skid"), {"T1": 2.0} | live_toy.OUTPUTS) as skid,
    ):
        yield dcs, skid


def document(dcs, skid, timeout):
    on_dcs = {"dcs": {"node": node_id("T1")}}
    on_skid = {"skid": {"node": node_id("T1"), "server": "skid"}}
    write_back = {"value": node_id("value"), "heartbeat": node_id("heartbeat"), "server": "skid"}
    period = {"sample_period": "0.1s", "lag_range": "2min"}
    return {
        "opcua": settings_table(dcs.settings(timeout=timeout)),
        "servers": {"skid": settings_table(skid.settings(timeout=timeout))},
        "sensors": {
            "mixed": period | {"inputs": on_dcs | on_skid},
            "apart": period | {"inputs": on_dcs, "write_back": write_back},
        },
    }


def values(view):
    return [tag["value"] for tag in view["inputs"]]


def test_a_frozen_server_holds_up_no_sensor_that_does_not_read_from_it(tmp_path, servers):
    dcs, skid = servers
    with Daemon(tmp_path, document(dcs, skid, timeout=25)) as daemon:
        daemon.wait_for(lambda view: values(view) == [1, 2])
        wait_until(skid.take_writes)
        assert dcs.take_writes() == []
        skid.freeze()
        try:
            for number in (3, 4, 5):
                dcs.set({"T1": number})
                wait_until(lambda number=number: values(daemon.get("/sensors/apart")) == [number], 20)
            # The mixed sensor's read has not yet timed out, so the other one did not wait for it.
            assert values(daemon.get())[1] == 2
        finally:
            skid.thaw()
            dcs.set({"T1": 1})
        daemon.wait_for(lambda view: values(view) == [1, 2])


def test_one_server_that_is_away_is_named_and_its_gap_is_filled(tmp_path, servers):
    dcs, skid = servers
    with Daemon(tmp_path, document(dcs, skid, timeout=5)) as daemon:
        wait_until(lambda: "mixed: there is no history to fill a gap from" in daemon.log())  # the one before the start
        skid.set_state("Suspended")
        daemon.wait_for(lambda view: values(view) == [1, None])
        lost_at = time.time()
        said = daemon.command("status", code=4).stdout
        assert all(words in said for words in (f"OPC UA: connected to {dcs.url}", "OPC UA skid: not connected"))
        assert "Problem: server skid: " in said
        metrics = daemon.http.get("/metrics").text
        assert 'softsensor_opcua_connected{server="skid"} 0.0' in metrics
        assert "softsensor_opcua_connected 1.0" in metrics
        time.sleep(3)  # The gap must be long enough to be worth filling.
        skid.add_history("T1", [(lost_at - 1, 7), (lost_at + 1, 7)])
        back_at = time.time()
        skid.set_state("Running")
        wait_until(lambda: "mixed: filled the gap" in daemon.log())
        daemon.stop()
        with daemon.open_store() as store:
            rows = store.samples.readings("mixed", ("dcs", "skid"), lost_at + 1, back_at - 1)
    assert (rows.quality == Quality.GOOD).all()
    assert np.unique(rows.values, axis=0).tolist() == [[1, 7]]


def test_it_samples_again_after_it_was_suspended_for_longer_than_the_timeout(tmp_path, servers):
    dcs, skid = servers
    with Daemon(tmp_path, document(dcs, skid, timeout=0.5)) as daemon:
        for number in (6, 7, 1):
            # The answers to requests that are under way then arrive while it is suspended.
            dcs.delay({"T1": 0.2})
            time.sleep(0.2)
            daemon.process.send_signal(signal.SIGSTOP)
            time.sleep(1)
            dcs.delay({})
            dcs.set({"T1": number})
            daemon.process.send_signal(signal.SIGCONT)
            daemon.wait_for(lambda view, number=number: values(view) == [number, 2])
        assert daemon.http.get("/healthz").status_code == 200

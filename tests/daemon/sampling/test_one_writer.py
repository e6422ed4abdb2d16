"""Two real daemons that are given the same write-back nodes."""

import pytest

from tests.support import live_toy
from tests.support.daemon import Daemon
from tests.support.node_opcua import node_id
from tests.support.servers import wait_until

WRITE_BACK = {role: node_id(role) for role in live_toy.OUTPUTS}


@pytest.fixture
def plc(tmp_path):
    with live_toy.server(tmp_path, secure=False) as plc:
        yield plc


def collecting_daemon(folder, plc):
    folder.mkdir()
    sensor = {"sample_period": "0.2s", "inputs": {"a": {"node": node_id("a")}}, "write_back": WRITE_BACK}
    opcua = live_toy.settings_table(plc.settings(timeout=30))
    return Daemon(folder, {"opcua": opcua, "store": {"max_megabytes": 10}, "sensors": {"toy": sensor}})


def next_writes(plc, count):
    writes = []
    wait_until(lambda: writes.extend(plc.take_writes()) or len(writes) >= count)
    return [write[:2] for write in writes]


def test_the_second_daemon_alarms_and_never_writes_and_check_finds_the_first(tmp_path, plc):
    second = collecting_daemon(tmp_path / "second", plc)
    with collecting_daemon(tmp_path / "first", plc) as first:
        writes = next_writes(plc, 6)
        assert "another program" not in first.command("check").stdout
        assert "another program writes to the heartbeat node" in second.command("check", code=1).stdout
        with second:
            second.wait_for(lambda view: any("another program writes" in problem for problem in view["problems"]))
            assert "another program" in second.command("check", code=1).stdout
            assert second.stop() == 0
        first.document["sensors"]["toy"]["unit"] = "g/L"
        first.configure(first.document)
        first.post("/reload")
        writes += next_writes(plc, 1) + next_writes(plc, 6)
        assert first.get()["problems"] == []
        beats = [value for role, value in writes if role == "heartbeat"]
        assert beats == list(range(1, len(beats) + 1))
        assert {value for role, value in writes if role == "status"} == {3}

        # After a kill the nodes are still marked as in use, but the daemon knows them as its own.
        first.kill()
        plc.take_writes()
        first.start()
        next_writes(plc, 3)
        assert "left in use" not in first.log()

        del first.document["sensors"]["toy"]["write_back"]
        first.configure(first.document)
        first.post("/reload")
        assert next_writes(plc, 3)[-2] == ("status", 5)

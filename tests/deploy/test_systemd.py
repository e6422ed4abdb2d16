"""The unit file, the notify protocol on a real socket, and the journal's log."""

import logging
import os
import re
import shlex
import signal
import socket
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from softsensor.adapters import systemd
from softsensor.adapters.store.database import SAMPLES
from tests.support.daemon import Daemon, command
from tests.support.servers import free_port, program

UNIT = (Path(__file__).parents[2] / "systemd/softsensor.service").read_text()


def analyze(tmp_path, *arguments):
    """With the command where it is here, not where it is installed."""
    unit = tmp_path / "softsensor.service"
    unit.write_text(UNIT.replace("/opt/softsensor/current/bin/softsensor", sys.executable))
    return subprocess.run([program("systemd-analyze"), *arguments, unit], capture_output=True, text=True)


def test_the_unit_verifies_with_no_warning(tmp_path):
    done = analyze(tmp_path, "verify", "--recursive-errors=no")
    assert done.returncode == 0, done.stderr
    assert "softsensor" not in done.stderr


def test_the_unit_has_an_exposure_of_two_at_most(tmp_path):
    done = analyze(tmp_path, "security", "--offline=true", "--threshold=20")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def manager():
    """The service manager's socket."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0softsensor-{uuid.uuid4()}")
        listener.settimeout(30)
        yield listener


def hear(manager, wanted):
    """The messages up to one that starts as wanted."""
    heard = []
    while not heard or not heard[-1].startswith(wanted):
        heard.append(manager.recv(4096).decode())
    return heard


def test_a_life_under_systemd_with_the_plant_away(tmp_path, manager):
    document = {
        "opcua": {"url": f"opc.tcp://127.0.0.1:{free_port()}", "security": "none"},
        "influxdb": {"url": f"http://127.0.0.1:{free_port()}", "api": "v1"},
        "sensors": {"Lout": {"sample_period": "0.1s", "inputs": {"T1": {"node": "ns=2;s=T1"}}}},
    }
    environment = os.environ | {"NOTIFY_SOCKET": f"@{manager.getsockname()[1:].decode()}", "JOURNAL_STREAM": "8:1"}
    with Daemon(tmp_path, document, environment) as daemon:
        assert hear(manager, "READY=1") == [f"READY=1\nSTATUS=Serving at {daemon.url}"]
        hear(manager, "WATCHDOG=1")

        daemon.process.send_signal(signal.SIGHUP)
        assert re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=\d+", hear(manager, "RELOADING=1")[-1])
        hear(manager, "READY=1")

        reload = shlex.split(re.search(r"^ExecReload=(.*)", UNIT, re.M)[1])[1:-1]
        command(*reload, daemon.config_file)
        daemon.configure(document | {"no_such_key": 1})
        assert "no_such_key" in command(*reload, daemon.config_file, code=1).stderr

        # Two faults last, over twenty more samples, and nothing more is said of them.
        said = daemon.log()
        _drain(manager)
        for _ in range(3):
            hear(manager, "WATCHDOG=1")
        assert daemon.log() == said
        assert all(re.match(r"<[346]>", line) for line in said.splitlines())
        assert re.search(r"^<4>.*Points wait on disk", said, re.M)

        _watchdog_starves_while_sampling_is_stuck(daemon, manager)
        assert daemon.stop() == 0
        hear(manager, "STOPPING=1")


def _drain(manager, quiet_for=0.01):
    """False if messages never pause for that long."""
    manager.settimeout(quiet_for)
    try:
        for _ in range(20):
            manager.recv(4096)
    except TimeoutError:
        return True
    finally:
        manager.settimeout(30)
    return False


def _watchdog_starves_while_sampling_is_stuck(daemon, manager):
    with closing(sqlite3.connect(SAMPLES.path(daemon.config.state_dir), isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        assert _drain(manager, quiet_for=2.5)
        assert daemon.get("/sensors") == ["Lout"]
    hear(manager, "WATCHDOG=1")


def test_notify_reaches_a_path_and_never_blocks_or_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    systemd.notify("READY=1")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("notify")
        for count in range(2000):  # more than its queue holds
            systemd.notify("WATCHDOG=1", f"STATUS={count}")
        assert listener.recv(4096) == b"WATCHDOG=1\nSTATUS=0"


def test_a_message_is_said_once_in_ten_minutes(monkeypatch):
    once = systemd.SayOnce()

    def passes(at, message):
        monkeypatch.setattr(systemd.time, "monotonic", lambda: at)
        return once.filter(logging.makeLogRecord({"msg": message}))

    assert [passes(*said) for said in [(0, "a"), (1, "a"), (2, "b"), (599, "a"), (600, "a")]] == [1, 0, 1, 0, 1]

"""The commands' client, against a daemon of another release."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from softsensor.cli.client import Client
from softsensor.errors import UserError


@pytest.fixture
def daemon_of_release(monkeypatch):
    status = {"timezone": "UTC"}

    class Status(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(status).encode())

    with HTTPServer(("127.0.0.1", 0), Status) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("SOFTSENSOR_URL", f"http://127.0.0.1:{server.server_port}")
        yield lambda version: status.update(version=version)
        server.shutdown()


def test_a_daemon_that_was_not_restarted_after_an_upgrade_is_named(daemon_of_release):
    daemon_of_release("0.1.0")
    with pytest.raises(UserError, match=r"still release 0\.1\.0.*restart the daemon"):
        Client(None, "", as_json=False)
    assert Client(None, "", as_json=True).get("/status")["version"] == "0.1.0"


def test_a_newer_daemon_is_used(daemon_of_release):
    daemon_of_release("0.10.0")
    assert Client(None, "", as_json=False).get("/status")["version"] == "0.10.0"

"""Stands in for InfluxDB 2 and 3, to give the error replies that their manuals describe."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from softsensor.adapters.influx.settings import InfluxSettings


@contextmanager
def scripted_influx(answer, **settings):
    """`answer(lines)` gives the status and body of the reply to a write."""
    server = SimpleNamespace(requests=[], stored=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            lines = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode().splitlines()
            server.requests.append((self.path, self.headers["Authorization"]))
            status, body = answer(lines)
            if status == 204:
                server.stored += lines
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        server.settings = InfluxSettings(url=f"http://127.0.0.1:{http.server_port}", **settings)
        try:
            yield server
        finally:
            http.shutdown()

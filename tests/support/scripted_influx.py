"""Stands in for InfluxDB 2 and 3, to give the replies that their manuals and source code describe."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from softsensor.adapters.influx.settings import InfluxSettings


@contextmanager
def scripted_influx(answer=lambda lines: (204, ""), query=None, databases=None, **settings):
    """`answer(lines)` gives the status and body of the reply to a write, and `query(parameters)` of that to a query.

    With the set `databases` it is InfluxDB 3, which lists them, and adds to them at any write.
    """
    server = SimpleNamespace(requests=[], stored=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            lines = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode().splitlines()
            server.requests.append((self.path, self.headers["Authorization"]))
            if databases is not None:
                databases.add(self.parameters().get("bucket") or self.parameters()["db"])
            status, body = answer(lines)
            if status == 204:
                server.stored += lines
            self.reply(status, body)

        def do_GET(self):
            if self.path.startswith("/query"):
                self.reply(*query(self.parameters()))
            elif self.path == "/api/v3/configure/database?format=json" and databases is not None:
                self.reply(200, json.dumps([{"iox::database": name} for name in databases]))
            else:
                self.reply(200, "<html>InfluxDB 2 gives its web page for any other path.</html>")

        def parameters(self):
            return dict(parse_qsl(urlsplit(self.path).query))

        def reply(self, status, body):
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

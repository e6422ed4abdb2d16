"""Real servers for the tests, on loopback. `python -m tests.support.servers` installs them.

Each server is a context manager:

    with InfluxDB(tmp_path) as influx:
        influx.query("SELECT * FROM prediction")
"""

import fcntl
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from softsensor.adapters.influx.settings import InfluxSettings

HOME = Path(__file__).resolve().parents[2] / ".servers"
PACKAGES = {
    "influxd": ["influxdb"],
    "victoria-metrics": ["victoria-metrics"],
    "prometheus": ["prometheus"],
    "promtool": ["prometheus"],
    "systemd-analyze": ["systemd", "libsystemd-shared", "libkmod2", "libip4tc2", "libapparmor1", "libseccomp2"],
}


def _find(name):
    return shutil.which(name) or shutil.which(name, path=f"{HOME}/bin")


def install():
    """Unpacks the Debian packages of the programs that are not on PATH. It needs no root."""
    if all(map(_find, PACKAGES)):
        return
    (HOME / "bin").mkdir(parents=True, exist_ok=True)
    with open(HOME / "install.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        missing = [name for name in PACKAGES if not _find(name)]
        if missing and not shutil.which("apt-get"):
            raise RuntimeError(f"the tests need {', '.join(missing)}; put them on PATH, or use Debian 12")
        if missing:
            unpack(sorted({package for name in missing for package in PACKAGES[name]}), HOME / "debian")
        for name in missing:
            libraries = ":".join(str(path) for pattern in ("*-linux-gnu", "*/systemd") for path in _libraries(pattern))
            launcher = HOME / "bin" / name
            launcher.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH="{libraries}" exec "{HOME}/debian/usr/bin/{name}" "$@"\n')
            launcher.chmod(0o755)


def _libraries(pattern):
    return [*HOME.glob(f"debian/usr/lib/{pattern}"), *HOME.glob(f"debian/lib/{pattern}")]


def unpack(packages, target):
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        if subprocess.run(["apt-get", "download", *packages], cwd=folder, capture_output=True).returncode:
            # The machine's package lists are absent or old, and only root may renew them: use lists of our own.
            Path(folder, "lists/partial").mkdir(parents=True)
            apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
            subprocess.run([*apt, "update"], check=True)
            subprocess.run([*apt, "download", *packages], cwd=folder, check=True)
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, target], check=True)


def program(name):
    """The path of `promtool`, `systemd-analyze` or a server, installed first if need be."""
    install()
    return _find(name)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=30.0, what="the condition"):
    """Returns the first true result of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.05)
    return result


class Server:
    """It keeps its port and its data through `stop()` and `start()`."""

    ready_path = "/"
    scheme = "http"
    tls = None

    def __init__(self, folder):
        self.folder = Path(folder) / type(self).__name__.lower()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.process = None
        self.process_options = {}

    @property
    def url(self):
        return f"{self.scheme}://127.0.0.1:{self.port}"

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self._command(), stdout=log, stderr=log, cwd=self.folder, **self.process_options
            )
        try:
            wait_until(self._ready, 60, f"{type(self).__name__} to start")
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        self._end(signal.SIGTERM)

    def kill(self):
        self._end(signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        """Silent, with its sockets open."""
        os.kill(self.process.pid, signal.SIGSTOP)

    def thaw(self):
        os.kill(self.process.pid, signal.SIGCONT)

    def request(self, path, body=None, **parameters):
        address = f"{self.url}{path}?{urllib.parse.urlencode(parameters)}"
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.tls)
        )
        with opener.open(address, body, timeout=120) as reply:
            return reply.read().decode()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def _end(self, how):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            self.process.send_signal(signal.SIGCONT)
            self.process.wait(60)

    def _ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{type(self).__name__} ended:\n{(self.folder / 'log').read_text()[-2000:]}")
        return self._answers()

    def _answers(self):
        try:
            self.request(self.ready_path)
        except OSError:
            return False
        return True


class InfluxDB(Server):
    """InfluxDB 1.6 with the database `softsensor`.

    With `password`, logins are checked and `admin` has that password. With `certificate` (a PEM file that holds a
    self-signed certificate and its key), it speaks TLS.
    """

    ready_path = "/ping"

    def __init__(self, folder, password="", certificate=None):
        super().__init__(folder)
        self.password, self.certificate, self._prepared = password, certificate, False
        if certificate:
            self.scheme, self.tls = "https", ssl.create_default_context(cafile=certificate)

    def start(self):
        super().start()
        if not self._prepared:
            if self.password:
                self.query(f"CREATE USER admin WITH PASSWORD '{self.password}' WITH ALL PRIVILEGES")
            self.query("CREATE DATABASE softsensor")
            self._prepared = True
        return self

    def settings(self, **changes):
        return InfluxSettings(**{"url": self.url, "api": "v1", **changes})

    def query(self, statement, database="softsensor"):
        """Rows as dicts, with their series' tags, and `time` in milliseconds."""
        reply = json.loads(self.request("/query", b"", q=statement, db=database, epoch="ms", **self._login()))
        rows = []
        for result in reply["results"]:
            if "error" in result:
                raise RuntimeError(f"{statement}: {result['error']}")
            for series in result.get("series", []):
                for values in series.get("values", []):
                    rows.append(series.get("tags", {}) | dict(zip(series["columns"], values, strict=True)))
        return rows

    def write(self, lines, database="softsensor"):
        """Line protocol, with times in milliseconds."""
        self.request("/write", lines.encode(), db=database, precision="ms", **self._login())

    def _login(self):
        return {"u": "admin", "p": self.password} if self.password else {}

    def _command(self):
        (self.folder / "influxdb.conf").write_text(f"""
            reporting-enabled = false
            bind-address = "127.0.0.1:{free_port()}"
            [meta]
            dir = "meta"
            [data]
            dir = "data"
            wal-dir = "wal"
            query-log-enabled = false
            [monitor]
            store-enabled = false
            [ifql]
            enabled = false
            [http]
            bind-address = "127.0.0.1:{self.port}"
            log-enabled = false
            auth-enabled = {json.dumps(bool(self.password))}
            https-enabled = {json.dumps(bool(self.certificate))}
            https-certificate = "{self.certificate or ""}"
        """)
        return [program("influxd"), "run", "-config", "influxdb.conf"]


class VictoriaMetrics(Server):
    """An independent server for InfluxDB's v2 write API. It names a series `measurement_field`."""

    ready_path = "/health"

    def settings(self, **changes):
        return InfluxSettings(**{"url": self.url, "org": "plant", **changes})

    def export(self, match):
        """Series as dicts of `metric`, `values` and `timestamps` (milliseconds)."""
        self.request("/internal/force_flush")
        return [json.loads(line) for line in self.request("/api/v1/export", **{"match[]": match}).splitlines()]

    def _command(self):
        address = f"-httpListenAddr=127.0.0.1:{self.port}"
        return [program("victoria-metrics"), address, "-storageDataPath=data", "-retentionPeriod=100y"]


class Prometheus(Server):
    """Scrapes `targets` ("host:port") as the job `softsensor` five times a second, or else runs `config` (YAML)."""

    ready_path = "/-/ready"

    def __init__(self, folder, targets=(), config=""):
        super().__init__(folder)
        job = {"job_name": "softsensor", "static_configs": [{"targets": list(targets)}]}
        default = {"global": {"scrape_interval": "200ms", "evaluation_interval": "1s"}, "scrape_configs": [job]}
        (self.folder / "prometheus.yml").write_text(config or json.dumps(default))

    def query(self, expression):
        """Series as dicts of `metric` and `value`."""
        return json.loads(self.request("/api/v1/query", query=expression))["data"]["result"]

    def _command(self):
        address = f"--web.listen-address=127.0.0.1:{self.port}"
        return [program("prometheus"), address, "--config.file=prometheus.yml", "--storage.tsdb.path=data"]


if __name__ == "__main__":
    install()

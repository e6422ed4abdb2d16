"""The real daemon and the real simulator as processes, driven as a user drives them."""

import json
import signal
import subprocess
import sys

import httpx
import tomli_w

from softsensor.adapters.store.store import Store
from softsensor.commissioning.importing import import_history
from softsensor.config import load
from softsensor.core.times import iso
from softsensor.simulator import nodes
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.sources import LivePlant
from softsensor.studies.plant import input_readings
from tests.support.servers import free_port, wait_until

COMMAND = [sys.executable, "-m", "softsensor"]


def command(*arguments, code=0, **options):
    """Runs the command line, and checks its exit code unless `code` is None."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options)
    assert code is None or done.returncode == code, done.stdout + done.stderr
    return done


class Process:
    def __init__(self, log, *arguments, env=None):
        self._log, self._arguments, self._env = log, arguments, env
        self.process = None

    def start(self):
        with self._log.open("a") as log:
            arguments = [*COMMAND, *map(str, self._arguments)]
            self.process = subprocess.Popen(arguments, stdout=log, stderr=log, env=self._env)
        wait_until(lambda: self._is_up() or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.log()
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def log(self):
        return self._log.read_text()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class Simulator(Process):
    """`softsensor simulate`. The default is the evaporator, in lockstep at 600 times real time."""

    def __init__(self, folder, *options):
        self.port, self._starts = free_port(), 0
        self.url = nodes.server_url(self.port)
        options = options or ("--lockstep", "--speed=600", f"--start={iso(DEFAULT_START)}")
        super().__init__(folder / "simulator.log", "simulate", f"--port={self.port}", *options)

    def start(self):
        self._starts += 1
        return super().start()

    def _is_up(self):
        return self.log().count("Ready at") == self._starts


class Daemon(Process):
    """`softsensor run` on a config given as a dict. `http` sends the local token, so it may do anything."""

    def __init__(self, folder, document, env=None):
        self.config_file = folder / "softsensor.toml"
        self.configure(document)
        self.config = load(self.config_file)
        self.sensor = next(iter(self.config.sensors))
        self._endpoint = self.config.state_dir / "endpoint.json"
        super().__init__(folder / "daemon.log", "run", "--config", self.config_file, env=env)

    def configure(self, document):
        self.document = {"http": {"port": 0}} | document
        self.config_file.write_text(tomli_w.dumps(self.document), encoding="utf-8")

    def start(self):
        self._endpoint.unlink(missing_ok=True)
        return super().start()

    def _is_up(self):
        try:
            note = json.loads(self._endpoint.read_text())
        except (OSError, ValueError):
            return False
        self.url, self.token = note["url"], note["token"]
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)
        return True

    def open_store(self):
        return Store(self.config.state_dir, self.config.store, self.config.simulated)

    def import_history(self, readings, results, sensor=None):
        sensor = sensor or self.sensor
        with self.open_store() as store:
            return import_history(store, sensor, self.config.sensors[sensor], readings, results, "test", "simulated")

    def command(self, *arguments, code=0):
        return command(*arguments, "--config", self.config_file, code=code)

    def get(self, path="", **query):
        """A path with no leading slash is under the first sensor."""
        return self._json(self.http.get(self._path(path), params=query))

    def post(self, path, **body):
        return self._json(self.http.post(self._path(path), json=body))

    def wait_for(self, condition, timeout=60):
        """Returns the first view of the sensor that meets the condition."""
        views = []
        try:
            wait_until(lambda: views.append(self.get()) or condition(views[-1]), timeout)
        except (AssertionError, TimeoutError) as error:
            raise AssertionError(f"{views[-1:]}\n{self.log()}") from error
        return views[-1]

    def _path(self, path):
        return f"/api/v1{path}" if path.startswith("/") else f"/api/v1/sensors/{self.sensor}/{path}".rstrip("/")

    @staticmethod
    def _json(reply):
        assert reply.is_success, reply.text
        return reply.json()


def evaporator_daemon(folder, simulator, days=10, sensor=None, **top):
    """A daemon, not yet started, for the default `Simulator`, with `days` of simulated history imported."""
    plant = Evaporator(0, DEFAULT_START - days * 86400)
    history = plant.record(days) if days else None
    document = nodes.daemon_config(LivePlant(plant), simulator.url, folder / "state")
    document["sensors"]["evaporator"] |= {"sample_period": "1min"} | (sensor or {})
    daemon = Daemon(folder, document | top)
    if history:
        daemon.import_history(input_readings(history.tags, daemon.config.sensors["evaporator"]), history.assays)
    return daemon

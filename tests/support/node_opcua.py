"""node-opcua on loopback: an OPC UA server that shares no code with our client, with faults on demand."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding

from softsensor.adapters.opcua import certificates
from softsensor.adapters.opcua.settings import OpcUaSettings
from tests.support.opcua_certificates import issue, save
from tests.support.servers import free_port

SOURCE = Path(__file__).with_suffix("")
HOME = Path(__file__).parents[2] / ".servers" / "node"
NAMESPACE = "urn:test:plant"
APPLICATION_URI = "urn:test:server"
DECOY = -999.0  # what the old namespace index gives after `shift_namespace`


def install():
    HOME.mkdir(parents=True, exist_ok=True)
    wanted, done = (SOURCE / "package.json").read_text(), HOME / "installed.json"
    with (HOME / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if done.exists() and done.read_text() == wanted:
            return
        if not shutil.which("npm"):
            raise RuntimeError("the tests need Node.js 20 or later, with npm; install it")
        (HOME / "package.json").write_text(wanted)
        subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--no-package-lock"], cwd=HOME, check=True)
        done.write_text(wanted)


def node_id(name):
    return f"nsu={NAMESPACE};s={name}"


@dataclass(frozen=True)
class Tag:
    value: object = 0.0  # a DateTime is given in seconds since 1970; a Double may be "NaN"
    type: str = "Double"
    writable: bool = False
    unit: str = ""
    status: str = "Good"
    source_time: float | None = None
    declared: str = ""  # the node's DataType, if it is not `type`; "own UInt16" is a vendor's subtype


class NodeServer:
    """Use it in a `with`. Tags are `Tag`s or plain numbers, and keep what `set` gave them through a restart."""

    def __init__(self, folder, tags, *, secure=False, identity=None, **options):
        self.folder = Path(folder)
        self.port = free_port()
        self.url = f"opc.tcp://127.0.0.1:{self.port}"
        self.options = {
            "modes": ["SignAndEncrypt"] if secure else ["None"],
            "policies": ["Basic256Sha256"],
            "users": {},  # name: password. With any, there is no anonymous login.
            "accept_clients": True,  # else only after `trust_client`
            "application_uri": APPLICATION_URI,
            "read_limit": 0,
            "max_sessions": 10,
            "channel_lifetime": 600,
            "namespaces_before": 0,
            "path": "",
        } | options
        self._tags = _as_tags(tags)
        self._process = None
        self.use_identity(identity or issue(APPLICATION_URI))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def use_identity(self, identity):
        """Takes effect at the next start."""
        self.certificate = identity.certificate
        self.fingerprint = certificates.fingerprint(identity.certificate)
        save(identity, self.folder / "certificate.pem", self.folder / "pki/own/private/private_key.pem")

    def settings(self, **changes):
        """Settings that reach this server, its certificate pinned."""
        security = {
            "security": self.options["modes"][0].replace("None", "none"),
            "server_fingerprint": self.fingerprint,
        }
        return OpcUaSettings(**{"url": self.url, **security, **changes})

    def trust_client(self, certificate, store="pki"):
        """`store` is "users" for a user's certificate, which must be trusted before the start."""
        for rejected in self.folder.glob(f"{store}/rejected/*"):
            rejected.unlink()
        trusted = self.folder / store / "trusted" / "certs"
        trusted.mkdir(parents=True, exist_ok=True)
        (trusted / f"{certificate.serial_number}.pem").write_bytes(certificate.public_bytes(Encoding.PEM))

    def start(self):
        install()
        self._process = subprocess.Popen(
            ["node", SOURCE / "server.js"],
            env=os.environ | {"NODE_PATH": str(HOME / "node_modules"), "NODE_COMPILE_CACHE": str(HOME / "cache")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        place = {"folder": str(self.folder), "port": self.port, "namespace": NAMESPACE}
        try:
            self._ask("start", self.options | place | {"tags": {name: asdict(tag) for name, tag in self._tags.items()}})
        except BaseException:
            self.kill()
            raise

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def restart(self, **options):
        """On the same port. `namespaces_before=2` moves the plant's namespace index."""
        self.kill()
        self.options |= options
        self.start()

    def freeze(self):
        """The sockets stay open. Call nothing else but `kill` until `thaw`."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def set(self, values, status="Good", source_time=None):
        self._ask("set", values, status, source_time)
        for name, value in values.items():
            self._tags[name] = replace(self._tags[name], value=value, status=status, source_time=source_time)

    def add(self, tags):
        self._tags |= (tags := _as_tags(tags))
        self._ask("add", {name: asdict(tag) for name, tag in tags.items()})

    def remove(self, name):
        del self._tags[name]
        self._ask("remove", name)

    def shift_namespace(self):
        """Under the live sessions. The old index then names decoys."""
        self._ask("shift", DECOY)

    def refuse_writes(self, name, status="BadDeviceFailure"):
        """`status=None` accepts them again."""
        self._ask("refuse", name, status)

    def add_history(self, name, points):
        """Each point is (time, value) or (time, value, status), oldest first. A restart forgets them."""
        self._ask("history", name, list(points))

    def page_badly(self, name, fault):
        """`fault` is truncates (no continuation point), repeats (one that leads back), stuck (always one page),
        empty (20 empty pages first), endless (only empty pages) or undated (source times in 1601).
        """
        self._ask("paging", name, fault)

    def delay(self, seconds, in_turn=None):
        """`seconds` are by tag name, or for "history". Later requests wait `in_turn` of their "session" or "server"."""
        self._ask("faults", {"delays": seconds, "inTurn": in_turn})

    def hide_from_present_sessions(self, name):
        self._ask("blind", name)

    def cut_browsing_short(self, cuts=True):
        """A large folder's first page then has a continuation point that the server has forgotten."""
        self._ask("faults", {"cutsBrowse": cuts})

    def withhold_session_certificate(self):
        """As open62541 does, from a client that sends none."""
        self._ask("faults", {"likeOpen62541": True})

    def set_service_level(self, level):
        self._ask("serviceLevel", level)

    def hide_read_limit(self):
        self._ask("hideReadLimit")

    def offset_clock(self, seconds):
        self._ask("clock", seconds)

    def set_state(self, state):
        self._ask("state", state)

    def take_writes(self):
        """(name, value, type) of each write since the last call, in order."""
        return [tuple(write) for write in self._ask("writes")]

    def sessions(self):
        """(open now, opened since the start)"""
        return tuple(self._ask("sessions"))

    def _ask(self, *command):
        print(json.dumps(command), file=self._process.stdin, flush=True)
        said = []
        for line in self._process.stdout:
            if line.startswith("ANSWER "):
                answer = json.loads(line.removeprefix("ANSWER "))
                if "error" in answer:
                    raise RuntimeError(answer["error"])
                return answer["result"]
            said.append(line)
        raise RuntimeError(f"node-opcua ended:\n{''.join(said)}")


def pair_settings(*servers, **changes):
    """Settings that reach these servers as a redundant pair."""
    fingerprints = [server.fingerprint for server in servers]
    return servers[0].settings(url=[server.url for server in servers], server_fingerprint=fingerprints, **changes)


def _as_tags(tags):
    return {name: tag if isinstance(tag, Tag) else Tag(tag) for name, tag in tags.items()}


if __name__ == "__main__":
    install()

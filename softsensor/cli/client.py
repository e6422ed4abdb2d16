"""Calls a running daemon's API. It uses the standard library alone, so that these commands start quickly."""

import getpass
import json
import os
import ssl
import tomllib
import uuid
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from softsensor import __version__
from softsensor.cli.config_file import config_here
from softsensor.endpoint import DEFAULT_STATE_DIR, ENDPOINT_FILE
from softsensor.errors import NoDaemonError, UserError

_TIMEOUT = 60.0
_TIMES = {"now", "at", "start", "end", "drawn_at", "trained_at", "next_retune"}
_INSTALLED_CONFIG = Path("/etc/softsensor/softsensor.toml")


def local_user() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return str(os.getuid())


class Client:
    """Finds the daemon from its config, or on another machine from SOFTSENSOR_URL and SOFTSENSOR_TOKEN."""

    def __init__(self, config: Path | None, sensor: str, as_json: bool, lab_input: str = "") -> None:
        """People type plant time, so answers give it too, unless they are to be printed as JSON."""
        self._sensor = sensor
        self._lab_input = lab_input
        self._zone: ZoneInfo | None = None
        if config is None and (url := os.environ.get("SOFTSENSOR_URL")):
            self.url, self._token, self._pinned = url.rstrip("/"), os.environ.get("SOFTSENSOR_TOKEN", "").strip(), ""
        else:
            note = _endpoint(config) if config else _usual_endpoint()
            self.url, self._token, self._pinned = note["url"], note["token"], note["certificate"]
        if urlsplit(self.url).scheme not in ("http", "https") or not (
            self._token.isascii() and self._token.isprintable()
        ):
            raise UserError("SOFTSENSOR_URL must start with http:// or https://, and SOFTSENSOR_TOKEN be one line")
        if not as_json:
            status = self.get("/status")
            _refuse_an_older_daemon(status["version"])
            self._zone = ZoneInfo(status["timezone"])

    @property
    def sensor(self) -> str:
        """The path of the chosen sensor, or of the only one."""
        if not self._sensor:
            names = self.get("/sensors")
            if len(names) > 1:
                raise UserError(f"there are several sensors; give --sensor with one of {', '.join(names[:20])}")
            self._sensor = names[0]
        return f"/sensors/{quote(self._sensor, safe='')}"

    def get(self, path: str, **query: object) -> Any:
        return self._call("GET", path, query, None, "")

    def post(self, path: str, **fields: object) -> Any:
        body = json.dumps({key: value for key, value in fields.items() if value is not None})
        return self._call("POST", path, {}, body.encode(), "application/json")

    def upload(self, path: str, file: Path, query: dict[str, object]) -> Any:
        return self._call("POST", path, query | {"name": file.name}, file.read_bytes(), "application/octet-stream")

    def _call(self, method: str, path: str, query: dict[str, object], body: bytes | None, kind: str) -> Any:
        headers = {"X-Local-User": quote(local_user())}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        if method == "POST":
            headers |= {"Content-Type": kind, "Idempotency-Key": uuid.uuid4().hex}
        target = f"{urlsplit(self.url).path}/api/v1{path}"
        if self._lab_input:
            query = query | {"input": self._lab_input}
        if given := urlencode({key: value for key, value in query.items() if value is not None}, doseq=True):
            target += f"?{given}"
        try:
            try:
                status, answer = self._send(method, target, body, headers)
            except ConnectionResetError:
                # The reply was lost, and the key makes it safe to ask again.
                status, answer = self._send(method, target, body, headers)
        except (OSError, HTTPException, ValueError) as error:
            raise NoDaemonError(f"the daemon at {self.url} gave no answer ({error}); check that it runs") from None
        if status >= 400:
            raise UserError(answer.get("error", f"the daemon answered with status {status}"))
        return answer

    def _send(self, method: str, target: str, body: bytes | None, headers: dict[str, str]) -> tuple[int, Any]:
        address = urlsplit(self.url)
        with closing(self._connect(address.scheme, address.netloc)) as connection:
            connection.request(method, target, body, headers)
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read(), object_hook=self._in_plant_time)

    def _in_plant_time(self, fields: dict[str, Any]) -> dict[str, Any]:
        for key, value in fields.items():
            if self._zone and key in _TIMES and isinstance(value, str):
                fields[key] = datetime.fromisoformat(value).astimezone(self._zone).isoformat(" ", "seconds")
        return fields

    def _connect(self, scheme: str, host: str) -> HTTPConnection:
        if scheme == "http":
            return HTTPConnection(host, timeout=_TIMEOUT)
        context = ssl.create_default_context(cafile=self._pinned or None)
        if self._pinned:
            # The daemon's own certificate is the only one trusted, and need not name the loopback address.
            context.check_hostname = False
            context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
        return HTTPSConnection(host, timeout=_TIMEOUT, context=context)


def _refuse_an_older_daemon(version: str) -> None:
    """Its answers lack fields that this release prints."""
    theirs, ours = ([int(number) for number in one.split(".")[:2]] for one in (version, __version__))
    if theirs < ours:
        raise UserError(
            f"the daemon is still release {version}, and this command is {__version__}; "
            "upgrade and restart the daemon, or add --json"
        )


def _usual_endpoint() -> dict[str, str]:
    """That of the config in this folder. But a draft left here must not hide the installed daemon."""
    if here := config_here():
        try:
            return _endpoint(here)
        except NoDaemonError:
            if not os.path.exists(_INSTALLED_CONFIG):
                raise
    return _endpoint(_INSTALLED_CONFIG)


def _endpoint(config: Path) -> dict[str, str]:
    try:
        state_dir = tomllib.loads(config.read_text(encoding="utf-8-sig")).get("state_dir", DEFAULT_STATE_DIR)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UserError(f"cannot read {config}: {cause}; give --config, or set SOFTSENSOR_CONFIG") from None
    path = config.parent / Path(str(state_dir)).expanduser() / ENDPOINT_FILE
    try:
        note: dict[str, str] = json.loads(path.read_bytes())
    except PermissionError:
        raise UserError(
            f"cannot read {path}; run as the daemon's user, or set SOFTSENSOR_URL and SOFTSENSOR_TOKEN"
        ) from None
    except (OSError, ValueError):
        raise NoDaemonError(f"the daemon is not running; start it with `softsensor run --config {config}`") from None
    return note

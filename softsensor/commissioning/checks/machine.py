"""Checks of what the daemon needs on its own machine: disk, store, port and the lab's folder."""

import json
import os
import shutil
import socket
import ssl
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cryptography import x509

from softsensor.adapters.files import WatchFolder
from softsensor.adapters.findings import Finding
from softsensor.adapters.opcua.diagnosis import EXPIRY_WARNING
from softsensor.adapters.store import store
from softsensor.adapters.store.database import StoreError
from softsensor.adapters.store.integrity import find_damage
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.config import Config
from softsensor.core.signals.levels import Level
from softsensor.endpoint import ENDPOINT_FILE
from softsensor.errors import UserError

_LEAST_FREE = 50e6  # bytes, for the store's reserve, SQLite's logs and the first samples


def check_disk(config: Config) -> Finding:
    folder = next(path for path in (config.state_dir, *config.state_dir.parents) if os.path.exists(path))
    files = list(folder.glob("*.db*")) if folder == config.state_dir else []
    if not folder.is_dir() or not all(os.access(path, os.R_OK | os.W_OK) for path in (folder, *files)):
        remedy = "check as the daemon's user, give that user the folder and its files, or change state_dir"
        return Finding("Disk", "failed", f"this user cannot write in {folder}", remedy)
    free = shutil.disk_usage(folder).free
    detail = f"{free / 1e6:,.0f} MB free for {config.state_dir}"
    if free < _LEAST_FREE:
        return Finding("Disk", "failed", detail, "make room, or move state_dir")
    if free + sum(path.stat().st_size for path in files) < config.store.max_megabytes * 1e6:
        return Finding("Disk", "warning", f"{detail}, which the store may outgrow", "lower store.max_megabytes")
    return Finding("Disk", "ok", detail)


def check_store(config: Config) -> tuple[list[Finding], dict[str, dict[str, Level]]]:
    """Also the levels of each sensor's imported history. No store is created."""
    try:
        if not store.check(config.state_dir):
            findings = [_assays_finding(config, name, 0) for name in config.sensors]
            return [Finding("Store", "ok", "there is none yet; `import` or `run` creates it"), *findings], {}
        with store.Store(config.state_dir, config.store, simulated=None) as opened:
            records = opened.records
            findings = list(_store_faults(config, opened))
            if not findings:
                findings.append(Finding("Store", "ok", f"{config.state_dir} opens and is sound"))
            for name in config.sensors:
                paired = sum(bool(np.isfinite(window.cells).any()) for window in records.windows(name).values())
                findings.append(_assays_finding(config, name, paired))
            return findings, {name: SensorState(records, name).imported_levels() for name in config.sensors}
    except StoreError as error:
        return [Finding.from_error("Store", error)], {}
    except OSError as error:
        return [Finding("Store", "failed", str(error), "check as the daemon's user")], {}


def _store_faults(config: Config, opened: store.Store) -> Iterator[Finding]:
    if opened.records.get_state("", "simulated", config.simulated) != config.simulated:
        detail = f"it holds {'simulated' if opened.simulated else 'real'} data, and the config does not agree"
        yield Finding("Store", "failed", detail, "correct `simulated`, or choose another state_dir")
    for damage in find_damage(config.state_dir):
        yield Finding("Store", "failed" if damage.stops_the_sensor else "warning", damage.cause, damage.remedy)


def _assays_finding(config: Config, sensor: str, paired: int) -> Finding:
    needed = config.sensors[sensor].min_assays
    subject = f"{sensor} history"
    detail = f"{paired} assays are paired with tags, and a model needs {needed}"
    if paired < needed:
        return Finding(subject, "warning", detail, "load more with `softsensor import`, or wait while it collects")
    return Finding(subject, "ok", detail)


def check_http(config: Config) -> Iterator[Finding]:
    http = config.http
    address = f"{http.host} port {http.port}"
    try:
        family = socket.AF_INET6 if ":" in http.host else socket.AF_INET
        socket.create_server((http.host, http.port), family=family).close()
        yield Finding("HTTP port", "ok", f"{address} is free")
    except OSError as error:
        if daemon_url(config.state_dir).endswith(f":{http.port}"):
            yield Finding("HTTP port", "ok", f"the daemon is running on {address}")
        else:
            detail = f"cannot listen on {address}: {os.strerror(error.errno or 0)}"
            yield Finding("HTTP port", "failed", detail, "change http.port or http.host")
    if http.tls_certificate:
        yield _tls_finding(http.tls_certificate, http.tls_key)
    elif not http.is_loopback:
        yield Finding("HTTP TLS", "warning", "tokens cross the network unencrypted", "set tls_certificate and tls_key")


def daemon_url(state_dir: Path) -> str:
    """Empty unless a daemon holds the store: one that was killed leaves its note behind."""
    try:
        url = str(json.loads((state_dir / ENDPOINT_FILE).read_bytes())["url"])
        try:
            store.take_lock(state_dir).close()
        except StoreError:
            return url
    except (OSError, ValueError, KeyError):
        pass
    return ""


def _tls_finding(certificate: Path, key: Path | None) -> Finding:
    try:
        # With a password, an encrypted key fails and does not prompt.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="-")
        expiry = x509.load_pem_x509_certificate(certificate.read_bytes()).not_valid_after_utc
    except (OSError, ValueError) as error:
        detail = f"cannot use tls_certificate and tls_key: {error}"
        return Finding("HTTP TLS", "failed", detail, "give a matching pair, as unencrypted PEM")
    left = expiry.timestamp() - time.time()
    detail = f"the certificate's last day is {expiry:%Y-%m-%d}"
    if left < EXPIRY_WARNING:
        return Finding("HTTP TLS", "warning" if left > 0 else "failed", detail, "renew it")
    return Finding("HTTP TLS", "ok", detail)


def check_lab_folder(config: Config, sensor: str, analysis: str, folder: Path) -> Finding:
    subject = " ".join(filter(None, [sensor, analysis, "lab folder"]))
    watch = WatchFolder(
        folder, config.lab_options(sensor, analysis), config.sensors[sensor].lab_column(analysis), sensor
    )
    # A file is read once it has stood still between two polls.
    answers, results = [*watch.poll(), *watch.poll()], 0
    for _, answer in reversed(answers):
        if isinstance(answer, UserError):
            return Finding.from_error(subject, answer)
        results += len(answer.results)
    return Finding(subject, "ok", f"{results} results in {len(answers)} files of {folder}")

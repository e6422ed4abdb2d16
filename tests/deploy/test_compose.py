"""What can be checked of the Compose stack with no Docker engine."""

import re
import shutil
import stat
import subprocess
import tomllib
from pathlib import Path

import yaml

from softsensor.config import load
from softsensor.simulator import nodes
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.sources import LivePlant

FOLDER = Path(__file__).parents[2] / "deploy/compose"
TEXT = (FOLDER / "compose.yaml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_each_secret_is_required_and_made_at_random_once(tmp_path):
    def make(folder):
        folder.mkdir(exist_ok=True)
        subprocess.run([shutil.copy(FOLDER / "make-env.sh", folder)], check=True)
        assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
        return dict(line.split("=") for line in (folder / ".env").read_text().splitlines())

    first, second = make(tmp_path / "a"), make(tmp_path / "b")
    assert make(tmp_path / "a") == first
    assert len({*first.values(), *second.values()}) == 2 * len(first)
    settings = [item for service in SERVICES.values() for item in service.get("environment", {}).items()]
    secrets = [value for name, value in settings if name.endswith(("PASSWORD", "TOKEN"))]
    assert {re.fullmatch(r"\$\{(\w+):\?.*\}", secret)[1] for secret in secrets} == set(first)


def test_ports_stay_on_loopback_and_mounted_files_exist():
    assert {port.split(":")[0] for service in SERVICES.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    mounts = [volume.split(":")[0] for service in SERVICES.values() for volume in service.get("volumes", [])]
    assert {(FOLDER / mount).exists() for mount in mounts if mount.startswith(".")} == {True}


def test_grafana_is_given_all_that_its_data_sources_ask_for():
    sources = yaml.safe_load((FOLDER / "../grafana/provisioning/datasources/softsensor.yml").read_text())
    assert set(re.findall(r"\$(\w+)", str(sources))) < set(SERVICES["grafana"]["environment"])


def test_the_daemon_reads_the_simulator_and_lets_prometheus_in():
    config = load(FOLDER / "softsensor.toml", live=True)
    served = nodes.daemon_config(LivePlant(Evaporator(0, DEFAULT_START)), "", Path())["sensors"]["evaporator"]
    sensor = tomllib.loads((FOLDER / "softsensor.toml").read_text(encoding="utf-8"))["sensors"]["evaporator"]
    assert (sensor["inputs"], sensor["assay_nodes"]) == (served["inputs"], served["assay_nodes"])
    [name] = SERVICES["simulator"]["networks"]["default"]["aliases"]
    [job] = yaml.safe_load((FOLDER / "../prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"{name}:{config.http.port}"]}]
    assert config.http.names == (name,)

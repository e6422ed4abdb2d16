"""From messy exports of the simulated evaporator to a live sensor, by the commands of docs/commissioning.md."""

import re
import shlex
import time
import tomllib
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from softsensor.adapters.opcua import certificates
from softsensor.simulator.evaporator import TAGS, history
from tests.support.command_line import softsensor
from tests.support.daemon import Daemon
from tests.support.node_opcua import NodeServer, Tag
from tests.support.servers import free_port

MANUAL = (Path(__file__).parents[2] / "docs/commissioning.md").read_text(encoding="utf-8")
DAYS = 9
SEED = 5  # it ends 23 g/L above its mean and 12 above its last assay, so only the tags can give the right value


def local(at):
    return datetime.fromtimestamp(at, ZoneInfo("Asia/Shanghai")).replace(tzinfo=None)


def ending_now(plant):
    """The same days whenever the test runs, so that the sensor's value can be held to a narrow range."""
    shift = time.time() // 1 - plant.times[-1]
    times = plant.times + shift
    tags = {name: replace(tag, times=times) for name, tag in plant.tags.items()}
    assays = [replace(a, drawn_at=a.drawn_at + shift, reported_at=a.reported_at + shift) for a in plant.assays]
    return replace(plant, times=times, tags=tags, assays=assays)


def write_messy_exports(plant):
    """UTF-16, semicolons, decimal commas, title and unit rows, lower case, newest first, bad cells; and a workbook."""
    rows = []
    for row, at in enumerate(plant.tags["T1"].times):
        cells = [f"{plant.tags[name].values[row]:.3f}".replace(".", ",") for name in TAGS]
        if row % 97 == 50:
            cells[row % 5] = "I/O Timeout"
        rows.append(";".join([f"{local(at):%Y/%m/%d;%H:%M:%S}", *cells]))
    head = ["Evaporator (simulated)", "", "Date;Time;" + ";".join(TAGS).lower()]
    units = ";;" + ";".join(tag.unit for tag in TAGS.values())
    Path("historian.csv").write_text("\r\n".join([*head, units, *reversed(rows)]), encoding="utf-16")
    book = openpyxl.Workbook()
    for cells in (["Lab results (simulated)"], [], ["Sample ID", "Sampled", "Lout", "Silica"]):
        book.active.append(cells)
    for number, result in enumerate(plant.assays):
        book.active.append([f"S{number}", local(round(result.drawn_at)), result.value if number != 7 else "-", 0.4])
    book.save("lab.xlsx")


def test_six_commands_lead_from_exports_to_a_live_sensor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plant = ending_now(history(DAYS, SEED, period=600))
    write_messy_exports(plant)
    Path("opcua-password").write_text("hunter2\n")
    # Tags that all still read as in the export's last row would rightly be called frozen.
    live = {f"Evap.{name}": Tag(plant.tags[name].values[-1] + 0.01, unit=tag.unit) for name, tag in TAGS.items()}
    with NodeServer(tmp_path / "plc", live, secure=True, users={"softsensor": "hunter2"}, accept_clients=False) as plc:
        script = re.search(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[1].replace("opc.tcp://plc1:4840", plc.url)
        backtest, init, load, check, run = (shlex.split(line)[1:] for line in script.replace("\\\n", "").splitlines())

        assert "The tags predict the target" in softsensor(*backtest).out
        assert "Backtest of Lout" in Path("report.html").read_text(encoding="utf-8")
        assert "certificate" in softsensor(*init, typed="y\n", code=1).err
        plc.trust_client(certificates.own_identity(Path("state/pki")).certificate)
        plc.restart()
        softsensor(*init)
        config = Path("softsensor.toml")  # other tests may hold the default port
        config.write_text(config.read_text().replace("# port = 8650", f"port = {free_port()}"))
        # The first result may be of a sample that was drawn before the tags begin.
        with_tags = sum(result.drawn_at >= plant.times[0] for result in plant.assays)
        assert f"Lout has {with_tags - 1} assays paired" in softsensor(*load).out
        assert not re.search("FAILED|WARNING +Lout", softsensor(*check).out)

        assert run == ["run"]
        with Daemon(tmp_path, tomllib.loads(config.read_text())) as daemon:
            view = daemon.wait_for(lambda view: view["value"])
            assert (view["sample_period"], view["value"]) == (5, pytest.approx(plant.truth[-1], abs=10))
            assert "the daemon is running" in softsensor(*check).out
            assert f",{view['value']}," in softsensor("export", "predictions", "--config", config).out

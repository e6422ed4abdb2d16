"""Tries everything that the daemon will need, and changes no plant value."""

import asyncio
import time
from collections.abc import Iterator
from pathlib import Path

from softsensor.adapters.findings import Finding
from softsensor.adapters.influx.diagnosis import diagnose, diagnose_assays
from softsensor.adapters.lims.diagnosis import diagnose_lims
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.adapters.store.store import Store
from softsensor.commissioning.checks.machine import check_disk, check_http, check_lab_folder, check_store, daemon_url
from softsensor.commissioning.checks.plant import check_plant
from softsensor.config import Config, SensorConfig, load
from softsensor.errors import UserError


def check(config_file: Path) -> Iterator[Finding]:
    try:
        config = load(config_file, live=True)
        yield Finding("Config", "ok", f"{config_file} is valid")
    except UserError as error:
        yield Finding("Config", "failed", str(error), "correct it, and check again; docs/config.md lists every key")
        try:
            config = load(config_file)  # if only a server or nodes are lacking, the rest can still be tried
        except UserError:
            return
    yield check_disk(config)
    findings, levels = check_store(config)
    yield from findings
    yield from check_http(config)
    for name, sensor in config.sensors.items():
        for analysis, sources in sensor.analyses.items():
            if sources.lab_files.folder:
                yield check_lab_folder(config, name, analysis, sources.lab_files.folder)
            if sources.assay_sql:
                yield from diagnose_lims(f"{name} {analysis}".strip(), sources.assay_sql, config.zone, time.time())
        yield from _lab_inputs_by_hand(name, sensor)
    yield from asyncio.run(check_plant(config, levels, _written_by_us(config)))
    if config.influxdb:
        yield from diagnose(config.influxdb)
        labs = filter(None, (lab.assay_influxdb for one in config.sensors.values() for lab in one.analyses.values()))
        yield from (diagnose_assays(config.influxdb, lab, time.time()) for lab in labs)


def _lab_inputs_by_hand(sensor: str, settings: SensorConfig) -> Iterator[Finding]:
    for name in settings.lab_inputs:
        if not settings.inputs[name].has_a_feed:
            yield Finding(
                f"{sensor} input {name}", "ok", "a lab result with no feed, so it is entered or uploaded by hand"
            )


def _written_by_us(config: Config) -> list[str]:
    """The sensors for which a running daemon has noted in the store that it writes to their present nodes."""
    outputs = {name: sensor.write_back.by_role for name, sensor in config.sensors.items() if sensor.write_back}
    if not outputs or not daemon_url(config.state_dir):
        return []
    try:
        with Store(config.state_dir, config.store, simulated=None) as store:
            return [name for name in outputs if SensorState(store.records, name).written_nodes() == outputs[name]]
    except (UserError, OSError):  # A fault of the store has a finding of its own.
        return []

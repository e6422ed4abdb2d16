"""Reads the history that `softsensor import` loads, from an OPC UA server, InfluxDB or a LIMS database."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from softsensor.adapters.influx.reading import read_assays, read_series
from softsensor.adapters.influx.settings import InfluxSettings
from softsensor.adapters.lims.reading import read_results
from softsensor.adapters.opcua.connection import open_best_session
from softsensor.adapters.opcua.history.download import History, download
from softsensor.adapters.opcua.history.inputs import server_history
from softsensor.adapters.opcua.session import skew_in_words
from softsensor.adapters.opcua.settings import OpcUaSettings
from softsensor.commissioning.importing import MOST_CELLS
from softsensor.config import Config
from softsensor.core.assays.claims import PRODUCT
from softsensor.core.records import LabResult
from softsensor.core.settings import OtherSensor
from softsensor.core.signals.alignment import align
from softsensor.core.signals.history import window_step
from softsensor.core.signals.readings import Quality, Readings, TagSeries
from softsensor.core.times import iso
from softsensor.errors import UserError

MAX_STEPS = 2_500_000  # of a sensor's window, in one download


async def opcua_tags(
    config: Config, sensors: Sequence[str], start: float, end: float, say: Callable[[str], None]
) -> dict[str, Readings]:
    if end - start > MAX_STEPS * min(window_step(config.sensors[sensor]) for sensor in sensors):
        raise UserError("that period is too long for one download; import a part of it at a time")
    sources = {name: partial(_download, server, config.pki_dir) for name, server in config.all_servers.items()}
    found = {}
    for sensor in sensors:
        history = await server_history(sources, config.sensors[sensor], start, end)
        for name, words in history.coverage.items():
            say(f"{sensor}: the server's record of {name} is {words}")
        for skew in sorted({record.skew for record in history.records.values() if record.skew}):
            moved = ", ".join(name for name, record in history.records.items() if record.skew == skew)
            say(
                f"{sensor}: the server's clock is {skew_in_words(skew)}, so the times of {moved} were moved by "
                f"{-skew:+.0f} s; if it was right when it recorded them, set the clocks and import again"
            )
        if lacking := [name for name, record in history.records.items() if not np.isfinite(record.values).any()]:
            raise UserError(f"the server has no history of {', '.join(lacking)} then; import a file instead")
        readings = history.readings
        known = np.isfinite(readings.values)
        if not known.any():
            raise UserError("that period is too short to hold a sample; ask for a longer one")
        rows = np.flatnonzero(known.any(axis=1))
        # It is missing, not bad, so that what another import knows of that time stands.
        quality = np.where(known, readings.quality, np.uint8(Quality.MISSING))
        found[sensor] = Readings(readings.times, readings.values, quality)[rows[0] : rows[-1] + 1]
    return found


async def _download(
    server: OpcUaSettings, pki_dir: Path, node_ids: Sequence[str], start: float, end: float
) -> dict[str, History]:
    async with open_best_session(server, pki_dir) as session:
        return await download(session, node_ids, start, end)


def influx_tags(
    config: Config, sensor: str, measurement: str, where: dict[str, str], bucket: str, start: float, end: float
) -> Readings:
    """Each input is the field of its name; or, if a value in `where` is `*`, the field `value` with that tag."""
    server, series = _influx(config), []
    for name, tag in config.sensors[sensor].read_tags.items():
        if isinstance(tag, OtherSensor):
            series.append(TagSeries(np.zeros(0), np.zeros(0)))
            continue
        column = tag.column or name
        field = "value" if "*" in where.values() else column
        tags = {key: column if value == "*" else value for key, value in where.items()}
        series.append(read_series(server, measurement, [field], tags, start, end, bucket)[field])
    return align(series, most_cells=MOST_CELLS)


def influx_assays(config: Config, sensor: str, start: float, end: float, analysis: str = PRODUCT) -> list[LabResult]:
    settings = config.sensors[sensor].analyses[analysis]
    if not (lab := settings.assay_influxdb):
        raise UserError(f"{sensor} names no measurement of assays; add a [sensors.NAME.assay_influxdb] table")
    results = read_assays(_influx(config), lab.model_copy(update={"look_back": end - start}), end)
    if not results:
        raise UserError(
            f"InfluxDB has no result in {lab.measurement}.{lab.field} from {iso(start)} to {iso(end)}; "
            "check the period, and the spelling and letter case of the measurement, field and tags"
        )
    return [_with_report_time(result, config.lab_options(sensor, analysis).turnaround) for result in results]


def sql_assays(
    config: Config, sensor: str, start: float, end: float, say: Callable[[str], None], analysis: str = PRODUCT
) -> list[LabResult]:
    settings = config.sensors[sensor].analyses[analysis]
    if not settings.assay_sql:
        raise UserError(f"{sensor} names no LIMS database; add a [sensors.NAME.assay_sql] table")
    found = read_results(settings.assay_sql, config.zone, start, end)
    if found.unusable:
        say(f"{sensor}: {found.unusable_summary}")
    if not found.results:
        raise UserError(f"the LIMS has no result from {iso(start)} to {iso(end)}; check the period and the query")
    return [_with_report_time(result, config.lab_options(sensor, analysis).turnaround) for result in found.results]


def _with_report_time(result: LabResult, turnaround: float) -> LabResult:
    if result.reported_at is None:
        return replace(result, reported_at=result.drawn_at + turnaround)
    return result


def _influx(config: Config) -> InfluxSettings:
    if not config.influxdb:
        raise UserError("the config has no InfluxDB; add an [influxdb] table")
    return config.influxdb

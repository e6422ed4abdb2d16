"""Prometheus metrics. Each scrape is made from the present state, so what is unknown or gone is absent, never 0."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from cryptography import x509
from fastapi import APIRouter
from fastapi.responses import PlainTextResponse, Response
from prometheus_client import Metric, ProcessCollector, generate_latest

from softsensor.core.signals.readings import Quality
from softsensor.daemon.api import views
from softsensor.daemon.api.access import TheDaemon
from softsensor.daemon.api.schemas.answers import SensorView, StatusView
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.service import Daemon

router = APIRouter(tags=["health"])

# Each name follows `softsensor_`. One that ends in `_total` is a counter.
HELP = {
    "info": "Always 1. Its labels give the version, and whether the data is simulated.",
    "problems": "Lasting faults of the daemon, which `softsensor status` names.",
    "cycle_seconds": "Time from a read until its predictions are stored: 99th percentile of the last 5,000 reads.",
    "opcua_connected": "1 while there is a session with the OPC UA server.",
    "opcua_reconnects_total": "Sessions opened after the first.",
    "opcua_clock_skew_seconds": "The server's clock less ours.",
    "certificate_expiry_timestamp_seconds": "When a certificate ends: client, server and user for OPC UA, or http.",
    "influxdb_up": "1 while InfluxDB takes points.",
    "influxdb_delivered_total": "Samples and records that InfluxDB has answered for.",
    "outbox_points": "Samples and records that wait for InfluxDB.",
    "outbox_bytes": "Their size on disk.",
    "outbox_room_seconds": "How much longer an InfluxDB outage can last with no loss.",
    "outbox_set_aside_total": "Lines that InfluxDB refused for good.",
    "lost_samples_total": "Samples that could not be stored, or were dropped undelivered.",
    "store_bytes": "Space in use for samples.",
    "status_code": "0 good, 1 uncertain, 2 settling, 3 collecting, 4 out of service, 5 bad, 6 transition.",
    "cause": "1 for each present cause, whether it is a notice or sets the status.",
    "sensor_problems": "Lasting faults of the sensor, such as a write-back that fails.",
    "prediction": "The live value, in product units.",
    "prediction_lower": "Lower end of its 90% interval.",
    "prediction_upper": "Upper end of its 90% interval.",
    "prediction_bias": "The part of the value that corrects for drift.",
    "prediction_ahead": "The value that is on its way, one look_ahead from now.",
    "prediction_settled": "Where the value ends up if nothing more is moved.",
    "off_spec_ratio": "The chance that the product itself is off spec.",
    "spec_low": "The product is off spec below this.",
    "spec_high": "The product is off spec above this.",
    "ok_for_control": "1 while a controller may act on the value.",
    "data_age_seconds": "Time since the OPC UA server last gave readings.",
    "missed_samples_total": "Sample periods that passed with no sample.",
    "input_quality_code": ", ".join(f"{quality.value} {quality.name.lower()}" for quality in Quality) + ".",
    "assay_age_seconds": "Time since the last usable assay was drawn.",
    "training_assays": "Assays in the training set.",
    "recent_rmse": "RMSE of the published value over the last 30 assays.",
    "recent_last_lab_rmse": "RMSE of repeating the last lab value, on the same assays.",
    "recent_mean_error": "Mean of assay less published value, on the same assays.",
    "recent_coverage_ratio": "Share of those assays inside the published 90% interval.",
    "recent_held_assays": "Assays held back among the last 30.",
    "model_version": "The serving model.",
    "model_c": "Its regularisation, C.",
    "model_sigma": "Its kernel width, sigma.",
    "model_age_seconds": "Time since it was tuned.",
    "retune_seconds": "How long the retune that made it took.",
    "retune_failures": "Retunes that have failed in a row.",
}
_PROCESS = ProcessCollector(registry=None)

# A name in HELP, labels, and the value if it is known.
Point = tuple[str, dict[str, str], float | None]


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(daemon: TheDaemon) -> Response:
    """The state of the daemon and of each sensor, for Prometheus."""
    status = views.status_view(daemon)
    points = list(_daemon_points(daemon, status))
    for sensor in status.sensors:
        points += _sensor_points(sensor, daemon.runners[sensor.name], status.now)
    # Writing the text takes longest, and need not hold up sampling.
    text = await asyncio.to_thread(generate_latest, _Scrape(points))
    return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")


class _Scrape:
    def __init__(self, points: list[Point]) -> None:
        self._points = points

    def collect(self) -> Iterable[Metric]:
        families = {
            name: Metric(f"softsensor_{name.removesuffix('_total')}", text, "counter" if "_total" in name else "gauge")
            for name, text in HELP.items()
        }
        for name, labels, value in self._points:
            if value is not None:
                families[name].add_sample(f"softsensor_{name}", labels, value)
        return [*(family for family in families.values() if family.samples), *_PROCESS.collect()]


def _daemon_points(daemon: Daemon, status: StatusView) -> Iterator[Point]:
    outbox = status.outbox
    cycles = sorted(daemon.poller.seconds_to_store)
    values: dict[str, float | None] = {
        "problems": len(status.problems),
        "cycle_seconds": cycles[len(cycles) * 99 // 100] if cycles else None,
    }
    # Until the store has been counted, a 0 would look like a counter's reset, and its return like a new loss.
    if outbox.store_bytes:
        values |= {"store_bytes": outbox.store_bytes, "lost_samples_total": outbox.lost}
    if outbox.store_bytes and daemon.delivery:
        values |= {
            "influxdb_up": not daemon.delivery.state.problem,
            "influxdb_delivered_total": daemon.delivery.state.delivered,
            "outbox_points": outbox.points,
            "outbox_bytes": outbox.bytes,
            "outbox_room_seconds": outbox.room_days and outbox.room_days * 86400,
            "outbox_set_aside_total": outbox.set_aside,
        }
    yield from ((name, {}, value) for name, value in values.items())
    yield "info", {"version": status.version, "simulated": str(status.simulated).lower()}, 1
    yield "certificate_expiry_timestamp_seconds", {"certificate": "http"}, _expiry(daemon.config.http.tls_certificate)
    for name, connection in daemon.servers.by_name.items():
        labels = {"server": name} if name else {}
        yield "opcua_connected", labels, connection.connected
        yield "opcua_reconnects_total", labels, connection.reconnects
        yield "opcua_clock_skew_seconds", labels, connection.clock_skew
        for owner, end in connection.certificate_expiry.items():
            yield "certificate_expiry_timestamp_seconds", labels | {"certificate": owner}, end


@cache
def _expiry(certificate: Path | None) -> float | None:
    """Read once, as the HTTP server reads it once."""
    if certificate:
        with suppress(OSError, ValueError):
            return x509.load_pem_x509_certificate(certificate.read_bytes()).not_valid_after_utc.timestamp()
    return None


def _sensor_points(sensor: SensorView, runner: SensorRunner, now: float) -> Iterator[Point]:
    values: dict[str, float | None] = {
        "status_code": sensor.status.code,
        "sensor_problems": len(sensor.problems),
        "prediction": sensor.value,
        "prediction_lower": sensor.lower,
        "prediction_upper": sensor.upper,
        "prediction_bias": sensor.bias,
        "prediction_ahead": sensor.ahead,
        "prediction_settled": sensor.settled,
        "off_spec_ratio": sensor.off_spec,
        "ok_for_control": sensor.ok_for_control,
        "data_age_seconds": max(now - runner.gaps.last_read_at, 0) if runner.gaps.last_read_at else None,
        "missed_samples_total": sensor.missed_samples,
        "assay_age_seconds": sensor.last_assay_at and max(now - sensor.last_assay_at, 0),
        "training_assays": sensor.assays,
        "retune_failures": runner.engine.retune_failures,
    }
    if spec := sensor.spec:
        values |= {"spec_low": spec.low, "spec_high": spec.high}
    if recent := sensor.recent:
        values |= {
            "recent_rmse": recent.rmse,
            "recent_last_lab_rmse": recent.last_lab_rmse,
            "recent_mean_error": recent.bias,
            "recent_coverage_ratio": recent.coverage,
            "recent_held_assays": recent.held,
        }
    if model := sensor.model:
        values |= {
            "model_version": model.version,
            "model_c": model.C,
            "model_sigma": model.sigma,
            "model_age_seconds": max(now - model.trained_at, 0),
            "retune_seconds": model.seconds,
        }
    labels = {"sensor": sensor.name}
    yield from ((name, labels, value) for name, value in values.items())
    for cause in sensor.causes:
        yield "cause", labels | {"cause": cause}, 1
    for tag in sensor.inputs:
        yield "input_quality_code", labels | {"input": tag.name}, Quality[tag.quality.upper()]

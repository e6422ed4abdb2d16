"""Status, trend, report, audit log and reload."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from softsensor.core.advice.spec import limits_of
from softsensor.core.output.performance import not_ready_because
from softsensor.core.records import Status
from softsensor.core.settings import GRADE
from softsensor.core.signals.readings import with_nulls
from softsensor.daemon.api import views
from softsensor.daemon.api.access import Engineer, Sensor, TheDaemon, Viewer, plant_time
from softsensor.daemon.api.retries import RetrySafeRoute
from softsensor.daemon.api.schemas import answers, fields
from softsensor.daemon.service import Daemon
from softsensor.errors import UserError

router = APIRouter(tags=["state"], route_class=RetrySafeRoute)
_STATUSES = tuple(Status)


def period(daemon: Daemon, start: str, end: str) -> tuple[float, float]:
    first, last = plant_time(daemon, start), plant_time(daemon, end)
    if first >= last:
        raise UserError("the period ends before it starts; check both times")
    return first, last


@router.get("/status")
async def status(daemon: TheDaemon) -> answers.StatusView:
    """The daemon and all its sensors."""
    return views.status_view(daemon)


@router.get("/sensors")
async def sensor_names(daemon: TheDaemon) -> list[str]:
    return list(daemon.runners)


@router.get("/sensors/{sensor}")
async def sensor_status(daemon: TheDaemon, runner: Sensor) -> answers.SensorView:
    return views.sensor_view(daemon, runner)


@router.get("/sensors/{sensor}/trend")
async def trend(
    daemon: TheDaemon,
    runner: Sensor,
    start: fields.TypedTime = "24h ago",
    end: fields.TypedTime = "now",
    points: Annotated[int, Query(ge=10, le=10_000)] = 1500,
) -> answers.TrendView:
    """Published values and inputs, thinned without hiding a spike, a gap or a bad status."""
    settings = runner.settings
    span, inputs = period(daemon, start, end), settings.signals
    rows = await asyncio.to_thread(daemon.store.samples.trend, runner.name, *span, points, inputs)
    limits = None
    if settings.spec_by_grade:
        limits = with_nulls(limits_of(settings, rows.values[:, inputs.index(GRADE)]))
    return answers.TrendView(
        limits=limits,
        times=rows.times.tolist(),
        **{name: with_nulls(getattr(rows, name)) for name in ("value", "lower", "upper", "bias", "control_value")},
        status=[_STATUSES[code] for code in rows.status],
        inputs={name: with_nulls(column) for name, column in zip(rows.inputs, rows.values.T, strict=True)},
    )


@router.get("/sensors/{sensor}/report")
async def report(
    daemon: TheDaemon, runner: Sensor, start: fields.TypedTime = "30d ago", end: fields.TypedTime = "now"
) -> answers.ReportView:
    """Scores what was really published. The period is cut to the time since the sensor's first sample."""
    first, last = period(daemon, start, end)
    result = await asyncio.to_thread(
        runner.repository.published.period_performance, first, min(last, daemon.clock.now())
    )
    reasons = not_ready_because(result.performance, result.availability, runner.settings.tolerance)
    return answers.ReportView(
        **dict(views.performance_view(result.performance)),
        start=result.start,
        end=result.end,
        availability=result.availability,
        ok_for_control=result.ok_for_control,
        tolerance=runner.settings.tolerance,
        ready_for_control=not reasons,
        reasons=reasons,
    )


@router.get("/audit")
async def audit(
    daemon: TheDaemon,
    sensor: str | None = None,
    before: fields.TypedTime | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> list[answers.AuditView]:
    """Who did what, when and why. Newest first."""
    until = plant_time(daemon, before) if before else None
    entries = await asyncio.to_thread(daemon.store.records.audit, sensor, limit, until)
    return [answers.AuditView.model_validate(entry) for entry in entries]


@router.get("/whoami")
async def whoami(caller: Viewer) -> answers.CallerView:
    """The name and role of the token that was sent."""
    return answers.CallerView.model_validate(caller)


@router.post("/reload")
async def reload(daemon: TheDaemon, caller: Engineer) -> answers.StatusView:
    """Reads the config file again, as SIGHUP does. Role: engineer."""
    await daemon.reload(caller.name)
    return views.status_view(daemon)

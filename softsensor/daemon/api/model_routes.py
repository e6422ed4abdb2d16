"""Retraining, the model history, and taking a sensor out of service."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from softsensor.core.lifecycle.registry import ModelDecision, ModelRegistry
from softsensor.core.records import AuditEntry
from softsensor.daemon.api import schemas, views
from softsensor.daemon.api.access import Engineer, Operator, Sensor, TheDaemon
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.service import Daemon

router = APIRouter(prefix="/sensors/{sensor}", tags=["models"])


@router.post("/retrain", status_code=202)
async def retrain(
    daemon: TheDaemon, caller: Operator, runner: Sensor, body: schemas.Action = schemas.NO_REASON
) -> schemas.RetrainView:
    """Starts a retune. Follow it with GET. Role: operator."""
    await asyncio.to_thread(daemon.store.records.add_audit, runner.entry(caller.name, "ask for retrain", why=body.why))
    return schemas.RetrainView.model_validate(daemon.retunes.ask(runner, caller.name))


@router.get("/retrain")
async def retrain_progress(daemon: TheDaemon, runner: Sensor) -> schemas.RetrainView:
    return schemas.RetrainView.model_validate(daemon.retunes.latest(runner.name))


@router.get("/models")
async def list_models(runner: Sensor, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[schemas.ModelView]:
    """Newest first."""
    records = await asyncio.to_thread(runner.repository.models.records, limit)
    served = await asyncio.to_thread(runner.repository.models.versions_that_served)
    return [views.model_view(record, runner.engine.registry, record.version in served) for record in records]


async def _change(daemon: Daemon, runner: SensorRunner, change: ModelDecision, by: AuditEntry) -> schemas.SensorView:
    await actions.decide_on_model(runner, change, by)
    return views.sensor_view(daemon, runner)


@router.post("/rollback")
async def rollback(
    daemon: TheDaemon, caller: Operator, runner: Sensor, body: schemas.Action = schemas.NO_REASON
) -> schemas.SensorView:
    """Goes back to the model before, and holds it until it is released. Role: operator."""
    return await _change(daemon, runner, ModelRegistry.rolled_back, runner.entry(caller.name, "rollback", why=body.why))


@router.post("/release")
async def release(
    daemon: TheDaemon, caller: Operator, runner: Sensor, body: schemas.Action = schemas.NO_REASON
) -> schemas.SensorView:
    """Lets retunes run again after a rollback. Role: operator."""
    return await _change(daemon, runner, ModelRegistry.released, runner.entry(caller.name, "release", why=body.why))


@router.post("/approve")
async def approve(
    daemon: TheDaemon, caller: Engineer, runner: Sensor, body: schemas.ModelDecision
) -> schemas.SensorView:
    """Lets the model in shadow serve. Role: engineer."""
    by = runner.entry(caller.name, "approve", why=body.why)
    return await _change(daemon, runner, lambda registry: registry.approved(body.version), by)


@router.post("/decline")
async def decline(
    daemon: TheDaemon, caller: Engineer, runner: Sensor, body: schemas.ModelDecision
) -> schemas.SensorView:
    """Drops the model in shadow. Role: engineer."""
    by = runner.entry(caller.name, "decline", f"model {body.version} is dropped", body.why)
    return await _change(daemon, runner, lambda registry: registry.declined(body.version), by)


@router.post("/service")
async def set_service(daemon: TheDaemon, caller: Operator, runner: Sensor, body: schemas.Service) -> schemas.SensorView:
    """From the next sample, a sensor that is out of service publishes no value. Role: operator."""
    if body.in_service:
        await runner.service.put_back(runner.entry(caller.name, "return to service", why=body.why))
    else:
        await runner.service.take_out(runner.entry(caller.name, "take out of service", why=body.why))
    return views.sensor_view(daemon, runner)

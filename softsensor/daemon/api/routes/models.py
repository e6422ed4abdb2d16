"""Retraining, the model history, and decisions about models."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from softsensor.adapters.store.formats.sensor_file import dump_sensor, load_sensor
from softsensor.core.lifecycle.registry import ModelDecision, ModelRegistry
from softsensor.core.records import AuditEntry
from softsensor.daemon.api import views
from softsensor.daemon.api.access import Engineer, Operator, Sensor, TheDaemon
from softsensor.daemon.api.retries import RetrySafeRoute
from softsensor.daemon.api.routes.lab_files import FILE_BODY
from softsensor.daemon.api.schemas import answers, bodies, fields
from softsensor.daemon.sensor import actions
from softsensor.daemon.sensor.model_import import import_model
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.daemon.service import Daemon
from softsensor.errors import ConflictError, UserError

router = APIRouter(prefix="/sensors/{sensor}", tags=["models"], route_class=RetrySafeRoute)


@router.post("/retrain", status_code=202)
async def retrain(
    daemon: TheDaemon, caller: Operator, runner: Sensor, body: bodies.Action = bodies.NO_REASON
) -> answers.RetrainView:
    """Starts a retune. Follow it with GET. Role: operator."""
    await asyncio.to_thread(daemon.store.records.add_audit, runner.entry(caller.name, "ask for retrain", why=body.why))
    return views.retrain_view(daemon.retunes.ask(runner, caller.name), runner.engine.registry)


@router.get("/retrain")
async def retrain_progress(daemon: TheDaemon, runner: Sensor) -> answers.RetrainView:
    return views.retrain_view(daemon.retunes.latest(runner.name), runner.engine.registry)


@router.get("/models")
async def list_models(runner: Sensor, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[answers.TunedModelView]:
    """Newest first."""
    records = await asyncio.to_thread(runner.repository.models.records, limit)
    served = await asyncio.to_thread(runner.repository.models.versions_that_served)
    return [
        answers.TunedModelView(
            **dict(views.model_view(record, runner.engine.registry, record.version in served)),
            convergence=list(record.convergence),
        )
        for record in records
    ]


@router.get("/model-file", response_class=Response)
async def export_model(daemon: TheDaemon, runner: Sensor) -> Response:
    """The serving model with its assays, as a sensor file."""
    sensor = runner.engine.portable(runner.name, daemon.config.timezone, daemon.config.simulated)
    return Response(await asyncio.to_thread(dump_sensor, sensor), media_type="application/json")


@router.post("/model-file", openapi_extra=FILE_BODY)
async def import_model_file(
    request: Request,
    daemon: TheDaemon,
    caller: Engineer,
    runner: Sensor,
    name: Annotated[fields.Name, Query()] = "the file",
    why: Annotated[fields.Reason, Query()] = "",
) -> answers.ImportView:
    """The body is a sensor file. Its model challenges the serving one, as a retune's does. Role: engineer."""
    offered = await asyncio.to_thread(load_sensor, await request.body(), name)
    if offered.simulated and not daemon.config.simulated:
        raise UserError(f"{name} was trained on simulated data, and this plant is real; train on the plant's history")
    record, taken = await import_model(runner, offered, name, runner.entry(caller.name, why=why))
    return answers.ImportView(model=views.model_view(record, runner.engine.registry, False), assays_taken=taken)


async def _change(daemon: Daemon, runner: SensorRunner, change: ModelDecision, by: AuditEntry) -> answers.SensorView:
    await actions.decide_on_model(runner, change, by)
    return views.sensor_view(daemon, runner)


def _check_serving(registry: ModelRegistry, seen: int | None) -> None:
    if seen not in (None, registry.serving):
        raise ConflictError(f"model {registry.serving} serves now, not model {seen}; look at the models again")


def _still_waiting(registry: ModelRegistry, version: int) -> ModelRegistry:
    if version != registry.shadow and 0 < version <= registry.latest:
        waiting = f"model {registry.shadow} is" if registry.shadow else "none is"
        raise ConflictError(f"model {version} is not waiting for approval, and {waiting}; look at the models again")
    return registry


@router.post("/rollback")
async def rollback(
    daemon: TheDaemon, caller: Operator, runner: Sensor, body: bodies.Rollback = bodies.ONE_BACK
) -> answers.SensorView:
    """Goes back to the model before, and holds it until it is released. Role: operator."""

    def roll_back(registry: ModelRegistry) -> ModelRegistry:
        _check_serving(registry, body.serving)
        if body.to == registry.serving:
            raise ConflictError(f"model {body.to} serves already, so nothing was rolled back; look at the models again")
        after = registry.rolled_back()
        if body.to not in (None, after.serving):
            raise ConflictError(f"a rollback would serve model {after.serving}, not {body.to}; look at the models")
        return after

    return await _change(daemon, runner, roll_back, runner.entry(caller.name, "rollback", why=body.why))


@router.post("/release")
async def release(
    daemon: TheDaemon, caller: Operator, runner: Sensor, body: bodies.Release = bodies.ANY_HOLD
) -> answers.SensorView:
    """Lets retunes run again after a rollback. Role: operator."""

    def release_hold(registry: ModelRegistry) -> ModelRegistry:
        _check_serving(registry, body.serving)
        if body.serving is not None and not registry.pinned:
            raise ConflictError("no rollback is being held any more, so retunes already run")
        return registry.released()

    return await _change(daemon, runner, release_hold, runner.entry(caller.name, "release", why=body.why))


@router.post("/approve")
async def approve(
    daemon: TheDaemon, caller: Engineer, runner: Sensor, body: bodies.ModelDecision
) -> answers.SensorView:
    """Lets the model in shadow serve. Role: engineer."""
    by = runner.entry(caller.name, "approve", why=body.why)
    return await _change(
        daemon, runner, lambda registry: _still_waiting(registry, body.version).approved(body.version), by
    )


@router.post("/decline")
async def decline(
    daemon: TheDaemon, caller: Engineer, runner: Sensor, body: bodies.ModelDecision
) -> answers.SensorView:
    """Drops the model in shadow. Role: engineer."""
    by = runner.entry(caller.name, "decline", f"model {body.version} is dropped", body.why)
    return await _change(
        daemon, runner, lambda registry: _still_waiting(registry, body.version).declined(body.version), by
    )

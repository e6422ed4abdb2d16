"""Puts the routes together."""

from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import PlainTextResponse, Response

from softsensor import __version__
from softsensor.daemon.api import metrics, page, views
from softsensor.daemon.api.access import TheDaemon, may_read
from softsensor.daemon.api.limits import Limits
from softsensor.daemon.api.refusals import REFUSALS, refuse
from softsensor.daemon.api.routes import advice, assays, events, lab_files, models, service, state, times
from softsensor.daemon.api.schemas import answers
from softsensor.daemon.service import Daemon

health = APIRouter(tags=["health"], default_response_class=PlainTextResponse)


@health.get("/healthz")
async def healthz(daemon: TheDaemon) -> Response:
    """200 while the sampling loop makes progress and no task has failed, whatever the plant does."""
    if not daemon.is_sampling:
        return PlainTextResponse("sampling has stalled\n", 503)
    # No token is needed here, so the task is not named: its name may hold a server's address.
    if daemon.health_problems:
        return PlainTextResponse("a task has failed; see `softsensor status`\n", 503)
    return PlainTextResponse("ok\n")


@health.get("/readyz")
async def readyz(daemon: TheDaemon) -> Response:
    """200 while every sensor that is in service publishes a fresh value."""
    sensors = [views.sensor_view(daemon, runner) for runner in daemon.runners.values()]
    silent = sum(sensor.value is None and sensor.status != "out_of_service" for sensor in sensors)
    return (
        PlainTextResponse(f"{silent} of {len(sensors)} sensors have no value\n", 503)
        if silent
        else PlainTextResponse("ok\n")
    )


def create_app(daemon: Daemon, local_token_hash: str) -> FastAPI:
    # The usual documentation pages load their scripts from the internet.
    app = FastAPI(title="softsensor", version=__version__, docs_url=None, redoc_url=None)
    app.state.daemon, app.state.local_token_hash = daemon, local_token_hash
    for routes in (state, advice, assays, lab_files, models, service, events, times):
        errors = {"model": answers.ErrorView, "description": "Refused"}
        app.include_router(routes.router, prefix="/api/v1", dependencies=[Depends(may_read)], responses={"4XX": errors})
    app.include_router(health)
    app.include_router(metrics.router, dependencies=[Depends(may_read)])
    app.include_router(page.router)
    for kind in REFUSALS:
        app.add_exception_handler(kind, refuse)
    app.add_middleware(Limits)
    return app

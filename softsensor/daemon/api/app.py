"""Puts the routes together, and gives every error one shape."""

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from starlette.exceptions import HTTPException

from softsensor import __version__
from softsensor.adapters.store.database import StoreError
from softsensor.daemon.api import assay_routes, event_routes, metrics, model_routes, page, schemas, state_routes, views
from softsensor.daemon.api.access import TheDaemon, may_read
from softsensor.daemon.api.limits import Limits
from softsensor.daemon.service import Daemon
from softsensor.errors import NotFoundError, UserError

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
    for routes in (state_routes, assay_routes, model_routes, event_routes):
        errors = {"model": schemas.ErrorView, "description": "Refused"}
        app.include_router(routes.router, prefix="/api/v1", dependencies=[Depends(may_read)], responses={"4XX": errors})
    app.include_router(health)
    app.include_router(metrics.router, dependencies=[Depends(may_read)])
    app.include_router(page.router)
    for kind in (UserError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Limits)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}" for fault in error.errors()[:10]]
        message = f"{'. '.join(faults)}; /openapi.json describes what to send"
        return JSONResponse({"error": message.encode(errors="replace").decode()}, 422)
    code = 404 if isinstance(error, NotFoundError) else 503 if isinstance(error, StoreError) else 422
    return JSONResponse({"error": str(error)}, code)

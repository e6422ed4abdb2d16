"""Taking a sensor out of service. No answer is stored for a retry, as this must work when the store does not."""

from fastapi import APIRouter

from softsensor.daemon.api import views
from softsensor.daemon.api.access import Operator, Sensor, TheDaemon
from softsensor.daemon.api.schemas import answers, bodies

router = APIRouter(prefix="/sensors/{sensor}", tags=["service"])


@router.post("/service")
async def set_service(daemon: TheDaemon, caller: Operator, runner: Sensor, body: bodies.Service) -> answers.SensorView:
    """From the next sample, a sensor that is out of service publishes no value. Role: operator."""
    if body.in_service:
        await runner.service.put_back(runner.entry(caller.name, "return to service", why=body.why))
    else:
        await runner.service.take_out(runner.entry(caller.name, "take out of service", why=body.why))
    return views.sensor_view(daemon, runner)

"""Says how a typed time is understood, so that a person sees its date before anything is saved."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from softsensor.core.assays.claims import PRODUCT
from softsensor.core.records import EventKind
from softsensor.core.typed_times import (
    from_now,
    in_words,
    parse_draw_time,
    parse_event_end,
    parse_event_start,
    parse_time,
)
from softsensor.daemon.api.access import Sensor
from softsensor.daemon.api.routes.assays import corrected_time
from softsensor.daemon.api.routes.events import ending_time
from softsensor.daemon.api.schemas import answers, fields
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import UserError

router = APIRouter(prefix="/sensors/{sensor}", tags=["times"])


class TimeQuery(BaseModel):
    text: fields.TypedTime
    purpose: Literal["draw", "correction", "event_start", "event_end", "period"] = "draw"
    assay: int | None = Field(None, description="The assay that is being corrected")
    input: fields.Name | None = Field(None, description="The lab input that this assay is of, if it is not the product")
    kind: EventKind = Field("maintenance", description="Of the event that is being declared")
    start: fields.TypedTime = Field("now", description="Of the event that is being declared")
    event: int | None = Field(None, description="The event that is being ended")


@router.get("/time")
async def understood_time(runner: Sensor, query: Annotated[TimeQuery, Query()]) -> answers.TimeView:
    at = await _parse(runner, query)
    return answers.TimeView(at=at, words=in_words(at, runner.zone), relative=from_now(at, runner.clock.now()))


async def _parse(runner: SensorRunner, query: TimeQuery) -> float:
    zone, now = runner.zone, runner.clock.now()
    match query.purpose:
        case "period":
            return parse_time(query.text, zone, now)
        case "draw":
            return parse_draw_time(query.text, zone, now)
        case "correction":
            if query.assay is None:
                raise UserError("a corrected time takes its date from the assay; say which assay it is")
            return await corrected_time(runner, query.input or PRODUCT, query.assay, query.text)
        case "event_start":
            return parse_event_start(query.text, zone, now, query.kind)
        case "event_end":
            if query.event is not None:
                return await ending_time(runner, query.event, query.text)
            start = parse_event_start(query.start or "now", zone, now, query.kind)
            return parse_event_end(query.text, zone, now, start, is_declared=False)

"""The bodies of the API's requests."""

from pydantic import BaseModel, ConfigDict, Field

from softsensor.core.records import EventKind
from softsensor.daemon.api.schemas.fields import Name, Number, Reason, SampleId, TypedTime

_AS_SEEN = "As the person saw it. If it has changed since, the answer is 409"


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    why: Reason = ""


class NewAssay(Action):
    value: Number
    drawn_at: TypedTime = Field("", description="May be left out for a noted sample")
    sample_id: SampleId = ""
    draw: int | None = Field(None, description="The id of the noted sample that this is the result of")


class AssayDecision(Action):
    revision: int | None = Field(default=None, description=_AS_SEEN)


class Correction(AssayDecision):
    value: Number | None = None
    drawn_at: TypedTime | None = None


class NewDraw(Action):
    sample_id: SampleId = ""


class BatchDecision(Action):
    preview: bool = Field(default=False, description="Show what would change, and store nothing")
    seen: Name | None = Field(default=None, description="From the preview. If the changes differ, the answer is 409")


class ModelDecision(Action):
    version: int


class Release(Action):
    serving: int | None = Field(default=None, description=f"The serving model. {_AS_SEEN}")


class Rollback(Release):
    to: int | None = Field(default=None, description=f"The model that would serve. {_AS_SEEN}")


class Service(Action):
    in_service: bool


class NewEvent(Action):
    kind: EventKind
    start: TypedTime = "now"
    end: TypedTime | None = None
    input: str = Field(default="", max_length=200)
    gain: Number = Field(1.0, description="Of a changed instrument: new reading = gain × old reading + offset")
    offset: Number = 0.0


class EventDecision(Action):
    revision: Name | None = Field(default=None, description=_AS_SEEN)


class EventEnd(EventDecision):
    end: TypedTime = "now"


# For a request with no body.
NO_REASON = Action()
ANY_REVISION = AssayDecision()
UNNAMED_DRAW = NewDraw()
UNSEEN = BatchDecision()
ANY_HOLD = Release()
ONE_BACK = Rollback()
AS_IT_IS = EventDecision()
ENDS_NOW = EventEnd()

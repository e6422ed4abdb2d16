"""Why the value moved, where it is going, and what a move would do. None of it changes anything."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from softsensor.adapters.store.sensor.published import fresh_for
from softsensor.core.advice import targets
from softsensor.core.advice.explain import Explanation, explain
from softsensor.core.advice.moves import parse_moves
from softsensor.core.advice.present import Present, Standpoint
from softsensor.core.advice.whatif import what_if
from softsensor.core.settings import MAX_INPUTS
from softsensor.daemon import threads
from softsensor.daemon.api.access import Sensor, TheDaemon
from softsensor.daemon.api.routes.state import period
from softsensor.daemon.api.schemas import answers, fields
from softsensor.daemon.sensor.runner import SensorRunner
from softsensor.errors import DeclinedError, UserError

router = APIRouter(prefix="/sensors/{sensor}", tags=["advice"])


class InputPartView(answers.View):
    input: str
    change: float = Field(description="In product units")
    half_width: float = Field(description="Of its 90% interval")
    before: float | None = Field(description="The input at the start, after its dead time and lag")
    after: float | None = Field(description="Likewise, at the end")


class ExplanationView(answers.View):
    """The inputs' parts, `lab`, `model` and `grade` add up to `change`."""

    start: fields.Time
    end: fields.Time
    start_value: float
    end_value: float
    change: float
    inputs: list[InputPartView] = Field(description="The largest first")
    lab: float = Field(description="New and corrected assays, the fading of older ones, and what an analyser has added")
    model: float = Field(description="A change of the serving model")
    grade: float = Field(description="A change of grade")
    assays: int = Field(description="Reported in the period")
    start_version: int
    end_version: int


class StepView(answers.View):
    input: str
    before: float
    after: float


class ResponseView(answers.View):
    """The lists are of equal length. Their last entries are the settled ones."""

    at: fields.Time
    steps: list[StepView]
    waits: list[float] = Field(description="Seconds from `at`")
    value: list[float]
    half_width: list[float] = Field(description="Of the 90% interval, if nothing else is moved")
    change: list[float] = Field(description="The part of the value that is due to the steps")
    change_half_width: list[float]
    off_spec: list[float] | None
    caution: str = Field(description="Why the sensor's status is not good; empty if it is")
    is_at_limit: bool = Field(default=False, description="A setting beyond those that the assays cover might do too")


class Goal(BaseModel):
    move: fields.Name = Field(description="The input to move")
    target: float | None = Field(None, allow_inf_nan=False, description="The value to settle at")
    chance: float | None = Field(None, description="Or the chance, from 0 to 1, with which to stay on spec")
    most: bool = Field(False, description="With `chance`: the highest such setting, in place of the lowest")


_Move = Annotated[str, Field(max_length=250)]
_Moves = Query(default_factory=list, max_length=MAX_INPUTS, description='Each such as "F2=+5%", "F2=-1.5" or "F2=42"')


@router.get("/explain")
async def explain_period(
    daemon: TheDaemon, runner: Sensor, start: fields.TypedTime = "1h ago", end: fields.TypedTime = "now"
) -> ExplanationView:
    """Splits the change of the published value among the inputs, the lab and a change of model."""
    first, last = period(daemon, start, end)
    engine, repository = runner.engine, runner.repository
    snapshot, fitted, stale_after = engine.snapshot(), engine.fitted, engine.stale_after

    def work() -> Explanation:
        return explain(*repository.moments(first, last, stale_after), snapshot, fitted)

    return ExplanationView.model_validate(await threads.ADVICE.run(work))


@router.get("/whatif")
async def respond_to_moves(runner: Sensor, move: Annotated[list[_Move], _Moves]) -> ResponseView:
    """The response if these inputs are stepped now. With no move, it is the value that is already on its way."""
    standpoint, moves = _standpoint(runner), parse_moves(move)
    return ResponseView.model_validate(await threads.ADVICE.run(lambda: what_if(Present(standpoint), moves)))


@router.get("/setting")
async def recommend_setting(runner: Sensor, goal: Annotated[Goal, Query()]) -> ResponseView:
    """The setting of one input that reaches a target, or the least that stays on spec; with the response to it."""
    standpoint = _standpoint(runner)

    def work() -> targets.Recommendation:
        if goal.target is not None and goal.chance is None and not goal.most:
            return targets.reach(Present(standpoint), goal.move, goal.target)
        if goal.chance is not None and goal.target is None:
            return targets.stay_on_spec(Present(standpoint), goal.move, goal.chance, goal.most)
        raise UserError("a setting is found either for a target or for a chance of staying on spec; give one of them")

    found = await threads.ADVICE.run(work)
    return ResponseView.model_validate(found.response).model_copy(update={"is_at_limit": found.is_at_limit})


def _standpoint(runner: SensorRunner) -> Standpoint:
    latest = runner.latest
    if latest is None or runner.clock.pace() - latest.paced_at > fresh_for(runner.settings):
        raise DeclinedError("the sensor has no fresh sample; see its status, and ask again when it shows a value")
    return runner.engine.standpoint()

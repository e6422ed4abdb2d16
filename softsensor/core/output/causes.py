"""Every cause of a status other than good, the gravest first.

To add one, write a function here. Its name is the cause's key, which metrics and alerts use, so it never changes.
Its docstring is its entry in the manual. It returns the cause in words, or nothing if the cause does not apply.
The words hold no figure that changes with each sample, as each change of them is logged and stored.
"""

from collections.abc import Callable
from dataclasses import dataclass

from softsensor.core.lifecycle.refit import ONE_SIDED_RUN, Fitted
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.records import PlantEvent, Status
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.readings import Quality
from softsensor.core.signals.watch import InputWatch
from softsensor.model import OVERDUE_INTERVALS, Estimate

_QUALITY_WORDS = {
    Quality.BAD: "is bad",
    Quality.MISSING: "is missing",
    Quality.STALE: "is stale",
    Quality.FROZEN: "is frozen",
    Quality.OUT_OF_RANGE: "is out of range",
    Quality.SPIKE: "has spiked",
    Quality.MAINTENANCE: "is in maintenance",
    Quality.OVERRIDDEN: "is overridden",
    Quality.LIMITED: "is at its limit",
}
_INPUTS_NAMED = 8


@dataclass(frozen=True)
class Standing:
    """What the engine knows that does not change from one sample to the next."""

    settings: SensorSettings
    fitted: Fitted
    registry: ModelRegistry
    plant_events: tuple[PlantEvent, ...]
    watch: InputWatch
    in_service: bool
    refit_failed: bool
    model_is_outdated: bool
    clock_is_wrong: bool
    window_revision: int


@dataclass(slots=True)
class Situation:
    """What the engine sees at one moment."""

    at: float
    standing: Standing
    estimate: Estimate | None
    faults: dict[str, Quality]  # the inputs that are not good
    is_cleaning: bool
    is_stopped: bool
    is_settling: bool
    sparse: list[str]  # good inputs whose window is mostly missing
    jumped: list[str]  # inputs that have stepped further than they ever do


Check = Callable[[Situation], str | None]


@dataclass(frozen=True)
class Cause:
    status: Status
    remedy: str
    meaning: str
    check: Check
    hides_the_rest: bool


CAUSES: dict[str, Cause] = {}


def _cause(status: Status, remedy: str, hides_the_rest: bool = False) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        meaning = " ".join((check.__doc__ or "").split())
        CAUSES[check.__name__] = Cause(status, remedy, meaning, check, hides_the_rest)
        return check

    return register


@_cause(Status.OUT_OF_SERVICE, "Use lab results. Return the sensor to service when the work is done.", True)
def out_of_service(now: Situation) -> str | None:
    """An operator has taken the sensor out of service."""
    return None if now.standing.in_service else "taken out of service by an operator"


@_cause(Status.OUT_OF_SERVICE, "Nothing. The value returns when the plant runs.", hides_the_rest=True)
def stopped(now: Situation) -> str | None:
    """The plant is not running, or a cleaning is declared."""
    if now.is_cleaning:
        return "the plant is being cleaned"
    return "the plant is not running" if now.is_stopped else None


@_cause(Status.COLLECTING, "Keep entering assays, or import history.")
def collecting(now: Situation) -> str | None:
    """Fewer than `min_assays` assays have tags."""
    paired, needed = now.standing.fitted.paired, now.standing.settings.min_assays
    return f"collecting: {paired} of {needed} assays" if now.estimate is None and paired < needed else None


@_cause(Status.COLLECTING, "An engineer must approve the model.")
def approval(now: Situation) -> str | None:
    """The first model waits for an engineer."""
    waiting = now.standing.registry.shadow
    if now.estimate is None and waiting and not collecting(now):
        return f"model {waiting} waits for approval"
    return None


@_cause(Status.COLLECTING, "See the model history. A model is trained again at the next assay.")
def no_model(now: Situation) -> str | None:
    """The first model is being trained or was turned down, or the stored model is damaged."""
    registry = now.standing.registry
    if now.estimate or collecting(now) or approval(now):
        return None
    if registry.pinned:
        return f"model {registry.serving} cannot serve, and is held after a rollback; release it to train a new one"
    if registry.verdict and not registry.serving:
        return f"no model serves yet. {registry.verdict}"
    return "the first model is not ready"


@_cause(Status.BAD, "Use lab results. Check the OPC UA server and the network.", hides_the_rest=True)
def no_inputs(now: Situation) -> str | None:
    """No input is good."""
    return f"no input is good: {_named(now.faults)}" if len(now.faults) == len(now.standing.settings.inputs) else None


@_cause(Status.BAD, "Use lab results. See the daemon's log.")
def fault(now: Situation) -> str | None:
    """The prediction failed, or sampling has stalled."""
    # The engine cannot see its own failure, so the driver reports this one.
    return None


@_cause(Status.SETTLING, "Wait, or draw a sample once the plant is steady.")
def settling(now: Situation) -> str | None:
    """The plant has stopped or been cleaned within the last `lag_range`."""
    return "settling after a stop" if now.estimate and now.is_settling else None


@_cause(Status.UNCERTAIN, "Check the instrument and its tag.")
def bad_input(now: Situation) -> str | None:
    """An input is not good. The estimate rests on the others."""
    return _named(now.faults) if now.faults else None


@_cause(Status.UNCERTAIN, "Wait for readings to build up.")
def window_missing(now: Situation) -> str | None:
    """An input is good again, but most of its recent history is missing."""
    if now.estimate and now.sparse and not now.is_settling:
        return f"recent history is mostly missing for {_listed(now.sparse)}"
    return None


@_cause(Status.UNCERTAIN, "Check the instrument, and draw a sample. The next assay settles it.")
def input_jumped(now: Situation) -> str | None:
    """An input stepped further than it ever does. The plant may have moved, or only the instrument."""
    if now.estimate and now.jumped:
        return f"{_listed(now.jumped)} stepped further than is usual, and no assay has been drawn since"
    return None


@_cause(Status.UNCERTAIN, "Wait: a retune starts by itself. If the model is held after a rollback, release it.")
def settings_changed(now: Situation) -> str | None:
    """The inputs, the model's settings or an instrument's scale have changed since the model was trained."""
    if now.estimate and now.standing.model_is_outdated:
        return "the inputs, an instrument or the settings have changed since the model was trained"
    return None


@_cause(Status.UNCERTAIN, "See the daemon's log. Undo the last change, or retrain.")
def refit_failed(now: Situation) -> str | None:
    """The model could not take in the last change, so it serves as it was before."""
    if now.estimate and now.standing.refit_failed:
        return "the model could not take in the last assay, event or rollback"
    return None


@_cause(Status.UNCERTAIN, "Check the machine's clock. The status returns when it has caught up.")
def clock(now: Situation) -> str | None:
    """The machine's clock is well behind the samples that are stored."""
    if now.estimate and now.standing.clock_is_wrong:
        return "the machine's clock is behind the samples already stored"
    return None


@_cause(Status.UNCERTAIN, "Check the inputs, and draw a sample to teach the model.")
def extrapolating(now: Situation) -> str | None:
    """The inputs are far from those of any assay."""
    if now.estimate and now.estimate.extrapolating:
        return "the plant is outside the conditions that the assays cover"
    return None


@_cause(Status.UNCERTAIN, "Draw a sample, or check that lab results are arriving.")
def assay_overdue(now: Situation) -> str | None:
    """The next assay is long overdue."""
    if now.estimate and now.at > now.standing.fitted.overdue_at:
        return f"no assay for {OVERDUE_INTERVALS} usual intervals"
    return None


@_cause(Status.UNCERTAIN, "Check those assays: correct, retract or force them in.")
def assays_held(now: Situation) -> str | None:
    """The last assays were held back."""
    count = now.standing.fitted.held_in_a_row
    return f"the last {count} assays were held back" if now.estimate and count > 1 else None


@_cause(Status.UNCERTAIN, "Check the instruments and the lab, then retrain.")
def drift(now: Situation) -> str | None:
    """Assay after assay falls on one side of the estimate."""
    if now.estimate and now.standing.fitted.one_sided:
        return f"the last {ONE_SIDED_RUN} assays all fell on one side of the estimate"
    return None


@_cause(Status.UNCERTAIN, "Draw a sample, and check the inputs.")
def too_wide(now: Situation) -> str | None:
    """The interval is wider than ± `tolerance`."""
    tolerance = now.standing.settings.tolerance
    if now.estimate and tolerance and now.estimate.upper - now.estimate.lower > 2 * tolerance:
        return f"the interval is wider than the tolerance of ±{tolerance:g}"
    return None


def _named(faults: dict[str, Quality]) -> str:
    return _listed([f"{name} {_QUALITY_WORDS[quality]}" for name, quality in faults.items()])


def _listed(items: list[str]) -> str:
    text = ", ".join(items[:_INPUTS_NAMED])
    if len(items) > _INPUTS_NAMED:
        text += f" and {len(items) - _INPUTS_NAMED} more"
    return text

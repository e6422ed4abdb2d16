"""How far an estimate can be trusted, why, and what to do about it."""

from dataclasses import dataclass

from softsensor.core.lifecycle.refit import ONE_SIDED_RUN, OVERDUE_INTERVALS, Fitted
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.records import Status
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.readings import Quality
from softsensor.model import Estimate

# The key of each cause is stable: metrics and alerts use it.
CAUSES = {
    "out_of_service": (Status.OUT_OF_SERVICE, "Use lab results. Return the sensor to service when the work is done."),
    "stopped": (Status.OUT_OF_SERVICE, "Nothing. The value returns when the plant runs."),
    "collecting": (Status.COLLECTING, "Keep entering assays, or import history."),
    "no_model": (Status.COLLECTING, "See the model history. A model is trained again at the next assay."),
    "approval": (Status.COLLECTING, "An engineer must approve the model."),
    "no_inputs": (Status.BAD, "Use lab results. Check the OPC UA server and the network."),
    "fault": (Status.BAD, "Use lab results. See the daemon's log."),
    "settling": (Status.SETTLING, "Wait, or draw a sample once the plant is steady."),
    "bad_input": (Status.UNCERTAIN, "Check the instrument and its tag."),
    "window_missing": (Status.UNCERTAIN, "Wait for readings to build up."),
    "input_jumped": (Status.UNCERTAIN, "Check the instrument, and draw a sample. The next assay settles it."),
    "settings_changed": (Status.UNCERTAIN, "Retrain."),
    "refit_failed": (Status.UNCERTAIN, "See the daemon's log. Undo the last change, or retrain."),
    "clock": (Status.UNCERTAIN, "Check the machine's clock. The status returns when it has caught up."),
    "extrapolating": (Status.UNCERTAIN, "Check the inputs, and draw a sample to teach the model."),
    "assay_overdue": (Status.UNCERTAIN, "Draw a sample, or check that lab results are arriving."),
    "assays_held": (Status.UNCERTAIN, "Check those assays: correct, retract or force them in."),
    "drift": (Status.UNCERTAIN, "Check the instruments and the lab, then retrain."),
    "too_wide": (Status.UNCERTAIN, "Draw a sample, and check the inputs."),
}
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
class Situation:
    """What the engine sees at one moment."""

    at: float
    faults: dict[str, Quality]  # the inputs that are not good
    stop: str  # why the plant is not running, if it is not
    settling: bool
    sparse: list[str]  # good inputs whose lag window is mostly missing
    jumped: list[str]  # inputs that have stepped further than they ever do
    settings_changed: bool
    clock_is_wrong: bool
    refit_failed: bool


@dataclass(frozen=True)
class Assessment:
    causes: dict[str, str]  # by key, the gravest first
    estimate: Estimate | None = None  # also when it is not to be shown, so that a backtest can score it

    @property
    def status(self) -> Status:
        return next((CAUSES[key][0] for key in self.causes), Status.GOOD)

    @property
    def reason(self) -> str:
        return "; ".join(self.causes.values())

    @property
    def remedy(self) -> str:
        return next((CAUSES[key][1] for key in self.causes), "")

    @property
    def shown(self) -> Estimate | None:
        return self.estimate if self.status in (Status.GOOD, Status.UNCERTAIN, Status.SETTLING) else None


def judge(
    now: Situation, estimate: Estimate | None, fitted: Fitted, roster: ModelRegistry, settings: SensorSettings
) -> Assessment:
    causes = {}
    if roster.out_of_service:
        causes["out_of_service"] = "taken out of service by an operator"
    if now.stop:
        causes["stopped"] = now.stop
    if causes:
        return Assessment(causes, estimate)
    if estimate is None:
        causes = _waiting(fitted, roster, settings)
    if len(now.faults) == len(settings.inputs):
        causes["no_inputs"] = f"no input is good: {_named(now.faults)}"
        return Assessment(causes, estimate)
    if estimate and now.settling:
        causes["settling"] = "settling after a stop"
    if now.faults:
        causes["bad_input"] = _named(now.faults)
    if estimate:
        causes |= _doubts(now, estimate, fitted, settings)
    return Assessment(causes, estimate)


def _waiting(fitted: Fitted, roster: ModelRegistry, settings: SensorSettings) -> dict[str, str]:
    if fitted.paired < settings.min_assays:
        return {"collecting": f"collecting: {fitted.paired} of {settings.min_assays} assays"}
    if roster.shadow:
        return {"approval": f"model {roster.shadow} waits for approval"}
    if roster.verdict and not roster.serving:
        return {"no_model": f"no model serves yet. {roster.verdict}"}
    return {"no_model": "the first model is not ready"}


def _doubts(now: Situation, estimate: Estimate, fitted: Fitted, settings: SensorSettings) -> dict[str, str]:
    doubts = {}
    if now.sparse and not now.settling:
        doubts["window_missing"] = f"recent history is mostly missing for {_listed(now.sparse)}"
    if now.jumped:
        doubts["input_jumped"] = (
            f"{_listed(now.jumped)} stepped further than is usual, and no assay has been drawn since"
        )
    if now.settings_changed:
        doubts["settings_changed"] = (
            "the inputs, an instrument or the settings have changed since the model was trained"
        )
    if now.refit_failed:
        doubts["refit_failed"] = "the model could not take in the last assay, event or rollback"
    if now.clock_is_wrong:
        doubts["clock"] = "the machine's clock is behind the samples already stored"
    if estimate.extrapolating:
        doubts["extrapolating"] = "the plant is outside the conditions that the assays cover"
    if now.at > fitted.overdue_at:
        doubts["assay_overdue"] = f"no assay for {OVERDUE_INTERVALS} usual intervals"
    if fitted.held_in_a_row > 1:
        doubts["assays_held"] = f"the last {fitted.held_in_a_row} assays were held back"
    if fitted.one_sided:
        doubts["drift"] = f"the last {ONE_SIDED_RUN} assays all fell on one side of the estimate"
    if settings.tolerance and estimate.upper - estimate.lower > 2 * settings.tolerance:
        doubts["too_wide"] = f"the interval is wider than the tolerance of ±{settings.tolerance:g}"
    return doubts


def _named(faults: dict[str, Quality]) -> str:
    return _listed([f"{name} {_QUALITY_WORDS[quality]}" for name, quality in faults.items()])


def _listed(items: list[str]) -> str:
    more = len(items) - _INPUTS_NAMED
    return ", ".join(items[:_INPUTS_NAMED]) + (f" and {more} more" if more > 0 else "")

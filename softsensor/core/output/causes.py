"""Everything that a sensor can notice, the gravest first.

A cause with the status good is a notice. What it costs is already in the interval, so it sheds the loop only if the
interval grows too wide. A minor input can then fail without shedding it, and a major one cannot fail quietly.

To add a cause, write a function here, below those that are graver. What it can look at is in `situation`.
Its name is the cause's key, which metrics and alerts use, so it never changes.
Its docstring is its entry in the manual. It returns the cause in words, or nothing if the cause does not apply.
The words hold no figure that changes with each sample, as each change of them is logged and stored.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt

from softsensor.core.output.situation import Situation
from softsensor.core.records import Status
from softsensor.core.signals.detectors.stops import found_stops
from softsensor.core.signals.readings import Quality
from softsensor.model import ASSAYS_FOR_A_GRADE, ONE_SIDED_RUN, OVERDUE_INTERVALS, Disagreement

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
    Quality.COLLAPSED: "has fallen to zero",
    Quality.SATURATED: "is saturated",
    Quality.IMPLAUSIBLE: "is far outside its range, as if in another unit",
}
_INPUTS_NAMED = 8
# With no tolerance set, the interval may grow to this many times its usual width before the loop is shed.
_WIDEST_FOR_CONTROL = 1.75
# A loop cannot see the disturbances that come through a bad input, so it is then shed sooner.
_WIDEST_WITH_A_BAD_INPUT = 1.5
_NOTICE = Status.GOOD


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


@_cause(
    Status.OUT_OF_SERVICE, "Use lab results. Return the sensor to service when the work is done.", hides_the_rest=True
)
def out_of_service(now: Situation) -> str | None:
    """An operator has taken the sensor out of service."""
    return None if now.sensor.in_service else "taken out of service by an operator"


@_cause(
    Status.OUT_OF_SERVICE,
    "Nothing: the value returns when the plant runs. If it is running now, have the engineer set `running`.",
    hides_the_rest=True,
)
def stopped(now: Situation) -> str | None:
    """The running condition is false, the plant's flows have fallen to zero, or a cleaning is declared."""
    if now.is_cleaning:
        return "the plant is being cleaned"
    if not now.is_stopped:
        return None
    for stop in found_stops(now.sensor.settings, now.sensor.watch.stops):
        if stop.start <= now.at < stop.end:
            return f"the plant seems to have stopped, as {_listed(list(stop.collapsed))} fell to zero"
    return "the plant is not running"


@_cause(
    Status.COLLECTING, "Use lab results. Draw a sample once the plant is steady on this grade.", hides_the_rest=True
)
def unknown_grade(now: Situation) -> str | None:
    """The plant has settled on a grade of which the model has no assay, so its level is not known."""
    if now.grade and now.grade.assays == 0 and not now.grade.is_in_transition:
        return "this grade is new, and has no assay yet"
    return None


@_cause(Status.TRANSITION, "Use lab results. Draw a sample when the change is over.", hides_the_rest=True)
def transition_to_new_grade(now: Situation) -> str | None:
    """The plant is changing to a grade of which the model has no assay. No value is shown."""
    return "changing to a new grade, which has no assay yet" if now.grade and now.grade.assays == 0 else None


@_cause(Status.COLLECTING, "Keep entering assays, or import history.")
def collecting(now: Situation) -> str | None:
    """Fewer than `min_assays` assays have tags."""
    paired, needed = now.sensor.fitted.paired, now.sensor.settings.min_assays
    return f"collecting: {paired} of {needed} assays" if now.estimate is None and paired < needed else None


@_cause(Status.COLLECTING, "An engineer must approve the model.")
def approval(now: Situation) -> str | None:
    """The first model waits for an engineer."""
    waiting = now.sensor.registry.shadow
    if now.estimate is None and waiting and not collecting(now):
        return f"model {waiting} waits for approval"
    return None


@_cause(Status.COLLECTING, "See the model history. A model is trained again at the next assay.")
def no_model(now: Situation) -> str | None:
    """The first model is being trained or was turned down, or the stored model is damaged."""
    registry = now.sensor.registry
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
    return f"no input is good: {_named(now.faults)}" if now.is_blind else None


@_cause(Status.BAD, "Use lab results. See the daemon's log.")
def fault(now: Situation) -> str | None:
    """The prediction failed, or sampling has stalled."""
    # The engine cannot see its own failure, so the driver reports this one.
    return None


@_cause(Status.SETTLING, "Wait, or draw a sample once the plant is steady.")
def settling(now: Situation) -> str | None:
    """The plant has stopped or been cleaned within the last `lag_range`."""
    return "settling after a stop" if now.estimate and now.is_settling else None


@_cause(Status.TRANSITION, "Wait. An assay that is drawn now is not used.", hides_the_rest=True)
def transition(now: Situation) -> str | None:
    """The grade has changed within the last `grade.transition`. The interval holds both grades."""
    return "changing from one grade to another" if now.estimate and now.grade and now.grade.is_in_transition else None


@_cause(Status.UNCERTAIN, "Check the grade's tag. The value is that of the last grade that was known.")
def grade_lost(now: Situation) -> str | None:
    """The grade's tag is not good, so the grade may have changed."""
    return "the grade is not known" if now.estimate and now.grade and now.grade.grade is None else None


@_cause(Status.UNCERTAIN, "Draw samples. The value is offered for control after the third.")
def new_grade(now: Situation) -> str | None:
    """The model has taken fewer than three assays of this grade."""
    if now.grade and now.grade.assays and now.grade.assays < ASSAYS_FOR_A_GRADE:
        return f"this grade has {now.grade.assays} of the {ASSAYS_FOR_A_GRADE} assays that it needs"
    return None


@_cause(Status.UNCERTAIN, "Wait: a retune starts by itself. If the model is held after a rollback, release it.")
def settings_changed(now: Situation) -> str | None:
    """The inputs, the model's settings or an instrument's scale have changed since the model was trained."""
    if now.estimate and now.sensor.model_is_outdated:
        return "the inputs, an instrument or the settings have changed since the model was trained"
    return None


@_cause(Status.UNCERTAIN, "See the daemon's log. Undo the last change, or retrain.")
def refit_failed(now: Situation) -> str | None:
    """The model could not take in the last change, so it serves as it was before."""
    if now.estimate and now.sensor.refit_failed:
        return "the model could not take in the last assay, event or rollback"
    return None


@_cause(Status.UNCERTAIN, "Check the machine's clock. If it is right, the daemon goes back to it by itself.")
def clock(now: Situation) -> str | None:
    """The machine's clock is well behind the samples that are stored."""
    if now.estimate and now.sensor.clock_is_wrong:
        return "the machine's clock is behind the samples already stored"
    return None


@_cause(Status.UNCERTAIN, "Ask the lab. If the results are right, force the last one in. If not, retract them.")
def assays_far_out(now: Situation) -> str | None:
    """The last assays are far outside all that the product has done. Only a person can accept that as a shift."""
    lab = _disagreement(now)
    if lab and lab.waits_for_a_person:
        return "the last assays are far outside all that the product has done, and wait for a person"
    return None


@_cause(Status.UNCERTAIN, "Draw a sample, or check that lab results are arriving.")
def assay_overdue(now: Situation) -> str | None:
    """The next assay is long overdue."""
    if now.estimate and now.at > now.sensor.fitted.overdue_at:
        return f"no assay for {OVERDUE_INTERVALS} usual intervals"
    return None


@_cause(_NOTICE, "Check those assays. Correct or retract a wrong one. If they are right, force the last one in.")
def assays_held(now: Situation) -> str | None:
    """The last assay was held back, or the lab keeps contradicting the value."""
    lab = _disagreement(now)
    if lab is None:
        return None
    if lab.held_in_a_row == 1:
        return "the last assay was held back"
    if lab.held_in_a_row:
        return f"the last {lab.held_in_a_row} assays were held back"
    return "several recent assays were held back" if lab.is_repeated else None


@_cause(_NOTICE, "Check the instrument and its tag. If its unit has changed, declare that as an instrument change.")
def bad_input(now: Situation) -> str | None:
    """An input is not good. The estimate rests on the others."""
    return _named(now.faults) if now.faults else None


@_cause(_NOTICE, "Wait for readings to build up.")
def window_missing(now: Situation) -> str | None:
    """An input is good again, but most of its recent history is missing."""
    if now.estimate and now.sparse and not now.is_settling:
        return f"recent history is mostly missing for {_listed(now.sparse)}"
    return None


@_cause(_NOTICE, "Check the instrument, and draw a sample. The next assay settles it.")
def input_jumped(now: Situation) -> str | None:
    """An input stepped further than it ever does. The plant may have moved, or only the instrument."""
    if now.estimate and now.jumped:
        return f"{_listed(now.jumped)} stepped further than is usual, and no assay has been drawn since"
    return None


@_cause(_NOTICE, "Check the instrument. Set it right, or declare the instrument change.")
def input_shifted(now: Situation) -> str | None:
    """An input stepped, and the product did not follow. The sensor takes the step out of its readings."""
    shifted = now.sensor.fitted.shifted_inputs
    return f"the instrument has shifted for {_listed(shifted)}, and that is allowed for" if shifted else None


@_cause(_NOTICE, "Draw a sample once the plant is steady.")
def after_stop(now: Situation) -> str | None:
    """No assay has been drawn since a stop or a cleaning, which may have moved the product's level."""
    if now.estimate and now.follows_an_upset and not now.is_settling:
        return "no assay has been drawn since the last stop or cleaning"
    return None


@_cause(_NOTICE, "Check the inputs, and draw a sample to teach the model.")
def extrapolating(now: Situation) -> str | None:
    """The inputs are far from those of any assay."""
    if now.estimate and now.estimate.extrapolating:
        return "the plant is outside the conditions that the assays cover"
    return None


@_cause(_NOTICE, "Check the instruments. The interval narrows again as assays agree.")
def assays_missed(now: Situation) -> str | None:
    """Recent assays were taken, but fell well outside the interval."""
    lab = _disagreement(now)
    return "recent assays fell well outside the interval" if lab and lab.has_missed else None


@_cause(_NOTICE, "Check the instruments and the lab, then retrain.")
def drift(now: Situation) -> str | None:
    """Assay after assay falls on one side of the estimate."""
    lab = _disagreement(now)
    return f"the last {ONE_SIDED_RUN} assays all fell on one side of the estimate" if lab and lab.is_one_sided else None


@_cause(_NOTICE, "Check the analyser and its tags. The value rests on the inputs and the lab meanwhile.")
def analyser_lost(now: Situation) -> str | None:
    """The analyser is not valid, or it has failed or frozen."""
    if now.estimate is None or now.analyser is None or now.is_settling:
        return None
    if not now.analyser.is_valid:
        return "the analyser is not valid"
    return "the analyser has given no new result for a long time" if now.analyser.is_silent else None


@_cause(_NOTICE, "Check the analyser, and draw a sample. The lab settles it.")
def analyser_suspect(now: Situation) -> str | None:
    """The analyser has spiked or stepped, and the inputs do not bear it out. That part of its result is not used."""
    if now.analyser and now.analyser.is_suspect:
        return "the analyser has moved away from the estimate, and is not followed"
    return None


@_cause(_NOTICE, "Have the analyser recalibrated. If the bias is accepted, raise `analyser.max_bias`.")
def analyser_drift(now: Situation) -> str | None:
    """The analyser and the lab have drifted further apart than `analyser.max_bias`. The bias is allowed for."""
    settings, fitted = now.sensor.settings, now.sensor.fitted
    if settings.analyser is None or fitted.fit is None or (calibration := fitted.calibration) is None:
        return None
    limit = settings.analyser.max_bias or settings.tolerance or fitted.fit.usual_half_width
    if abs(calibration.bias) - calibration.bias_variance**0.5 <= limit:
        return None
    return f"the analyser reads {abs(calibration.bias):.2g} {'above' if calibration.bias > 0 else 'below'} the lab"


@_cause(_NOTICE, "Correct their draw times, or retract them.")
def assays_in_future(now: Situation) -> str | None:
    """Assays were stored while the clock was ahead. They are set aside."""
    if now.sensor.fitted.first_future_draw < inf:
        return "assays with draw times in the future are set aside"
    return None


@_cause(Status.UNCERTAIN, "Deal with the other causes that are named. If there is none, draw a sample.")
def too_wide(now: Situation) -> str | None:
    """The interval is wider than ± `tolerance`; or, with no tolerance set, much wider than it usually is."""
    if now.estimate is None:
        return None
    half_width = now.estimate.upper - now.estimate.value
    tolerance = now.sensor.settings.tolerance
    if tolerance:
        return f"the interval is wider than the tolerance of ±{tolerance:g}" if half_width > tolerance else None
    usual = now.estimate.usual_half_width
    rests_on_a_bad_input = now.faults and _without_the_labs_doubt(now, half_width) > _WIDEST_WITH_A_BAD_INPUT * usual
    if rests_on_a_bad_input or half_width > _WIDEST_FOR_CONTROL * usual:
        return "the interval is much wider than usual"
    return None


def _without_the_labs_doubt(now: Situation, half_width: float) -> float:
    """What recent misses add says nothing of how much a bad input matters."""
    fit = now.sensor.fitted.fit
    return sqrt(max(half_width**2 - (fit.disagreement_half_width if fit else 0) ** 2, 0))


def _disagreement(now: Situation) -> Disagreement | None:
    fit = now.sensor.fitted.fit
    return fit.disagreement if fit else None


def _named(faults: dict[str, Quality]) -> str:
    return _listed([f"{name} {_QUALITY_WORDS[quality]}" for name, quality in faults.items()])


def _listed(items: list[str]) -> str:
    text = ", ".join(items[:_INPUTS_NAMED])
    if len(items) > _INPUTS_NAMED:
        text += f" and {len(items) - _INPUTS_NAMED} more"
    return text

"""How the values that were published compare with the assays, and whether that is good enough for control."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from softsensor.core.output.scores import last_lab_value, rmse
from softsensor.core.records import Assay, AssayOutcome, Prediction
from softsensor.numerics.types import Floats

MIN_ASSAYS = 20
MIN_WITHIN_TOLERANCE = 0.9
MIN_COVERAGE = 0.8
MIN_AVAILABILITY = 0.9


@dataclass(frozen=True)
class Published:
    assay: Assay
    outcome: AssayOutcome | None
    prediction: Prediction | None  # at the draw


@dataclass(frozen=True)
class Performance:
    """The figures are over the assays that were taken, as one typo would swamp them."""

    held: int
    errors: Floats  # assay − published value
    held_errors: Floats  # the same, of the assays that were held back
    bias: float | None = None
    rmse: float | None = None
    last_lab_rmse: float | None = None
    coverage: float | None = None


def assess(rows: Sequence[Published], start: float) -> Performance:
    """`rows` are in order of draw. Those before `start` only supply the last lab value."""
    taken = [row for row in rows if row.outcome is None or row.outcome.state == "taken"]
    held = [row for row in rows if row.outcome and row.outcome.state == "held" and row.assay.drawn_at >= start]
    held_errors = np.array([row.assay.value for row in held]) - _published(held)[0]
    held_errors = held_errors[~np.isnan(held_errors)]

    value, lower, upper = _published(taken)
    table = [(row.assay.drawn_at, row.assay.reported_at, row.assay.value) for row in taken]
    drawn_at, reported_at, truth = np.array(table).reshape(-1, 3).T
    last = last_lab_value(drawn_at, reported_at)
    scored = (drawn_at >= start) & ~np.isnan(value) & (last >= 0)
    errors = (truth - value)[scored]
    if not len(errors):
        return Performance(len(held), errors, held_errors)
    return Performance(
        held=len(held),
        errors=errors,
        held_errors=held_errors,
        bias=float(errors.mean()),
        rmse=rmse(errors),
        last_lab_rmse=rmse((truth - truth[last])[scored]),
        coverage=float(((lower <= truth) & (truth <= upper))[scored].mean()),
    )


def _published(rows: Sequence[Published]) -> Floats:
    """(3, n): the value and its bounds at each draw; NaN where there was none."""
    shown = [(one.value, one.lower, one.upper) if (one := row.prediction) else (None,) * 3 for row in rows]
    return np.array(shown, dtype=float).reshape(-1, 3).T


def not_ready_because(performance: Performance, availability: float, tolerance: float | None) -> list[str]:
    """Empty when the sensor is ready for control."""
    reasons = [] if tolerance else ["no tolerance is set; add one to the sensor's config"]
    if (count := len(performance.errors)) < MIN_ASSAYS:
        reasons.append(f"only {count} of the {MIN_ASSAYS} assays that are needed had a published value")
    else:
        reasons += _faults_of_accuracy(performance, tolerance)
    if availability < MIN_AVAILABILITY:
        reasons.append(f"the status was good {availability:.0%} of the time, not {MIN_AVAILABILITY:.0%}")
    return reasons


def _faults_of_accuracy(performance: Performance, tolerance: float | None) -> Iterator[str]:
    """An assay that was held back counts as a miss until a person corrects or retracts it. It may have been right."""
    errors, held = performance.errors, len(performance.held_errors)
    note = f", counting {held} held back; correct or retract any that were the lab's slips" if held else ""
    if tolerance:
        within = np.mean(abs(np.append(errors, performance.held_errors)) <= tolerance)
        if within < MIN_WITHIN_TOLERANCE:
            yield f"{within:.0%} of the errors were within ±{tolerance:g}, not {MIN_WITHIN_TOLERANCE:.0%}{note}"
        if abs(errors.mean()) > tolerance / 3:
            yield f"the bias of {errors.mean():.3g} is over a third of the tolerance"
    if rmse(errors) >= (performance.last_lab_rmse or 0):
        yield "it was no better than the last lab value"
    coverage = (performance.coverage or 0) * len(errors) / (len(errors) + held)
    if coverage < MIN_COVERAGE:
        yield f"the 90% interval held only {coverage:.0%} of the assays{note}"

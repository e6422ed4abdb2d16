"""How the values that were published compare with the assays, and whether that is good enough for control."""

from collections.abc import Sequence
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
    held: int
    errors: Floats  # assay − published value
    bias: float | None = None
    rmse: float | None = None
    last_lab_rmse: float | None = None
    coverage: float | None = None


def assess(rows: Sequence[Published], start: float) -> Performance:
    """`rows` are in order of draw. Those before `start` only supply the last lab value."""
    states = [row.outcome.state if row.outcome else "taken" for row in rows]
    held = sum(state == "held" and row.assay.drawn_at >= start for row, state in zip(rows, states, strict=True))
    taken = [row for row, state in zip(rows, states, strict=True) if state == "taken"]
    shown = [(p.value, p.lower, p.upper) if (p := row.prediction) else (None,) * 3 for row in taken]
    value, lower, upper = np.array(shown, dtype=float).reshape(-1, 3).T
    table = [(row.assay.drawn_at, row.assay.reported_at, row.assay.value) for row in taken]
    drawn_at, reported_at, truth = np.array(table).reshape(-1, 3).T
    last = last_lab_value(drawn_at, reported_at)
    scored = (drawn_at >= start) & ~np.isnan(value) & (last >= 0)
    errors = (truth - value)[scored]
    if not len(errors):
        return Performance(held, errors)
    coverage = float(((lower <= truth) & (truth <= upper))[scored].mean())
    return Performance(held, errors, float(errors.mean()), rmse(errors), rmse((truth - truth[last])[scored]), coverage)


def not_ready_because(performance: Performance, availability: float, tolerance: float | None) -> list[str]:
    """Empty when the sensor is ready for control."""
    errors = performance.errors
    reasons = [] if tolerance else ["no tolerance is set; add one to the sensor's config"]
    if len(errors) < MIN_ASSAYS:
        reasons.append(f"only {len(errors)} assays had a published value, and {MIN_ASSAYS} are needed")
    else:
        if tolerance and (within := np.mean(abs(errors) <= tolerance)) < MIN_WITHIN_TOLERANCE:
            reasons.append(f"{within:.0%} of the errors were within ±{tolerance:g}, not {MIN_WITHIN_TOLERANCE:.0%}")
        if tolerance and abs(errors.mean()) > tolerance / 3:
            reasons.append(f"the bias of {errors.mean():.3g} is over a third of the tolerance")
        if rmse(errors) >= (performance.last_lab_rmse or 0):
            reasons.append("it was no better than the last lab value")
        if (performance.coverage or 0) < MIN_COVERAGE:
            reasons.append(f"the 90% interval held only {performance.coverage:.0%} of the assays")
    if availability < MIN_AVAILABILITY:
        reasons.append(f"the status was good {availability:.0%} of the time, not {MIN_AVAILABILITY:.0%}")
    return reasons

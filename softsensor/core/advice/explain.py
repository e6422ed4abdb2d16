"""Why the value moved between two moments, in parts that add up to the whole.

The inputs' parts come from the fit that served at the end: it is shown the window of the start, and the inputs are
swapped for those of the end one by one. A change of model is the difference between the two models on the same assays
and the same window, and a change of grade is that between the two grades. The rest is the lab's: new and corrected
assays, the fading of older ones, and what an analyser has added.
"""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.grades.transitions import find_transitions, fits_by_grade
from softsensor.core.lifecycle.model import Model
from softsensor.core.lifecycle.refit import Fitted, refit
from softsensor.core.records import ModelRecord, Window
from softsensor.errors import DeclinedError
from softsensor.model import Fit
from softsensor.model.features.lags import step_response
from softsensor.numerics.types import Floats


@dataclass(frozen=True)
class Moment:
    """One sample as it was published."""

    at: float
    value: float
    window: Window  # as stored, before plant events are applied to it
    model: Model


@dataclass(frozen=True)
class InputPart:
    input: str
    change: float  # in product units
    half_width: float
    before: float | None  # the input as it had reached the product at the start; None if it had no good reading
    after: float | None


@dataclass(frozen=True)
class Explanation:
    start: float
    end: float
    start_value: float
    end_value: float
    inputs: tuple[InputPart, ...]  # the largest first
    lab: float
    model: float
    grade: float
    assays: int  # reported in the period
    start_version: int
    end_version: int

    @property
    def change(self) -> float:
        return self.end_value - self.start_value


def explain(start: Moment, end: Moment, snapshot: TrainingSnapshot, serving: Fitted) -> Explanation:
    """`serving` is the fit of `snapshot`. It saves a refit if nothing has changed since the end."""
    known = replace(snapshot, entries=tuple(entry for entry in snapshot.entries if entry[0].reported_at <= end.at))
    is_current = serving.model is not None and serving.model.record.version == end.model.record.version
    is_current = is_current and len(known.entries) == len(snapshot.entries)
    return explain_with(start, end, known, serving if is_current else refit(known, end.model))


def explain_with(start: Moment, end: Moment, known: TrainingSnapshot, fitted: Fitted) -> Explanation:
    """`fitted` is the fit that gave the value at the end, and `known` is what it was made from."""
    first_fit, left_at_start = _in_its_grade(known, start, fitted)
    fit, left_at_end = _in_its_grade(known, end, fitted)
    first, last = (_cells(known, moment, fitted) for moment in (start, end))
    inputs = _input_parts(fit, end.model.record, first, last, end.at)

    at = np.array([end.at])
    first_value = first_fit.values(first[None], at)
    grade = float((fit.values(first[None], at) - first_value)[0]) + left_at_end - left_at_start
    model = 0.0
    if start.model.record.version != end.model.record.version:
        by_old_model = refit(known, start.model)
        old_fit, _ = _in_its_grade(known, start, by_old_model)
        model = float((first_value - old_fit.values(_cells(known, start, by_old_model)[None], at))[0])
    return Explanation(
        start=start.at,
        end=end.at,
        start_value=start.value,
        end_value=end.value,
        inputs=inputs,
        lab=end.value - start.value - sum(part.change for part in inputs) - model - grade,
        model=model,
        grade=grade,
        assays=sum(assay.reported_at > start.at for assay, _ in known.entries),
        start_version=start.model.record.version,
        end_version=end.model.record.version,
    )


def _in_its_grade(snapshot: TrainingSnapshot, moment: Moment, fitted: Fitted) -> tuple[Fit, float]:
    """The fit for the moment's grade, and what was then left of earlier grades in the value."""
    if fitted.fit is None:
        raise DeclinedError("the assays of that time have left the training set; choose a later period")
    if snapshot.settings.grade is None:
        return fitted.fit, 0.0
    signals, step, at = snapshot.settings.signals, moment.window.step, np.array([moment.at])
    windows = Window(signals, step, snapshot.as_seen([moment.window], at, signals, step)[0])
    [(fit, _)] = fits_by_grade(fitted.fit, windows)
    return fit, float(find_transitions(snapshot.settings, fitted, windows, at).correction[0])


def _cells(snapshot: TrainingSnapshot, moment: Moment, fitted: Fitted) -> Floats:
    assert fitted.model
    record, snapshot = fitted.model.record, replace(snapshot, offsets=fitted.offsets)
    cells, _ = snapshot.as_seen([moment.window], np.array([moment.at]), record.inputs, record.step)
    return np.asarray(cells[0])


def _input_parts(fit: Fit, record: ModelRecord, first: Floats, last: Floats, at: float) -> tuple[InputPart, ...]:
    """The mean of swapping the inputs in one order and in the reverse. What two inputs do jointly is then shared."""
    inputs = record.inputs
    count = len(inputs)
    times = np.full(count + 1, at)
    is_swapped = np.tri(count + 1, count, -1, dtype=bool)[:, None]
    forward = np.where(is_swapped, last, first)
    changes = fit.changes(forward[:-1], forward[1:], times[1:])
    in_reverse = -np.diff(fit.values(np.where(is_swapped, first, last), times))
    sizes = (changes.value + in_reverse) / 2
    before, after = (_as_arrived(cells, record) for cells in (first, last))
    parts = [
        InputPart(
            name, float(sizes[place]), float(changes.half_width[place]), _known(before[place]), _known(after[place])
        )
        for place, name in enumerate(inputs)
    ]
    return tuple(sorted(parts, key=lambda part: -abs(part.change)))


def _as_arrived(cells: Floats, record: ModelRecord) -> Floats:
    """Each input after its dead time and lag: (ages, inputs) → (inputs,). NaN if the rows that count are missing."""
    responses = [record.responses[name] for name in record.inputs]
    dead_times, lags = np.array([(one.dead_time, one.lag) for one in responses]).T / record.step
    weights = np.where(np.isnan(cells), 0, np.diff(step_response(dead_times, lags), prepend=0).T)
    totals = weights.sum(axis=0)
    return np.asarray(np.nansum(weights * cells, axis=0) / np.where(totals > 0, totals, np.nan))


def _known(number: float) -> float | None:
    return None if np.isnan(number) else float(number)

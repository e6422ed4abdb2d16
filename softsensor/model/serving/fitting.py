"""Hyperparameters fitted to the assays as they stand, and their estimates."""

from collections import Counter
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softsensor.model.arrays import one_for_each
from softsensor.model.dataset import Dataset
from softsensor.model.features.points import Points
from softsensor.model.features.region import Territory
from softsensor.model.features.steps import UPSET_VARIANCE
from softsensor.model.hyperparameters import Hyperparameters
from softsensor.model.members.blend import optimism_factor, was_foretold
from softsensor.model.members.screening import is_far_out
from softsensor.model.serving import interval
from softsensor.model.serving.disagreement import Disagreement
from softsensor.model.serving.estimates import Changes, Estimate, Estimates, Later
from softsensor.model.serving.hindcast import Hindcast
from softsensor.model.serving.predictor import Predictor
from softsensor.numerics.types import Bools, Floats

# A gain varies with the operating point and with fouling, and a nearly linear model does not know it. On the simulated
# evaporator, nine steps in ten settled within about this share of what the model gave.
_DOUBT_OF_A_GAIN = 0.1
# Windows are predicted this many at a time. That bounds the memory, and more would be no quicker.
_BATCH = 128


class _Query(NamedTuple):
    """Windows as the predictor takes them."""

    points: Points
    waits: Floats  # (m,), since the last draw
    weights: Floats  # (members, m or 1)
    missing_cost: Floats  # (m,), the variance that missing inputs add
    blind: Bools


class Fit:
    held: dict[int, str]  # the rows that were held back, and why
    forward: Floats  # (n,), each assay's estimate from those reported by its draw; NaN for the first few
    grade: float | None  # that it predicts for: the last assay's, unless it comes from `in_grade`
    assays_by_grade: dict[float, int]  # of those that were taken, in order of the grades' numbers

    def __init__(self, hindcast: Hindcast) -> None:
        hyperparameters, assays, rows, blend = hindcast.model, hindcast.assays, hindcast.rows, hindcast.blend
        self.held = hindcast.held
        self.forward = hindcast.forward
        self._units = units = hyperparameters.units
        members = hindcast.members
        leader = members[0]
        self._predictor = Predictor(members)

        self._weighting = blend.weighting
        spreads = np.sqrt(leader.forward.variances + blend.added_variance)
        misses = rows.y - blend.forward
        ratios = abs(misses) / spreads
        ratios[hindcast.was_tuned_on] *= optimism_factor(hyperparameters.assays)
        scored = blend.scored & ~interval.repeats(rows.y)
        self._interval_factor, usual_factor = interval.interval_factor(ratios, scored, rows.known)
        self._least_half_width = interval.least_half_width(rows.y[rows.believed])
        half_widths = np.maximum(min(self._interval_factor, usual_factor) * spreads, self._least_half_width)
        self._median_half_width = max(usual_factor * float(np.median(spreads[rows.believed])), self._least_half_width)
        self.usual_half_width = units.spread * self._median_half_width
        self.upset_half_width = units.spread * interval.NORMAL_OVER_SPREAD * UPSET_VARIANCE**0.5

        noise = (leader.member.variance_scale / leader.member.C) ** 0.5
        self._noise_half_width = units.spread * self._interval_factor * noise
        self._interval_factor *= interval.after_steps(rows.points.steps, rows.points.times[~rows.held_back])

        by_draw = np.argsort(assays.drawn_at, kind="stable")
        by_draw = by_draw[was_foretold(rows)[by_draw]]
        self.disagreement = Disagreement.of(
            misses[by_draw], half_widths[by_draw], rows.held_back[by_draw], is_far_out(rows)[by_draw]
        )

        self.disagreement_half_width = units.spread * self.disagreement.size

        believed = rows.believed
        present = assays.windows[believed, 0]
        per_unit = units.inputs.per_unit
        self._territory = Territory.of(hyperparameters.region, rows.points.x[:, believed], present, per_unit)
        self._sane = hindcast.sane
        self._steps = rows.points.steps
        self._last_draw = float(rows.points.times.max())

        self._grades = rows.points.grades
        self._grade_offsets = assays.grade_offsets
        self.grade = None
        self.assays_by_grade = {}
        if assays.grades is not None:
            self.grade = float(assays.grades[assays.drawn_at.argmax()])
            self.assays_by_grade = Counter(sorted(assays.grades[believed].tolist()))

    def in_grade(self, grade: float) -> "Fit":
        """The same fit, predicting for another grade."""
        other = copy(self)
        other.grade = grade
        return other

    @property
    def _offset(self) -> float:
        """Of the grade that it predicts for."""
        return 0.0 if self.grade is None else self._grade_offsets.get(self.grade, 0.0)

    def predict(self, window: Floats, at: float) -> Estimate:
        """`predict_many` for one window (ages, inputs)."""
        return self.predict_many(window[None], np.array([at], dtype=float))[0]

    def predict_many(
        self,
        windows: Floats,
        at: Floats,
        doubt: Floats | float = 0.0,
        correction: Floats | float = 0.0,
        later: Later | None = None,
    ) -> Estimates:
        """For windows (m, ages, inputs) at the times (m,), in seconds. No estimate depends on the other windows.

        A time before the last draw counts as that of the last draw. `doubt` widens the interval, and `correction` is
        added to the value. Both are in plant units.
        """
        doubts = one_for_each(at, doubt)
        corrections = one_for_each(at, correction)
        return Estimates.joined(
            [
                self._predict_batch(windows[rows], at[rows], doubts[rows], corrections[rows], later and later[rows])
                for rows in _batches(len(windows))
            ]
        )

    def values(self, windows: Floats, at: Floats) -> Floats:
        """The values of `predict_many` alone, which is quicker."""
        scores = np.empty(len(windows))
        for batch in _batches(len(windows)):
            query = self._query(windows[batch], at[batch])
            scores[batch] = self._predictor.values(query.points, query.waits, query.weights)
        return self._sane.in_grade(self._units.in_plant_units(scores), self._offset)

    def changes(self, before: Floats, after: Floats, at: Floats) -> Changes:
        """What it does to the product if each of the windows `before` is replaced with the one `after`."""
        variances = np.empty(len(at))
        for batch in _batches(len(at)):
            query = self._query(np.concatenate([before[batch], after[batch]]), np.tile(at[batch], 2))
            variances[batch] = self._predictor.change_variance(query.points, query.waits, query.weights)
        changes = self.values(after, at) - self.values(before, at)
        half_width = self._units.spread * self._interval_factor * np.sqrt(variances)
        return Changes(changes, np.hypot(half_width, _DOUBT_OF_A_GAIN * changes))

    def without_lab_noise(self, half_width: Floats) -> Floats:
        """Half the interval that holds the product itself, from that of an estimate."""
        return interval.without_lab_noise(half_width, self._noise_half_width)

    def _query(self, windows: Floats, at: Floats) -> _Query:
        times = np.maximum(at / self._units.interval, self._last_draw)
        x, missing_input_variance, blind = self._units.scores(windows)
        if np.count_nonzero(missing_input_variance) or np.count_nonzero(blind):
            weights, missing_cost = self._weighting(missing_input_variance, blind)
        else:
            weights, missing_cost = self._weighting.with_every_input, missing_input_variance
        grades = replace(self._grades, of_each=np.full(len(at), self.grade)) if self._grades else None
        return _Query(Points(x, times, self._steps, grades), times - self._last_draw, weights, missing_cost, blind)

    def _predict_batch(
        self, windows: Floats, at: Floats, doubt: Floats, correction: Floats, later: Later | None
    ) -> Estimates:
        units = self._units
        sane = self._sane
        present = windows[:, 0]
        count = len(windows)
        if later:
            windows = np.concatenate([windows, *later.windows])
            at = np.concatenate([at, *later.at])
        query = self._query(windows, at)
        prediction = self._predictor.predict(query.points, query.waits, query.weights, in_full=count)
        values = units.in_plant_units(prediction.value).reshape(-1, count)
        value = sane.in_grade(values[0], self._offset + correction)
        uncorrected = sane.in_grade(values, self._offset)

        x = query.points.x[:, :count]
        missing_cost = query.missing_cost[:count]
        novelty = self._territory.novelty(x)
        novelty[query.blind[:count]] = 0
        input_lost = (missing_cost > 0) & np.isnan(present).any(axis=1)
        own_half = np.maximum(self._interval_factor * np.sqrt(prediction.variance), self._least_half_width)
        half = interval.with_costs(own_half, missing_cost + units.remote_variance(x, interval.WILD_SCORE))
        half *= interval.widening(novelty, input_lost)
        half = np.sqrt(half**2 + self.disagreement.size**2 + (doubt / units.spread) ** 2)
        half = np.minimum(units.spread * half, np.maximum(sane.width(self._offset), doubt))
        return Estimates(
            value=value,
            lower=np.maximum(value - half, sane.floor),
            upper=value + half,
            bias=units.spread * prediction.drift,
            extrapolating=(novelty > 1) | self._territory.is_wild(present),
            usual_half_width=units.spread * interval.usual_half_width(own_half, self._median_half_width),
            to_come=(uncorrected[1:] - uncorrected[0]).T,
        )


def fit(hyperparameters: Hyperparameters, data: Dataset) -> Fit:
    """A pure function, so an assay that is corrected or retracted leaves no trace."""
    return Fit(Hindcast(hyperparameters, data))


def _batches(count: int) -> list[slice]:
    return [slice(start, start + _BATCH) for start in range(0, count, _BATCH)]

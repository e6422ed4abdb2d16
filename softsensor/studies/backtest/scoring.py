"""A backtest's error beside those of the last lab value, a running mean and a linear model."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress

import numpy as np

from softsensor.core.output.scores import last_lab_value, rmse
from softsensor.core.records import Status
from softsensor.core.signals.history import project
from softsensor.model.features.lags import block_means
from softsensor.numerics.types import Bools, Floats, Ints
from softsensor.studies.backtest.replay import Backtest, Draw
from softsensor.studies.plant import Plant

_BIAS_GAIN = 0.3
_REFIT_EVERY = 10
_LINEAR_ROWS = 500
_MEANS_OF_EACH_TAG = 8
# Less than this over a filter of the assays is within chance on a few hundred of them.
_USEFUL_GAIN = 0.05
_FEW = 100


@dataclass(frozen=True)
class Scores:
    scored: Bools  # which draws count
    ours: float
    last_lab: float
    linear: float
    assays_alone: float  # of the best filter of past assays
    coverage: float
    spread: float  # the standard deviation of the assays
    # The same without the assays that were held back or not used, if any was scored. One typo would swamp every RMSE.
    taken: "Scores | None" = None

    @property
    def tags_predict(self) -> bool:
        fair = self.taken or self
        return fair.ours < (1 - _USEFUL_GAIN) * fair.assays_alone

    @property
    def baselines(self) -> dict[str, float]:
        return {"last lab value": self.last_lab, "running mean": self.assays_alone, "linear model": self.linear}

    @property
    def winner(self) -> str | None:
        """The best baseline, if it has less error than the sensor."""
        fair = self.taken or self
        best = min(fair.baselines, key=lambda name: fair.baselines[name])
        return best if fair.baselines[best] < fair.ours else None

    @property
    def is_good(self) -> bool:
        return self.tags_predict and not self.winner

    def conclusion(self) -> str:
        fair = self.taken or self
        count = int(fair.scored.sum())
        basis = f"on the {count} assays that were taken, " if self.taken else ""
        if self.tags_predict:
            sentences = [
                f"The tags predict the target: {basis}the error is {1 - fair.ours / fair.assays_alone:.0%} below that "
                f"of a running mean of past assays, and {1 - fair.ours / fair.last_lab:.0%} below the last lab value's."
            ]
        else:
            sentences = [
                f"These tags do not predict the target: {basis}a running mean of past assays alone has an RMSE of "
                f"{fair.assays_alone:.4g}, and the tags do not improve on it by {_USEFUL_GAIN:.0%}."
            ]
        if fair.spread > 0:
            r_squared = 1 - (fair.ours / fair.spread) ** 2
            sentences.append(f"R² is {r_squared:.3f}, and the product's standard deviation is {fair.spread:.4g}.")
        if winner := self.winner:
            sentences.append(f"The {winner} wins here, with {fair.baselines[winner]:.4g} against {fair.ours:.4g}.")
        if not self.tags_predict:
            sentences.append("Check the draw times and time zones, and export other tags.")
            if count < _FEW:
                sentences.append(f"{count} assays are few, so a longer history may show more.")
        return " ".join(sentences)


def verdict(plant: Plant, result: Backtest, scores: Scores) -> str:
    """The conclusion, and the question that it hangs on if the files cannot show which inputs are lab results."""
    responses = result.last_to_serve.responses if result.last_to_serve and scores.tags_predict else {}
    weightiest = sorted(
        (name for name in responses if responses[name].weight), key=lambda name: -responses[name].weight
    )
    return f"{scores.conclusion()} {plant.question_about(weightiest)}".strip()


def score(result: Backtest) -> Scores | None:
    """Over every draw that has an estimate and was in service, held assays included; None if there is none."""
    scores = _score(result.draws)
    taken = np.array([result.outcomes[index].state == "taken" for index in range(len(result.draws))])
    if scores is None or taken[scores.scored].all():
        return scores
    return replace(scores, taken=_score(list(compress(result.draws, taken))))


def why_unscored(result: Backtest) -> str:
    if result.failures:
        return result.failures[-1]
    last_draw = result.draws[-1].result.drawn_at
    if (late := sum((draw.result.reported_at or 0) > last_draw for draw in result.draws)) > len(result.draws) / 2:
        return f"{late} were reported only after the last draw; check the report times, or --turnaround"
    unused = Counter(outcome.reason for outcome in result.outcomes.values() if outcome.state == "unused")
    if unused.total() > len(result.draws) / 2:
        return f"{unused.total()} of {len(result.draws)} are not used, as in: {unused.most_common(1)[0][0]}"
    return f'at the last draw the status was "{result.draws[-1].assessment.reason}"; give a longer history'


def _score(draws: list[Draw]) -> Scores | None:
    estimates = [
        draw.assessment.estimate if draw.assessment.status != Status.OUT_OF_SERVICE else None for draw in draws
    ]
    scored = np.array([estimate is not None for estimate in estimates], dtype=bool)
    if not scored.any():
        return None
    levels = _grade_levels(draws)
    value, lower, upper = np.array([(e.value, e.lower, e.upper) for e in estimates if e]).T - levels[scored]
    truth = np.array([draw.result.value for draw in draws]) - levels
    drawn_at = np.array([draw.result.drawn_at for draw in draws])
    last = last_lab_value(drawn_at, np.array([draw.result.reported_at for draw in draws]))
    filters = [_filtered(truth, gain)[last] for gain in (0.0, 0.03, 0.1, 0.3, 0.6, 1.0)]
    linear = _lagged_ridge(draws, truth, last + 1, scored)
    actual = truth[scored]
    return Scores(
        scored=scored,
        ours=rmse(value - actual),
        last_lab=rmse(truth[last][scored] - actual),
        linear=rmse(linear[scored] - actual),
        assays_alone=min(rmse(guess[scored] - actual) for guess in filters),
        coverage=float(np.mean((lower <= actual) & (actual <= upper))),
        spread=float(actual.std()),
    )


def _grade_levels(draws: list[Draw]) -> Floats:
    """The median of each draw's grade. The baselines are told it, or its gain would pass for that of the tags."""
    if all(draw.assessment.grade is None for draw in draws):
        return np.zeros(len(draws))
    values = np.array([draw.result.value for draw in draws])
    grades = np.array([draw.assessment.grade for draw in draws], dtype=float)
    levels = np.full(len(draws), np.median(values))
    for grade in np.unique(grades[np.isfinite(grades)]):
        levels[grades == grade] = np.median(values[grades == grade])
    return levels


def _filtered(values: Floats, gain: float) -> Floats:
    """An exponential filter that starts as a running mean."""
    levels, level = np.empty(len(values)), 0.0
    for count, value in enumerate(values):
        levels[count] = level = level + max(gain, 1 / (count + 1)) * (value - level)
    return levels


def _lagged_ridge(draws: list[Draw], truth: Floats, known: Ints, wanted: Bools) -> Floats:
    """What plants build: ridge regression on means of each tag's history, plus a filtered lab bias.

    It has the inputs that the sensor was using at the time. On hundreds of tags it would be too easy to beat.
    """

    @lru_cache(maxsize=1)
    def means_of(inputs: tuple[str, ...]) -> np.ma.MaskedArray:
        windows = np.array([project(draw.window, inputs, draw.window.step) for draw in draws])
        return np.ma.masked_invalid(block_means(windows, _MEANS_OF_EACH_TAG))

    guesses, rows = np.full(len(truth), np.nan), np.flatnonzero(wanted)
    for batch in np.split(rows, range(_REFIT_EVERY, len(rows), _REFIT_EVERY)):
        means = means_of(draws[batch[0]].inputs)
        count = max(int(known[batch].min()), 1)
        past = slice(max(count - _LINEAR_ROWS, 0), count)
        seen = means[past.start : batch[-1] + 1]
        x = np.clip(((seen - means[past].mean(axis=0)) / (means[past].std(axis=0) + 1e-12)).filled(0), -6, 6)
        fitted = x @ _ridge(x[: count - past.start], truth[past] - truth[past].mean()) + truth[past].mean()
        bias = _filtered(truth[past.start : batch[-1] + 1] - fitted, _BIAS_GAIN)
        guesses[batch] = fitted[batch - past.start] + bias[known[batch] - 1 - past.start]
    return guesses


def _ridge(x: Floats, y: Floats) -> Floats:
    """Coefficients at the penalty with the least leave-one-out error."""
    u, s, vt = np.linalg.svd(x, full_matrices=False)
    penalties = np.logspace(-2, 4, 13)
    shrink = s[:, None] ** 2 / (s[:, None] ** 2 + penalties)
    leverage = u**2 @ shrink + 1 / (len(y) + 1)
    left_out = (y[:, None] - u @ (shrink * (u.T @ y)[:, None])) / (1 - leverage)
    coefficients: Floats = vt.T @ (s / (s**2 + penalties[(left_out**2).sum(axis=0).argmin()]) * (u.T @ y))
    return coefficients

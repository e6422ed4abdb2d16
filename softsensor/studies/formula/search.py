"""Finds a few formulas for a sensor, from short to accurate, and scores them on later assays."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from softsensor.core.output.scores import rmse
from softsensor.errors import UserError
from softsensor.model import Dataset
from softsensor.numerics.scaling import Scaling, standardised
from softsensor.numerics.search import Budget
from softsensor.numerics.selection.shortlist import shortlist
from softsensor.numerics.symbolic.expression import Expression, columns, evaluate, operations, rounded
from softsensor.numerics.symbolic.regression import regress
from softsensor.numerics.types import Floats, Ints, Progress, no_progress, stage
from softsensor.studies.delays import Delay, delayed_inputs
from softsensor.studies.holdout import LATER_SHARE, Holdout

# The searches, simplest first: how many genes, and how many of the shortlisted inputs they may use.
SEARCHES = ((1, 1), (1, None), (2, None), (4, None), (7, None), (12, None))
BUDGET = Budget(population=200, generations=150, patience=30)
# In log-likelihood: what each symbol of a formula must repay.
_SYMBOL_COST = 1.5
# Fitting changes alone suits a formula with a lab bias, and fitting levels one without. It must serve both.
_PERSISTENCE_SHARE = 0.7
# The shares of a lab error that a formula's bias may take up. The best on the earlier assays is kept.
_BIAS_GAINS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
# A longer formula is offered if it fits this much better, and suggested if it did this much better in the rehearsal.
_WORTH_OFFERING, _WORTH_SUGGESTING = 0.02, 0.05


@dataclass(frozen=True)
class Formula:
    """Limits and scales each delayed input, works out the expression, and limits the result."""

    expression: Expression
    delays: list[Delay]
    scaling: Scaling
    limits: tuple[float, float]
    bias_gain: float = 0.0

    @property
    def used(self) -> list[int]:
        return sorted(set(columns(self.expression)))

    @property
    def tags(self) -> list[int]:
        return sorted({self.delays[column].tag for column in self.used})

    def estimates(self, data: Dataset, rows: Ints) -> Floats:
        """NaN where a tag that it needs has no value in the whole lag range."""
        x = np.column_stack([delay.values(data.windows[rows]) for delay in self.delays])
        return evaluate(self.expression, self.scaling(x)).clip(*self.limits)

    def biases(self, data: Dataset, rows: Ints, estimates: Floats) -> Floats:
        """The lab bias at each draw. It starts at 0, and each result moves it once reported, unless out of limits."""
        assays, drawn_at = data.values[rows], data.drawn_at[rows]
        # A result that is reported at the moment of its draw must not correct its own estimate.
        known_at = np.maximum(data.reported_at[rows], np.nextafter(drawn_at, np.inf))
        order = np.argsort(known_at, kind="stable")
        usable = (assays == assays.clip(*self.limits)) & ~np.isnan(estimates)
        order = order[usable[order]]
        biases = lfilter([self.bias_gain], [1, self.bias_gain - 1], np.append(0, (assays - estimates)[order]))
        return np.asarray(biases[known_at[order].searchsorted(drawn_at, side="right")], dtype=float)

    def biased_error(self, data: Dataset, rows: Ints, estimates: Floats) -> float:
        """Where it has no estimate, it is charged the error of the middle of its limits."""
        biased = estimates + self.biases(data, rows, estimates)
        return rmse(np.nan_to_num(biased, nan=sum(self.limits) / 2) - data.values[rows])


@dataclass(frozen=True)
class Errors:
    """RMSE on the later assays."""

    alone: float
    with_lab: float  # when the later assays correct it as they are reported


@dataclass(frozen=True)
class Offer:
    formulas: list[Formula]  # shortest first
    errors: list[Errors]
    suggested: int
    scored: Ints  # the later rows at which every formula has its inputs
    lssvm: Errors
    assays: Errors  # of the earlier assays' mean, and of the last lab value


def offer(holdout: Holdout, seed: int = 0, progress: Progress = no_progress) -> Offer:
    data, later = holdout.data, holdout.later
    front = _front(_formulas(holdout, holdout.earlier, seed, stage(progress, 0, 0.45, "evolving")), holdout)
    enough = _simplest_that_serves(holdout, seed, stage(progress, 0.45, 0.8, "rehearsing"))
    formulas = list(front.values())
    estimates = np.array([formula.estimates(data, later) for formula in formulas])
    known = ~np.isnan(estimates).any(axis=0)
    if not known.any():
        inputs = enumerate(holdout.settings.inputs)
        names = ", ".join(name for tag, name in inputs if np.isnan(data.windows[later, :, tag]).all(axis=1).any())
        raise UserError(f"{names}: no good values at the later assays; export them again, or leave them out")
    rows = later[known]
    assays = data.values[rows]
    model = holdout.lssvm(stage(progress, 0.8, 1, "tuning the LSSVM"))
    alone = model.fitted.predict_many(data.windows[rows], data.drawn_at[rows]).value
    errors = [
        Errors(rmse(own - assays), formula.biased_error(data, rows, own))
        for formula, own in zip(formulas, estimates[:, known], strict=True)
    ]
    return Offer(
        formulas,
        errors,
        suggested=max(sum(search <= enough for search in front) - 1, 0),
        scored=rows,
        lssvm=Errors(rmse(alone - assays), rmse(model.corrected[known] - assays)),
        assays=Errors(
            rmse(data.values[holdout.earlier].mean() - assays), rmse(holdout.last_lab_values()[known] - assays)
        ),
    )


def _formulas(holdout: Holdout, rows: Ints, seed: int, progress: Progress) -> list[Formula]:
    """The best formula of each search on these assays."""
    data = holdout.data
    rng = np.random.default_rng(seed)
    every_delay, candidates = delayed_inputs(holdout, rows)
    target = _printable(Scaling.of(data.values[rows, None]))
    limits = float(target.low[0]), float(target.high[0])
    y = data.values[rows].clip(*limits)
    listed = shortlist(candidates, standardised(y))
    chosen = listed.columns().tolist() or [0]
    delays = [every_delay[column] for column in chosen]
    raw = np.column_stack([delay.values(data.windows[rows]) for delay in delays])
    scaling = _printable(Scaling.of(raw))
    x = np.nan_to_num(scaling(raw))
    terms = [tuple(map(chosen.index, term)) for term in listed.terms]
    found = []
    for search, (genes, inputs) in enumerate(SEARCHES):
        best = regress(
            x[:, :inputs],
            y,
            genes,
            BUDGET,
            rng,
            symbol_cost=_SYMBOL_COST,
            start=() if inputs else terms,
            persistence=_PERSISTENCE_SHARE * listed.persistence,
            progress=stage(progress, search / len(SEARCHES), (search + 1) / len(SEARCHES)),
        )
        gained = [Formula(best.point, delays, scaling, limits, gain) for gain in _BIAS_GAINS]
        estimates = gained[0].estimates(data, rows)
        found.append(gained[int(np.argmin([formula.biased_error(data, rows, estimates) for formula in gained]))])
    return found


def _errors(formulas: list[Formula], data: Dataset, rows: Ints) -> list[float]:
    return [formula.biased_error(data, rows, formula.estimates(data, rows)) for formula in formulas]


def _front(found: list[Formula], holdout: Holdout) -> dict[int, Formula]:
    """By search, the formulas that no shorter one matches on the earlier assays."""
    errors = _errors(found, holdout.data, holdout.earlier)
    front = {}
    least = np.inf
    for search in sorted(range(len(found)), key=lambda search: (operations(found[search].expression), errors[search])):
        if errors[search] < (1 - _WORTH_OFFERING) * least and found[search].used:
            front[search] = found[search]
            least = errors[search]
    if not front:
        raise UserError(
            "no formula of these tags explains the earlier assays better than their mean; "
            "check the draw times and the time zone, and look for other inputs with `softsensor select`"
        )
    return front


def _simplest_that_serves(holdout: Holdout, seed: int, progress: Progress) -> int:
    """Rehearses the searches inside the earlier assays, so that the later ones need not pick the formula."""
    first, rest = np.split(holdout.earlier, [round((1 - LATER_SHARE) * len(holdout.earlier))])
    try:
        errors = _errors(_formulas(holdout, first, seed, progress), holdout.data, rest)
    except UserError:
        # No tag had moved by then.
        return 0
    return next(search for search, error in enumerate(errors) if error <= (1 + _WORTH_SUGGESTING) * min(errors))


def _printable(scaling: Scaling) -> Scaling:
    parts = (scaling.low, scaling.high, scaling.centre, scaling.spread)
    return Scaling(*(np.array([rounded(*pair) for pair in zip(part, scaling.spread, strict=True)]) for part in parts))

"""A first look at the assays, before tuning: their units, and which of them are wrong."""

from dataclasses import replace

import numpy as np

from softsensor.errors import UserError
from softsensor.model.arrays import rounded
from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.features.draw_times import DrawTimeError
from softsensor.model.features.inputs import InputScale
from softsensor.model.features.lags import AGES
from softsensor.model.features.rows import Rows
from softsensor.model.features.units import Units, shared_among_ages
from softsensor.model.members.member import Member
from softsensor.model.members.screening import left_out_scores, screen
from softsensor.model.members.solved import SolvedMember
from softsensor.model.members.system import System
from softsensor.model.training.evidence import Evidence
from softsensor.model.training.structures import LATER_SCOUT, SCOUT
from softsensor.numerics.cholesky import Cholesky, with_diagonal
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.types import Bools, Floats

# Before there is any model, an assay is suspect if it lies this many interquartile ranges from the median.
_SUSPECT_RANGES = 3.0
# Assays that differ by less than this share of their size differ only by rounding.
_SAME = 1e-12
# In median absolute scores, of which a normal distribution has 1.48 to its standard deviation. The share keeps a
# heavy tail from making suspects of many good assays.
_SUSPECT = 3.5
_MOST_SUSPECTS = 0.12
# In standard deviations. An assay beyond the first is a surprise. One that is beyond the second is a suspect however
# many others are.
_CLEAR = 4.0
_GROSS = 20.0
# A model made without its worst assays understates the variance of its errors by about this factor.
_SCOUT_VARIANCE_SCALE = 1.4
# In standard deviations of the product: the median error under which it follows the inputs nearly exactly.
_NEARLY_EXACT = 0.03

# Errors of the draw times that are tried, in steps. A fault in the dynamics looks like the smallest, and with few
# assays like any of them.
_REACHES = (3, 6, 10, 15)
_ASSAYS_FOR_DRAW_TIMES = 100
_DRAW_TIME_EVIDENCE = 8.0  # in log-likelihood
# The scout has counted such errors as the lab's noise. These shares of that noise are tried as their part.
_NOISE_SHARES = (0, 0.4, 0.7, 0.9)

# Draws are repeats of one sample if they are closer than this share of a long gap, such as one in ten is.
_LONG_GAP_QUANTILE = 0.9
_REPEAT_SHARE = 0.01


def survey(data: Dataset, options: TrainingOptions) -> tuple[Units, Rows]:
    """The units, and the rows to tune on.

    Outliers hide one another by swelling the noise. So a scout model is made without any assay that is suspect, and
    then judges them all.
    """
    centre, suspects = _first_look(data.values)
    shape = len(options.inputs), len(AGES)
    even_importance = np.full(shape, 1 / np.prod(shape))
    units = Units(InputScale.learn(data, options), centre, 1.0, _usual_interval(data), even_importance)
    numbers = None
    for structure in (SCOUT, LATER_SCOUT):
        units = replace(units, spread=float(np.std(data.values[~suspects])) or units.spread)
        trusted = replace(units.rows(data), held_back=suspects).taken()
        scout, numbers = Evidence(structure, trusted).best(numbers)
        slopes = SolvedMember.of(scout, trusted).slopes()
        units = replace(units, cell_importance=cell_importance(slopes, trusted))
        rows = units.rows(data)
        scores = abs(left_out_scores(System.of(scout, rows), replace(rows.lenient(), held_back=suspects)))
        before = suspects
        suspects = _suspects(scores)
        if (before == suspects).all():
            break

    if _is_nearly_exact(scout, trusted):
        # A far reading is then likely to be real, and drawing it in would be the largest error by far.
        untamed = replace(units, inputs=replace(units.inputs, robust=False))
        untamed_rows = untamed.rows(data)
        has_no_spikes = _surprises(scout, untamed_rows, suspects) <= _surprises(scout, rows, suspects)
        if has_no_spikes:
            units = untamed
            rows = untamed_rows
    taken = _screened(scout, rows)
    if options.kernel != "rbf" and (error := _draw_time_error(scout, taken, slopes.mean(axis=1))):
        units = replace(units, draw_time_error=error)
        taken = _screened(scout, units.rows(data))
    return units, taken


def cell_importance(slopes: Floats, rows: Rows) -> Floats:
    """(inputs, ages): the variance of each input's effect, shared by the size of its slopes (inputs, n, ages)."""
    x = rows.points.x
    effects = (slopes * (x - x.mean(axis=(1, 2), keepdims=True))).sum(axis=2)
    return shared_among_ages(np.mean(effects**2, axis=1), abs(slopes).mean(axis=1))


def _first_look(values: Floats) -> tuple[float, Bools]:
    """The median of the assays, and which are far from it."""
    low, centre, high = np.quantile(values, [0.25, 0.5, 0.75], method="nearest")
    suspects = (abs(values - centre) > _SUSPECT_RANGES * (high - low)) & (high > low)
    if np.ptp(values[~suspects]) <= _SAME * abs(centre):
        raise UserError(f"the assays are all {centre:g}, so there is nothing to learn; add some that differ")
    return float(centre), suspects


def _suspects(scores: Floats) -> Bools:
    worst_few = min(np.quantile(scores, 1 - _MOST_SUSPECTS), _GROSS)
    return np.asarray(scores > max(_SUSPECT * np.median(scores), worst_few))


def _is_nearly_exact(scout: Member, rows: Rows) -> bool:
    return bool(np.median(abs(System.of(scout, rows).solve(rows).left_out)) < _NEARLY_EXACT)


def _surprises(scout: Member, rows: Rows, suspects: Bools) -> int:
    """How many assays are far from what the others predict."""
    scores = left_out_scores(System.of(scout, rows), replace(rows, held_back=suspects))
    return int(np.count_nonzero(abs(scores) > _CLEAR))


def _screened(scout: Member, rows: Rows) -> Rows:
    system = System.of(replace(scout, variance_scale=_SCOUT_VARIANCE_SCALE), rows)
    return screen(system, rows).taken()


def _draw_time_error(scout: Member, rows: Rows, response: Floats) -> DrawTimeError | None:
    """The error of the draw times that explains the assays best, if one clearly does."""
    if len(rows) < _ASSAYS_FOR_DRAW_TIMES:
        return None
    system = System.of(scout, rows)
    covariance = system.covariance(rows)
    noise = rows.noise_share / scout.C

    def cost(variance: Floats | float) -> float:
        matrices = (with_diagonal(covariance, variance - share * noise) for share in _NOISE_SHARES)
        return min(Solution(Cholesky.of(matrix), system.targets).negative_log_likelihood for matrix in matrices)

    errors = [DrawTimeError(rounded(response), reach) for reach in _REACHES]
    costs = [cost(error.variance(rows.points.x)) for error in errors]
    best = errors[int(np.argmin(costs))]
    if best.reach > _REACHES[0] and min(costs) < cost(0.0) - _DRAW_TIME_EVIDENCE:
        return best
    return None


def _usual_interval(data: Dataset) -> float:
    """The time between assays, not counting that between repeats of one sample."""
    gaps = np.diff(np.unique(data.drawn_at))
    if not len(gaps):
        return data.step
    return float(np.median(gaps[gaps > _REPEAT_SHARE * np.quantile(gaps, _LONG_GAP_QUANTILE)]))

"""A first look at the assays, before tuning: their units, and which of them are wrong."""

from dataclasses import replace

import numpy as np

from softsensor.errors import UserError
from softsensor.model.arrays import rounded
from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.evidence import Evidence
from softsensor.model.filters import AGES
from softsensor.model.inputs import InputScale
from softsensor.model.member import Member
from softsensor.model.rows import Rows, Units
from softsensor.model.screening import left_out_scores, screen
from softsensor.model.solution import Solution, System, cholesky, whiten
from softsensor.model.structures import SCOUT
from softsensor.model.timing import Timing
from softsensor.numerics.types import Floats

_ROUNDS = 4
# In standard deviations: with no assay further out than this, there is no outlier to look for; and an assay
# that is grossly out is a suspect however many others are.
_CLEAR, _GROSS = 4.0, 20.0
# In median absolute residuals, of which a normal distribution has 1.48 to its standard deviation.
_SUSPECT = 3.5
_MOST_SUSPECTS = 0.12
# A model made without its worst assays understates its errors.
_ALLOWANCE = 1.4
# Errors of the draw times that are tried, in steps. A fault in the dynamics looks like the smallest, and with few
# assays like any of them.
_REACHES = (3, 6, 10, 15)
_ASSAYS_FOR_TIMING = 100
_TIMING_EVIDENCE = 8.0  # in log likelihood


def survey(data: Dataset, options: TrainingOptions) -> tuple[Units, Rows]:
    """The units, and the rows to tune on.

    Outliers hide one another by swelling the noise. So a scout model is made without any assay that is suspect, and
    then judges them all.
    """
    low, centre, high = np.quantile(data.values, [0.25, 0.5, 0.75], method="nearest")
    suspects = (abs(data.values - centre) > 3 * (high - low)) & (high > low)
    if np.ptp(data.values[~suspects]) <= 1e-12 * abs(centre):
        raise UserError(f"the assays are all {centre:g}, so there is nothing to learn; add some that differ")
    shape = len(options.inputs), len(AGES)
    interval = _usual_interval(data)
    units = Units(InputScale.learn(data, options), float(centre), 1.0, interval, np.full(shape, 1 / np.prod(shape)))
    for attempt in range(_ROUNDS):
        units = replace(units, spread=float(np.std(data.values[~suspects])) or units.spread)
        trusted = replace(units.rows(data), held=suspects).taken()
        scout = Evidence(SCOUT, trusted).best()
        slopes = Solution(System.of(scout, trusted), trusted).slopes()
        units = replace(units, stakes=stakes_of(slopes, trusted))
        rows = units.rows(data)
        scores = abs(left_out_scores(System.of(scout, rows), replace(rows.lenient(), held=suspects)))
        limit = max(_SUSPECT * np.median(scores), min(np.quantile(scores, 1 - _MOST_SUSPECTS), _GROSS))
        before, suspects = suspects, scores > limit
        if (before == suspects).all() or (attempt and scores.max() < _CLEAR):
            break
    screened = screen(System.of(replace(scout, level=_ALLOWANCE), rows), rows)
    if options.kernel != "rbf" and (timing := _timing(scout, screened.taken(), slopes.mean(axis=1))):
        units = replace(units, timing=timing)
        rows = units.rows(data)
        screened = screen(System.of(replace(scout, level=_ALLOWANCE), rows), rows)
    return units, screened.taken()


def _timing(scout: Member, rows: Rows, response: Floats) -> Timing | None:
    """The error of the draw times that explains the assays best, if one clearly does."""
    if len(rows.y) < _ASSAYS_FOR_TIMING:
        return None
    system = System.of(scout, rows)
    matrix = system.matrix(rows)

    def cost(noise: Floats | float) -> float:
        # The scout has counted such errors as the lab's noise, of which less may then be left.
        diagonals = (np.broadcast_to(noise - less / scout.C, len(matrix)) for less in (0, 0.4, 0.7, 0.9))
        factors = (cholesky(matrix + np.diag(diagonal)) for diagonal in diagonals)
        return min(float((whiten(f, system.targets) ** 2).sum() / 2 + np.log(f.diagonal()).sum()) for f in factors)

    costs = {timing: cost(timing.noise(rows.x)) for timing in (Timing(rounded(response), reach) for reach in _REACHES)}
    best = min(costs, key=costs.__getitem__)
    return best if best.reach > _REACHES[0] and costs[best] < cost(0.0) - _TIMING_EVIDENCE else None


def _usual_interval(data: Dataset) -> float:
    """The time between assays, not counting that between repeats of one sample."""
    gaps = np.diff(np.unique(data.drawn_at))
    return float(np.median(gaps[gaps > np.quantile(gaps, 0.9) / 100])) if len(gaps) else data.step


def stakes_of(slopes: Floats, rows: Rows) -> Floats:
    """The variance of each input's effect, shared among its ages by the size of the slopes."""
    effects = np.mean((slopes * (rows.x - rows.x.mean(axis=(1, 2), keepdims=True))).sum(axis=2) ** 2, axis=1)
    sizes = abs(slopes).mean(axis=1) + 1e-12
    stakes: Floats = effects[:, None] * sizes / sizes.sum(axis=1, keepdims=True)
    return stakes

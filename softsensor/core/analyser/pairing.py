"""Sets the analyser's results beside the assays."""

import numpy as np

from softsensor.core.analyser.calibration import Calibration, calibrate
from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.signals.analyser_log import KEPT_FOR, AnalyserResults, recent_span
from softsensor.model import Dataset
from softsensor.numerics.types import Floats

# This is less than the log keeps, so that the same assays have the same pairs after a restart some days later.
_PAIRED_FOR = KEPT_FOR - 5 * 86400.0
# The work grows as the square of the pairs, and older ones say nothing about today's bias.
_MOST_PAIRS = 200


def calibration_of(snapshot: TrainingSnapshot, taken: Dataset, estimates: Floats) -> Calibration | None:
    """From the assays that the model has taken, and its forward estimate of each."""
    if snapshot.settings.analyser is None or not len(taken.values):
        return None
    last_report = float(taken.reported_at.max())
    results = snapshot.analyser_results.known_between(last_report - _PAIRED_FOR, last_report)
    rows = np.argsort(taken.drawn_at, kind="stable")[-_MOST_PAIRS:]
    analysed = _at_draws(results, taken.drawn_at[rows], recent_span(snapshot.settings))
    return calibrate(analysed, taken.values[rows], estimates[rows])


def _at_draws(results: AnalyserResults, draws: Floats, longest_gap: float) -> Floats:
    """Between the results on either side of each draw; NaN where it lacks one, or they are far apart."""
    if not len(results):
        return np.full(len(draws), np.nan)
    gaps = np.diff(results.sampled_at, prepend=-np.inf, append=np.inf)
    is_covered = gaps[results.sampled_at.searchsorted(draws)] <= longest_gap
    return np.where(is_covered, np.interp(draws, results.sampled_at, results.values), np.nan)

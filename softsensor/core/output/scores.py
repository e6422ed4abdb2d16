"""Measures of error that backtests and reports on published values share."""

import numpy as np

from softsensor.numerics.types import Floats, Ints


def rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def last_lab_value(drawn_at: Floats, reported_at: Floats) -> Ints:
    """For assays in order of draw, the latest-drawn one that had been reported at each draw; -1 for none."""
    # One that is reported the moment it is drawn is not known to itself.
    known_at = np.maximum(reported_at, np.nextafter(drawn_at, np.inf))
    order = np.argsort(known_at, kind="stable")
    latest = np.append(-1, np.maximum.accumulate(order))
    rows: Ints = latest[np.searchsorted(known_at[order], drawn_at, side="right")]
    return rows

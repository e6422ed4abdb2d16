"""Stepwise regression on rows in time order and what a step gains.

Any slowly wandering column resembles a drifting target. So each row is taken less the share of the row before it that
the errors keep, their `persistence` (Cochrane-Orcutt).
"""

import numpy as np

from softsensor.numerics.types import Floats


def differenced(values: Floats, persistence: float, axis: int = 0) -> Floats:
    """Each value but the first, less `persistence` times the one before it."""
    series = values.swapaxes(0, axis)
    return (series[1:] - persistence * series[:-1]).swapaxes(0, axis)


def centred_differences(values: Floats, persistence: float, axis: int = 0) -> Floats:
    """The differenced values about their mean. With no persistence, the first value need not be dropped."""
    changes = differenced(values, persistence, axis) if persistence else values
    centred: Floats = changes - changes.mean(axis=axis, keepdims=True)
    return centred


def likelihood_gain(share_left: Floats, rows: int) -> Floats:
    """The rise in log-likelihood from a step that leaves this share of the squared error."""
    return -0.5 * rows * np.log(share_left)

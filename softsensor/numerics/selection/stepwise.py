"""Stepwise regression on rows in time order: what a step gains, and the search for each input's delay.

Any slowly wandering column resembles a drifting target. So each row is taken less the share of the row before it that
the errors keep, their `persistence` (Cochrane-Orcutt).
"""

import numpy as np

from softsensor.numerics.types import Floats, Ints

NOT_CHOSEN = -1
# Added to sums of squares, so that a constant column or an exact fit divides nothing by zero.
_TINY = 1e-9
# In log-likelihood. A smaller gain could be rounding, or two options trading places.
_LEAST_GAIN = 0.05
# An input's delay settles within a few changes, and only the first few inputs can be told from chance.
_STEPS_PER_INPUT = 3
_MOST_INPUTS = 8
# Keeps two inputs that move together from cancelling each other with huge weights.
_RIDGE = 0.1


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


def one_option_each(options: Floats, y: Floats, costs: Floats, persistence: float) -> Ints:
    """For each input, the best of its options (inputs, rows, options), or NOT_CHOSEN if none repays its cost.

    `costs` (options,) are in log-likelihood. Each step takes in one input, or swaps one input's option for another.
    """
    options = centred_differences(options, persistence, axis=1)
    y = centred_differences(y, persistence)
    sizes = (options**2).sum(axis=1) + _TINY
    picks = np.full(len(options), NOT_CHOSEN)
    effects = np.zeros(options.shape[:2])
    for _ in range(_STEPS_PER_INPUT * min(len(picks), _MOST_INPUTS)):
        residuals = y - effects.sum(axis=0)
        # Each input's options compete for what is left without that input's present effect.
        open_to_each = residuals + effects
        explained = (open_to_each[:, None] @ options)[:, 0] ** 2 / sizes
        squares = np.maximum((open_to_each**2).sum(axis=1, keepdims=True) - explained, _TINY)
        paid = np.where(picks == NOT_CHOSEN, 0, costs[picks])
        gains = likelihood_gain(squares / (residuals @ residuals + _TINY), len(y)) - (costs - paid[:, None])
        if gains.max() < _LEAST_GAIN:
            break
        best_input, best_option = np.unravel_index(gains.argmax(), gains.shape)
        picks[best_input] = best_option
        inputs = np.flatnonzero(picks != NOT_CHOSEN)
        chosen = options[inputs, :, picks[inputs]]
        weights = np.linalg.solve(chosen @ chosen.T + _RIDGE * np.eye(len(inputs)), chosen @ y)
        effects[inputs] = weights[:, None] * chosen
    return picks

"""Forward selection of whole inputs, each a group of columns whose weights are shrunk together.

An input with a spread-out response may explain little by any one delay, and much by all of them.
"""

import numpy as np

from softsensor.numerics.selection.stepwise import centred_differences, likelihood_gain
from softsensor.numerics.types import Floats

# The prior variances that are tried for a group's weights, over the variance of the noise.
_VARIANCES = np.array([0.003, 0.02, 0.15, 1.0])
_MOST_GROUPS = 12
# Keeps the logarithm of an exact fit finite.
_LEAST_SHARE_LEFT = 1e-12


def sound_groups(groups: Floats, y: Floats, persistence: float, cost: float) -> list[int]:
    """Those of the groups (groups, rows, columns) that in turn raise the marginal likelihood of y by their cost."""
    groups = np.ascontiguousarray(centred_differences(groups, persistence, axis=1))
    y = centred_differences(y, persistence)
    chosen: list[int] = []
    while len(chosen) < _MOST_GROUPS and y.any():
        gains = _gains(groups, y)
        gains[:, chosen] = -np.inf
        variance, best = np.unravel_index(gains.argmax(), gains.shape)
        if gains[variance, best] < cost:
            break
        chosen.append(int(best))
        # Whitening by the chosen group's covariance leaves what it cannot explain, of y and of the other groups.
        basis, sizes, _ = np.linalg.svd(groups[best], full_matrices=False)
        shrunk = basis * (1 - 1 / np.sqrt(1 + _VARIANCES[variance] * sizes**2))
        y = y - shrunk @ (y @ basis)
        groups -= shrunk @ (basis.T @ groups)
    return chosen


def _gains(groups: Floats, y: Floats) -> Floats:
    """(variances, groups), in log-likelihood."""
    eigenvalues, directions = np.linalg.eigh(groups.mT @ groups)
    projections = ((y @ groups)[:, None] @ directions)[:, 0]
    variances = _VARIANCES[:, None, None]
    spreads = 1 + variances * eigenvalues
    explained = (variances * projections**2 / spreads).sum(axis=2)
    share_left = np.maximum(1 - explained / (y @ y), _LEAST_SHARE_LEFT)
    return np.asarray(likelihood_gain(share_left, len(y)) - np.log(spreads).sum(axis=2) / 2)

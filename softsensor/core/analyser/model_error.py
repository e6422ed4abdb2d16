"""The model's error, as the analyser's recent results show it.

    result − bias − estimate = the model's error + the error of the bias + noise + perhaps a fault

The model's error fades exponentially in time. Each fault that the analyser could have is one more explanation of the
results, and the explanations are weighed by how likely they make them. So what a spike or a step would explain is
left out, with no threshold at which the value could flip.
"""

from typing import NamedTuple

import numpy as np

from softsensor.core.analyser.calibration import Calibration
from softsensor.numerics.types import Floats

# Each is a chance beside that of a sound analyser.
_SPIKE_CHANCE = 0.003  # of each result
_STEP_CHANCE = 0.002  # at each result
_OLD_STEP_CHANCE = 0.02  # before all of these results, and since the last assay
_NONSENSE_CHANCE = 0.001  # that the results have nothing to do with the product
# A fault is expected to be at least this many standard deviations of a sound result's miss in size.
_FAULT_SIZE = 4.0


class ModelError(NamedTuple):
    size: float  # product − estimate, at the time of the newest result
    fault_chance: float  # that the newest result is spoilt by a fault


def find_model_error(times: Floats, misses: Floats, calibration: Calibration, fade_time: float) -> ModelError:
    """`misses` (n,) are the results less the bias and the estimates. `times` (n,) rise, and are what each is about."""
    count = len(times)
    of_model = calibration.model_variance * np.exp(-abs(times[:, None] - times) / fade_time)
    covariance = of_model + calibration.bias_variance + calibration.noise_variance * np.eye(count)
    precision = np.linalg.inv(covariance)
    gains = precision @ of_model[-1]
    least_fault_variance = _FAULT_SIZE**2 * covariance[0, 0]

    # Each row is the pattern that one fault adds to the results: a spike at each, and a step from each on.
    patterns = np.concatenate([np.eye(count), np.triu(np.ones((count, count)))])
    chances = np.repeat([_SPIKE_CHANCE, _OLD_STEP_CHANCE, _STEP_CHANCE], [count, 1, count - 1])
    matches = patterns @ precision @ misses
    norms = ((patterns @ precision) * patterns).sum(axis=1)
    fault_variances = np.maximum((matches / norms) ** 2, least_fault_variance)
    fault_sizes = matches / (norms + 1 / fault_variances)
    log_odds = np.log(chances) + (matches * fault_sizes - np.log1p(fault_variances * norms)) / 2
    errors = (misses - fault_sizes[:, None] * patterns) @ gains

    nonsense_variance = max(float(np.mean(misses**2)), covariance[0, 0])
    cost_as_nonsense = misses @ misses / nonsense_variance + count * np.log(nonsense_variance)
    cost_as_sound = misses @ precision @ misses + np.linalg.slogdet(covariance).logabsdet
    log_odds_of_nonsense = np.log(_NONSENSE_CHANCE) + (cost_as_sound - cost_as_nonsense) / 2

    # The sound analyser comes first, and nonsense last.
    log_odds = np.concatenate([[0], log_odds, [log_odds_of_nonsense]])
    weights = np.exp(log_odds - log_odds.max())
    weights /= weights.sum()
    size = weights @ np.concatenate([[misses @ gains], errors, [0]])
    fault_chance = weights @ np.concatenate([[0], patterns[:, -1], [1]])
    return ModelError(float(size), float(fault_chance))

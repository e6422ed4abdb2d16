"""What the lab shows about the analyser: its bias, its noise, and how much of the model's error it can see."""

from dataclasses import dataclass

import numpy as np

from softsensor.numerics.types import Floats

# With fewer assays beside the analyser's results, its bias and its noise cannot be told apart.
FEWEST_PAIRS = 8

# Until the pairs say otherwise, this share of a forward error's variance is the model's, and the rest is the lab's.
_USUAL_MODEL_SHARE = 0.4
# However precise the analyser seems, this share of its scatter about the estimate is taken as its own noise.
_LEAST_NOISE_SHARE = 0.15
# In median sizes. A larger change from one pair to the next is a fault, and not noise.
_LARGEST_NOISE = 5.0

# From one assay to the next, the bias drifts by this share of a pair's variance. It then follows about a dozen assays.
_DRIFT_SHARE = 0.007
# The same for a bias that creeps away, as when a window fouls.
_CREEP_SHARE = 0.7
# The chances, at each assay, that it begins to creep, that it has been recalibrated, and that the pair is a stray one.
_CREEP_CHANCE = 0.005
_RECALIBRATION_CHANCE = 0.01
_STRAY_CHANCE = 0.01
# Either of the last two is expected to be about this many standard deviations of a pair in size.
_FAULT_SIZE = 5.0


@dataclass(frozen=True)
class Calibration:
    """In product units."""

    bias: float  # analyser − lab
    bias_variance: float
    noise_variance: float  # of one result
    model_variance: float  # of the estimate about the true product


def calibrate(analysed: Floats, assays: Floats, estimates: Floats) -> Calibration | None:
    """From the analyser's result, the lab's and the model's forward estimate at each draw, in order of draw."""
    is_paired = np.isfinite(analysed + assays + estimates)
    if is_paired.sum() < FEWEST_PAIRS:
        return None
    differences = np.array([analysed - assays, analysed - estimates, assays - estimates])[:, is_paired]
    analyser_lab, analyser_model, lab_model = _variances(differences)
    if min(analyser_lab, analyser_model, lab_model) <= 0:
        return None
    # The three have independent errors, so the variances of their differences give each one's own.
    measured = max((analyser_model + lab_model - analyser_lab) / 2, 0)
    expected = _USUAL_MODEL_SHARE * min(lab_model, analyser_model)
    model_variance = float(np.average([measured, expected], weights=[is_paired.sum(), FEWEST_PAIRS]))
    model_variance = min(model_variance, lab_model, (1 - _LEAST_NOISE_SHARE) * analyser_model)
    bias, bias_variance = _follow_bias(differences[0], analyser_lab)
    return Calibration(bias, bias_variance, analyser_model - model_variance, model_variance)


def _variances(series: Floats) -> list[float]:
    """Of each row's noise. They are taken from its changes, which a slow or a stepping bias hardly touches."""
    changes = abs(np.diff(series))
    is_noise = (changes <= _LARGEST_NOISE * np.median(changes, axis=1, keepdims=True)).all(axis=0)
    if not is_noise.any():
        return [0.0] * len(series)
    return [float(np.mean(row[is_noise] ** 2)) / 2 for row in changes]


def _follow_bias(differences: Floats, pair_variance: float) -> tuple[float, float]:
    """The bias after the last pair, and its variance until the next.

    There is one Kalman filter for each pair at which the analyser may last have been recalibrated, and one for each at
    which it may have begun to creep. They are weighed by how well each has foretold the pairs since.
    """
    means = differences[:1]
    variances = np.array([pair_variance])
    drift_shares = np.array([_DRIFT_SHARE])
    weights = np.ones(1)
    # A fault may be of any size, so every size counts as likely as a usual one.
    fault_density = 1 / np.sqrt(2 * np.pi * _FAULT_SIZE**2 * pair_variance)
    for difference in differences[1:].tolist():
        means = np.append(means, weights @ means)
        variances = np.append(variances, weights @ variances)
        drift_shares = np.append(drift_shares, _CREEP_SHARE)
        weights = np.append(weights, _CREEP_CHANCE)

        variances += drift_shares * pair_variance
        misses = difference - means
        expected = variances + pair_variance
        as_sound = np.exp(-(misses**2) / (2 * expected)) / np.sqrt(2 * np.pi * expected)
        likelihoods = as_sound + _STRAY_CHANCE * fault_density
        gains = (as_sound / likelihoods) * variances / expected
        means = np.append(means + gains * misses, difference)
        variances = np.append((1 - gains) * variances, pair_variance)
        drift_shares = np.append(drift_shares, _DRIFT_SHARE)
        weights = np.append(weights * likelihoods, _RECALIBRATION_CHANCE * fault_density)
        weights /= weights.sum()
    bias = float(weights @ means)
    return bias, float(weights @ (variances + drift_shares * pair_variance + (means - bias) ** 2))

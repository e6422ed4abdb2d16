"""Whether a retuned model may serve."""

from dataclasses import dataclass

import numpy as np

from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.hyperparameters import Hyperparameters
from softsensor.model.serving.fitting import Fit, fit
from softsensor.model.training.choice import with_inputs

# A challenger knows the plant as it is now, so it may be worse by as much as chance would explain.
TOLERANCE = 0.05
# Fewer errors cannot tell two models apart, and older ones say little about today.
FEWEST_COMPARED = 8
MOST_COMPARED = 150


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str
    error: float | None  # forward RMSE of the challenger and of the serving model, on the same assays
    serving_error: float | None
    gains: tuple[float, ...]  # of the challenger


def challenge(
    challenger: Hyperparameters,
    serving: Hyperparameters | None,
    data: Dataset,
    options: TrainingOptions,
    serving_inputs: tuple[str, ...] = (),
    challenger_inputs: tuple[str, ...] = (),
) -> Verdict:
    """A model's inputs are needed if it has only some of the options' inputs, or has them in another order."""
    fits = []
    wrong_signs = []
    for model, named in ((challenger, challenger_inputs), (serving, serving_inputs)):
        if model:
            inputs = named or options.inputs
            fits.append(fit(model, with_inputs(data, options, inputs)))
            wrong_signs.append(_wrong_signs(fits[-1], options, inputs))
    misses = np.array([fitted.forward - data.values for fitted in fits])
    # A model gains nothing by holding back an assay that its rival explains.
    held_back_by_all = set.intersection(*(set(fitted.held) for fitted in fits))
    misses[:, sorted(held_back_by_all)] = np.nan
    misses = misses[:, np.isfinite(misses).all(axis=0)][:, -MOST_COMPARED:]
    count = misses.shape[1]
    errors = np.sqrt((misses**2).sum(axis=1) / max(count, 1)).tolist()

    promote, grounds = _decide(challenger, serving, wrong_signs, errors, count)
    reason = f"It {'is fit to' if promote else 'does not'} serve: {grounds}."
    gains = tuple(fits[0].gains.tolist())
    return Verdict(promote, reason, errors[0] if count else None, errors[1] if count and serving else None, gains)


def _decide(
    challenger: Hyperparameters,
    serving: Hyperparameters | None,
    wrong_signs: list[str],
    errors: list[float],
    count: int,
) -> tuple[bool, str]:
    if wrong := wrong_signs[0]:
        return False, f"{wrong}. Check expected_sign and the instrument, or move the input by hand for a while"
    figure = f"its error on the last {count} assays is {errors[0]:.3g}"
    if serving is None:
        grounds = "there is no model to compare it with"
        if count:
            grounds += f", and {figure}"
        return True, grounds
    if challenger == serving:
        return False, "the assays have not changed, so it is the same as the serving model, which stays"
    if wrong := wrong_signs[1]:
        return True, f"its gains have the expected signs, while in the old model {wrong}"
    if count < FEWEST_COMPARED:
        return False, f"a comparison needs {FEWEST_COMPARED} assays and there are {count}, so the old model stays"
    figure += f" and the old model's is {errors[1]:.3g}"
    if errors[0] > (1 + TOLERANCE) * errors[1]:
        return False, f"{figure}. That is worse by more than the {TOLERANCE:.0%} allowed, so the old model stays"
    return True, f"{figure}; up to {TOLERANCE:.0%} worse is allowed"


def _wrong_signs(fitted: Fit, options: TrainingOptions, inputs: tuple[str, ...]) -> str:
    gains = dict(zip(inputs, fitted.gains, strict=True))
    return ", and ".join(
        f"the product {'falls' if sign > 0 else 'rises'} with {name} (gain {gains[name]:.3g}), "
        "against the expected sign"
        for name, sign in zip(options.inputs, options.signs, strict=True)
        if name in gains and sign * gains[name] < 0
    )

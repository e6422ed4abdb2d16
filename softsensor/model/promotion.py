"""Whether a retuned model may serve."""

from dataclasses import dataclass

import numpy as np

from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.fitting import Fit, fit
from softsensor.model.recipe import Hyperparameters

TOLERANCE = 0.05
FEWEST_COMPARED = 8
MOST_COMPARED = 150


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str
    error: float | None  # forward RMSE of the challenger and of the serving model, on the same assays
    serving_error: float | None


def challenge(
    challenger: Hyperparameters, serving: Hyperparameters | None, data: Dataset, options: TrainingOptions
) -> Verdict:
    fits = [fit(recipe, data) for recipe in (challenger, serving) if recipe]
    misses = np.array([fitted.forward - data.values for fitted in fits])
    # A model gains nothing by holding back an assay that its rival explains.
    misses[:, sorted(set.intersection(*(set(fitted.held) for fitted in fits)))] = np.nan
    misses = misses[:, np.isfinite(misses).all(axis=0)][:, -MOST_COMPARED:]
    count = misses.shape[1]
    errors = np.sqrt((misses**2).sum(axis=1) / max(count, 1)).tolist()

    promote, grounds = _decide(challenger, serving, fits, errors, count, options)
    reason = f"It {'is fit to' if promote else 'does not'} serve: {grounds}."
    return Verdict(promote, reason, errors[0] if count else None, errors[1] if count and serving else None)


def _decide(
    challenger: Hyperparameters,
    serving: Hyperparameters | None,
    fits: list[Fit],
    errors: list[float],
    count: int,
    options: TrainingOptions,
) -> tuple[bool, str]:
    if wrong := _wrong_signs(fits[0], options):
        return False, f"{wrong}. Check expected_sign and the instrument, or move the input by hand for a while"
    figure = f"its error on the last {count} assays is {errors[0]:.3g}"
    if serving is None:
        return True, "there is no model to compare it with" + (f", and {figure}" if count else "")
    if challenger.to_json() == serving.to_json():
        return False, "the assays have not changed, so it is the same as the serving model, which stays"
    if wrong := _wrong_signs(fits[1], options):
        return True, f"its gains have the expected signs, while in the old model {wrong}"
    if count < FEWEST_COMPARED:
        return False, f"a comparison needs {FEWEST_COMPARED} assays and there are {count}, so the old model stays"
    figure += f" and the old model's is {errors[1]:.3g}"
    if errors[0] > (1 + TOLERANCE) * errors[1]:
        return False, f"{figure}. That is worse by more than the {TOLERANCE:.0%} allowed, so the old model stays"
    return True, f"{figure}; up to {TOLERANCE:.0%} worse is allowed"


def _wrong_signs(fitted: Fit, options: TrainingOptions) -> str:
    return ", and ".join(
        f"the product {'falls' if sign > 0 else 'rises'} with {name} (gain {gain:.3g}), against the expected sign"
        for name, sign, gain in zip(options.inputs, options.signs, fitted.gains, strict=True)
        if sign * gain < 0
    )

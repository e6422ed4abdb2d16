"""Whether a retuned model may serve."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.model.dataset import Dataset, TrainingOptions
from softsensor.core.model.fitting import Fit, fit
from softsensor.core.model.recipe import Recipe

TOLERANCE = 0.05
FEWEST_COMPARED = 8
MOST_COMPARED = 150


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str
    error: float | None  # forward RMSE of the challenger and of the serving model, on the same assays
    serving_error: float | None


def challenge(challenger: Recipe, serving: Recipe | None, data: Dataset, options: TrainingOptions) -> Verdict:
    fits = [fit(recipe, data) for recipe in (challenger, serving) if recipe]
    misses = np.array([fitted.forward - data.values for fitted in fits])
    # A model gains nothing by holding back an assay that its rival explains.
    misses[:, sorted(set.intersection(*(set(fitted.held) for fitted in fits)))] = np.nan
    misses = misses[:, np.isfinite(misses).all(axis=0)][:, -MOST_COMPARED:]
    count = misses.shape[1]
    errors = np.sqrt((misses**2).sum(axis=1) / max(count, 1)).tolist()

    def verdict(promote: bool, reason: str) -> Verdict:
        return Verdict(promote, reason, errors[0] if count else None, errors[1] if count and serving else None)

    if wrong := _wrong_signs(fits[0], options):
        return verdict(False, f"{wrong}; check expected_sign and the instrument, or move the input by hand for a while")
    if serving is None:
        figure = f"; its error is {errors[0]:.3g} on the last {count} assays" if count else ""
        return verdict(True, f"there is no serving model to compare it with{figure}")
    if challenger.to_json() == serving.to_json():
        return verdict(False, "it is the same as the serving model, as the assays have not changed")
    if wrong := _wrong_signs(fits[1], options):
        return verdict(True, f"its gains have the expected signs, while in the serving model {wrong}")
    if count < FEWEST_COMPARED:
        return verdict(False, f"only {count} assays can compare it with the serving model, and {FEWEST_COMPARED} must")
    figures = f"its error on the last {count} assays is {errors[0]:.3g} and the serving model's is {errors[1]:.3g}"
    if errors[0] > (1 + TOLERANCE) * errors[1]:
        return verdict(False, f"{figures}: worse by more than the {TOLERANCE:.0%} allowed")
    return verdict(True, f"{figures}: no worse, within the {TOLERANCE:.0%} allowed")


def _wrong_signs(fitted: Fit, options: TrainingOptions) -> str:
    return ", and ".join(
        f"the product {'falls' if sign > 0 else 'rises'} with {name} (gain {gain:.3g}), against the expected sign"
        for name, sign, gain in zip(options.inputs, options.signs, fitted.gains, strict=True)
        if sign * gain < 0
    )

"""Whether a retuned model may serve."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.model.dataset import Dataset, TrainingOptions
from softsensor.core.model.fitting import fit
from softsensor.core.model.recipe import Recipe


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str
    error: float | None
    serving_error: float | None


def challenge(challenger: Recipe, serving: Recipe | None, data: Dataset, options: TrainingOptions) -> Verdict:
    def error(recipe: Recipe) -> float:
        return float(np.nanmean((fit(recipe, data).forward - data.values) ** 2) ** 0.5)

    new = error(challenger)
    if serving is None:
        return Verdict(True, "It is the first model.", new, None)
    old = error(serving)
    return Verdict(new <= 1.05 * old, f"Its error is {new:.3g}; the serving model's is {old:.3g}.", new, old)

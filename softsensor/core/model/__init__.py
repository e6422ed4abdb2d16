"""The LSSVM of one sensor: training, fitting and predicting on windows of tag history."""

from softsensor.core.model.dataset import WINDOW_STEPS, Dataset, TrainingOptions
from softsensor.core.model.fitting import Estimate, Fit, fit
from softsensor.core.model.promotion import Verdict, challenge
from softsensor.core.model.recipe import Dynamics, Recipe
from softsensor.core.model.training import Training, train

__all__ = [
    "WINDOW_STEPS",
    "Dataset",
    "Dynamics",
    "Estimate",
    "Fit",
    "Recipe",
    "Training",
    "TrainingOptions",
    "Verdict",
    "challenge",
    "fit",
    "train",
]

"""The LSSVM of one sensor: training, fitting and predicting on windows of tag history."""

from softsensor.model.dataset import WINDOW_STEPS, Dataset, TrainingOptions
from softsensor.model.fitting import Estimate, Fit, fit
from softsensor.model.limits import ABSURD, OVERDUE_INTERVALS
from softsensor.model.promotion import Verdict, challenge
from softsensor.model.recipe import Dynamics, Hyperparameters
from softsensor.model.training import Training, train

__all__ = [
    "ABSURD",
    "OVERDUE_INTERVALS",
    "WINDOW_STEPS",
    "Dataset",
    "Dynamics",
    "Estimate",
    "Fit",
    "Hyperparameters",
    "Training",
    "TrainingOptions",
    "Verdict",
    "challenge",
    "fit",
    "train",
]

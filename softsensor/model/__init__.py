"""The LSSVMs of one sensor: training, fitting and predicting on windows of tag history.

    features/   turns windows and assays in plant units into the rows that the LSSVMs see
    kernels/    the terms that a kernel is the sum of, one to a file
    members/    solves each LSSVM of the blend, screens the assays, and weighs the members
    training/   `train`: assays → Hyperparameters, at each retune; also `choose_inputs` and `challenge`
    serving/    `fit`: Hyperparameters and assays → Fit, at each assay; and `Fit.predict`, at each sample

Shapes name their axes: `n` assays, `m` windows to predict, `inputs`, and `ages`, the rows of a window, newest first.
Inside the package, values are in standard scores, and times are in usual intervals between assays.
"""

from softsensor.model.dataset import WINDOW_STEPS, Dataset, TrainingOptions
from softsensor.model.features.grades import ASSAYS_FOR_A_GRADE
from softsensor.model.hyperparameters import Dynamics, Hyperparameters
from softsensor.model.limits import ABSURD, OVERDUE_INTERVALS
from softsensor.model.serving.disagreement import ONE_SIDED_RUN, Disagreement
from softsensor.model.serving.estimates import Estimate, Estimates, Later
from softsensor.model.serving.fitting import Fit, fit
from softsensor.model.serving.hindcast import Hindcast, Workings
from softsensor.model.training.choice import choose_inputs
from softsensor.model.training.promotion import Verdict, challenge
from softsensor.model.training.train import Training, train

__all__ = [
    "ABSURD",
    "ASSAYS_FOR_A_GRADE",
    "ONE_SIDED_RUN",
    "OVERDUE_INTERVALS",
    "WINDOW_STEPS",
    "Dataset",
    "Disagreement",
    "Dynamics",
    "Estimate",
    "Estimates",
    "Fit",
    "Hindcast",
    "Hyperparameters",
    "Later",
    "Training",
    "TrainingOptions",
    "Verdict",
    "Workings",
    "challenge",
    "choose_inputs",
    "fit",
    "train",
]

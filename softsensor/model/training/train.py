"""From the assays to hyperparameters. The result depends on nothing but the data and the options."""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.errors import UserError
from softsensor.model.arrays import rounded
from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.features.inputs import InputScale
from softsensor.model.features.lags import describe
from softsensor.model.features.region import Region
from softsensor.model.features.retention import bounded
from softsensor.model.features.rows import Rows
from softsensor.model.hyperparameters import Dynamics, Hyperparameters
from softsensor.model.members import blend
from softsensor.model.members.member import Member
from softsensor.model.members.solved import SolvedMember
from softsensor.model.training.evidence import Evidence
from softsensor.model.training.signs import pin_wrong_signs
from softsensor.model.training.structures import ASSAYS_ALONE, STRUCTURES, static_member
from softsensor.model.training.survey import cell_importance, survey
from softsensor.model.training.tuning import tune
from softsensor.numerics.types import Bools, Floats, Progress, no_progress

# With fewer, not even the level and the noise can be told apart.
FEWEST_ASSAYS = 10
# Tuning takes time as the cube of the assays, and more than this teach it little.
_MOST_TUNED_ON = 600
# A member with a smaller share of the blend is not worth its time at every sample.
_LEAST_SHARE = 0.03
# About this share of the time has passed when the kernels are shaped.
_SHAPED = 0.8
# Dead times and lags are given to the millisecond.
_TIME_DECIMALS = 3


@dataclass(frozen=True)
class Training:
    hyperparameters: Hyperparameters
    convergence: tuple[float, ...]  # the tuner's best error for the leading member after each generation
    keep: Bools  # the rows of the bounded training set


def train(data: Dataset, options: TrainingOptions, progress: Progress = no_progress) -> Training:
    kept = bounded(data, options.max_assays)
    if len(kept) < FEWEST_ASSAYS:
        raise UserError(f"there are {len(kept)} usable assays and a model needs {FEWEST_ASSAYS}; add more")
    assays = data[kept]
    assays = assays[bounded(assays, _MOST_TUNED_ON)]
    if not np.isfinite(assays.windows).any():
        raise UserError("no assay has a good tag before its draw; check the inputs, or import their history")

    progress(0.0, "screening the assays")
    units, rows = survey(assays, options)
    assays_alone = Evidence(ASSAYS_ALONE, rows).best()
    if options.kernel == "rbf":
        # The paper's model knows no expected signs.
        signs = np.zeros(len(options.signs))
        shaped = [static_member(len(options.inputs))]
    else:
        signs = np.array(options.signs, dtype=float)
        shaped = _shaped(rows, signs, progress)

    progress(_SHAPED, "tuning C and σ")
    shares = _shares(shaped, rows)
    order = [place for place in np.argsort(-shares, kind="stable") if shares[place] >= _LEAST_SHARE]
    tuned = [tune(shaped[place], rows, options) for place in order]
    members = [pin_wrong_signs(member, rows, signs) for member, _ in tuned]
    _, leaders_errors = tuned[0]

    slopes = np.average([SolvedMember.of(member, rows).slopes() for member in members], axis=0, weights=shares[order])
    importance = cell_importance(slopes, rows)
    of_inputs = importance.sum(axis=1)
    weights = np.sqrt(of_inputs / (of_inputs.max() or 1))
    hyperparameters = Hyperparameters(
        units=replace(units, cell_importance=rounded(importance)),
        members=(*members, assays_alone),
        region=Region.learn(rows.points.x, importance, weights),
        dynamics=_dynamics(slopes, weights, units.inputs, data.step),
        assays=len(rows),
        tuned_until=float(assays.reported_at[-1]),
        max_assays=options.max_assays,
    )
    progress(1.0, "tuned")
    convergence = tuple(units.spread * error for error in leaders_errors)
    return Training(hyperparameters, convergence, keep=np.isin(np.arange(len(data.values)), kept))


def _shaped(rows: Rows, signs: Floats, progress: Progress) -> list[Member]:
    """A member of each structure. One that has a wrong sign is shaped again, with that input pinned."""
    members = []
    count = len(STRUCTURES)
    for number, structure in enumerate(STRUCTURES, 1):
        progress(_SHAPED * number / (count + 1), f"finding dead times and weights, {number} of {count}")
        member = Evidence(structure, rows).best()
        pinned = pin_wrong_signs(member, rows, signs).pinned
        members.append(member if pinned is None else Evidence(structure, rows, pinned).best())
    return members


def _shares(members: list[Member], rows: Rows) -> Floats:
    forwards = np.array([SolvedMember.of(member, rows).forward.values for member in members])
    return blend.shares(blend.Blend.of(forwards, rows).weighting.squared_errors[:, 0])


def _dynamics(slopes: Floats, weights: Floats, inputs: InputScale, step: float) -> tuple[Dynamics, ...]:
    """From the blend's slopes (inputs, n, ages)."""
    # An input whose slope changes sign with the operating point has no mean response, but it has a main one.
    responses = np.linalg.eigh(slopes.mT @ slopes).eigenvectors[:, :, -1]
    if inputs.overrides is not None:
        responses = np.einsum("iab,ib->ia", inputs.overrides, responses)
    responses[weights == 0] = 0
    found = map(describe, responses, inputs.dead_times, inputs.lags)
    return tuple(
        Dynamics(round(dead_time * step, _TIME_DECIMALS), round(lag * step, _TIME_DECIMALS), float(weight))
        for (dead_time, lag), weight in zip(found, weights, strict=True)
    )

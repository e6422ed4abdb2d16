"""From the assays to hyperparameters. The result depends on nothing but the data and the options."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from softsensor.errors import UserError
from softsensor.model.arrays import rounded
from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.features.grades import on_one_level
from softsensor.model.features.inputs import InputScale
from softsensor.model.features.lags import describe
from softsensor.model.features.region import Region
from softsensor.model.features.retention import bounded
from softsensor.model.features.rows import Rows
from softsensor.model.hyperparameters import Dynamics, Hyperparameters
from softsensor.model.members import blend
from softsensor.model.members.member import Member
from softsensor.model.members.solved import SolvedMember
from softsensor.model.training.delays import find_delays
from softsensor.model.training.evidence import Evidence
from softsensor.model.training.signs import pin_wrong_signs
from softsensor.model.training.structures import ASSAYS_ALONE, Structure, static_member, structures
from softsensor.model.training.survey import cell_importance, survey
from softsensor.model.training.tuning import tune, with_variance_scale
from softsensor.numerics.types import Bools, Floats, Progress, no_progress

# With fewer, not even the level and the noise can be told apart.
FEWEST_ASSAYS = 10
# Tuning takes time as the cube of the assays, and more than this teach it little.
_MOST_TUNED_ON = 600
# A member with a smaller share of the blend is not worth its time at every sample.
_LEAST_SHARE = 0.03
# About these shares of the time have passed after the survey, and after the search for dead times.
_SURVEYED = 0.15
_SEARCHED = 0.3
# Dead times and lags are given to the millisecond.
_TIME_DECIMALS = 3


@dataclass(frozen=True)
class Training:
    hyperparameters: Hyperparameters
    convergence: tuple[float, ...]  # the search's best error after each generation
    keep: Bools  # the rows of the bounded training set


def train(data: Dataset, options: TrainingOptions, progress: Progress = no_progress) -> Training:
    kept = bounded(data, options.max_assays)
    if len(kept) < FEWEST_ASSAYS:
        raise UserError(f"there are {len(kept)} usable assays and a model needs {FEWEST_ASSAYS}; add more")
    assays = on_one_level(data[kept])
    assays = assays[bounded(assays, _MOST_TUNED_ON)]
    if not np.isfinite(assays.windows).any():
        raise UserError("no assay has a good tag before its draw; check the inputs, or import their history")

    progress(0.0, "screening the assays")
    units, rows = survey(assays, options)
    assays_alone = Evidence(ASSAYS_ALONE, rows).best().member
    search = _static if options.kernel == "rbf" else _dynamic
    members, errors = search(rows, options, progress)

    slopes = np.average([solved.slopes() for solved in members], axis=0, weights=list(members.values()))
    importance = cell_importance(slopes, rows)
    of_inputs = importance.sum(axis=1)
    weights = np.sqrt(of_inputs / (of_inputs.max() or 1))
    hyperparameters = Hyperparameters(
        units=replace(units, cell_importance=rounded(importance)),
        members=(*(solved.member for solved in members), assays_alone),
        region=Region.learn(rows.points.x, importance, weights),
        dynamics=_dynamics(slopes, weights, units.inputs, data.step),
        assays=len(rows),
        tuned_until=float(assays.reported_at[-1]),
        max_assays=options.max_assays,
    )
    progress(1.0, "tuned")
    convergence = tuple(units.spread * error for error in errors)
    return Training(hyperparameters, convergence, keep=np.isin(np.arange(len(data.values)), kept))


class _Found(NamedTuple):
    members: dict[SolvedMember, float]  # with their shares of the blend, the largest first
    errors: tuple[float, ...]  # the search's best after each generation


def _static(rows: Rows, options: TrainingOptions, progress: Progress) -> _Found:
    """The paper's model, which knows no expected signs."""
    progress(_SURVEYED, "tuning C and σ")
    member, errors = tune(static_member(len(options.inputs)), rows, options)
    return _Found({SolvedMember.of(with_variance_scale(member, rows), rows): 1.0}, errors)


def _dynamic(rows: Rows, options: TrainingOptions, progress: Progress) -> _Found:
    progress(_SURVEYED, "searching for dead times")
    delays = find_delays(rows.points.x, rows.y, options.seed)
    signs = np.array(options.signs, dtype=float)
    kinds = structures(delays)
    members = []
    for done, structure in enumerate(kinds):
        progress(_SEARCHED + (1 - _SEARCHED) * done / len(kinds), f"shaping kernel {done + 1} of {len(kinds)}")
        members.append(SolvedMember.of(_shaped(structure, rows, signs), rows))

    forwards = np.array([solved.forward.values for solved in members])
    optimism = blend.optimism_of_curves([one.member for one in members], np.ones(len(rows), dtype=bool), len(rows))
    shares = blend.shares(blend.Blend.of(forwards, rows, optimism=optimism).weighting.squared_errors[:, 0])
    ranked = sorted(zip(members, shares.tolist(), strict=True), key=lambda pair: -pair[1])
    # One member with a radial term always stays, in case the plant turns out to be curved.
    best_curved = next(solved for solved, _ in ranked if solved.member.radial)
    kept = {solved: share for solved, share in ranked if share >= _LEAST_SHARE or solved is best_curved}
    return _Found(kept, delays.found.history)


def _shaped(structure: Structure, rows: Rows, signs: Floats) -> Member:
    """One that has a wrong sign is shaped again, with that input pinned."""
    member = Evidence(structure, rows).best().member
    pinned = pin_wrong_signs(member, rows, signs).pinned
    if pinned is not None:
        member = Evidence(structure, rows, pinned).best().member
    return pin_wrong_signs(with_variance_scale(member, rows), rows, signs)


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

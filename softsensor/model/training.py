"""From the assays to a recipe. It depends on nothing but the data and the options."""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.errors import UserError
from softsensor.model import blend
from softsensor.model.arrays import rounded
from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.evidence import Evidence
from softsensor.model.filters import Bank, describe
from softsensor.model.inputs import InputScale
from softsensor.model.member import Member, Radial
from softsensor.model.recipe import Dynamics, Hyperparameters
from softsensor.model.region import Region, bounded
from softsensor.model.rows import Rows
from softsensor.model.signs import pin_wrong_signs
from softsensor.model.solution import Solution, System
from softsensor.model.structures import ASSAYS_ALONE, PRESENT, STRUCTURES
from softsensor.model.survey import stakes_of, survey
from softsensor.model.tuning import tune
from softsensor.numerics.types import Bools, Floats, Progress, no_progress

FEWEST_ASSAYS = 10
# Tuning takes time as the cube of the assays, and more than this teach it little.
_MOST_TUNED_ON = 600
# A member with a smaller share of the blend is left out.
_LEAST_SHARE = 0.03


@dataclass(frozen=True)
class Training:
    recipe: Hyperparameters
    convergence: tuple[float, ...]  # the tuner's best error for the leading member after each generation
    keep: Bools  # the rows of the bounded training set


def train(data: Dataset, options: TrainingOptions, progress: Progress = no_progress) -> Training:
    kept = bounded(data, options.max_assays)
    keep = np.isin(np.arange(len(data.values)), kept)
    data = data[kept]
    data = data[bounded(data, _MOST_TUNED_ON)]
    if len(kept) < FEWEST_ASSAYS:
        raise UserError(f"there are {len(kept)} usable assays and a model needs {FEWEST_ASSAYS}; add more")
    if not np.isfinite(data.windows).any():
        raise UserError("no assay has a good tag before its draw; check the inputs, or import their history")
    progress(0.0, "screening the assays")
    units, rows = survey(data, options)
    alone = Evidence(ASSAYS_ALONE, rows).best()
    signs = np.array(options.signs, dtype=float) * (options.kernel != "rbf")
    shaped = [_static(len(signs))] if options.kernel == "rbf" else _shaped(rows, signs, progress)
    progress(0.8, "tuning C and σ")
    shares = _shares(shaped, rows)
    order = [place for place in np.argsort(-shares, kind="stable") if shares[place] >= _LEAST_SHARE]
    tuned = [tune(shaped[place], rows, options) for place in order]
    members = [pin_wrong_signs(member, rows, signs) for member, _ in tuned]

    slopes = [Solution(System.of(member, rows), rows).slopes() for member in members]
    blended = np.average(slopes, axis=0, weights=shares[order])
    stakes = stakes_of(blended, rows)
    weights = np.sqrt(stakes.sum(axis=1) / (stakes.sum(axis=1).max() or 1))
    recipe = Hyperparameters(
        units=replace(units, stakes=rounded(stakes)),
        members=(*members, alone),
        region=Region.learn(rows.x, stakes, weights),
        dynamics=_dynamics(blended, weights, units.inputs, data.step),
        assays=len(rows.y),
        tuned_until=float(data.reported_at[-1]),
        max_assays=options.max_assays,
    )
    progress(1.0, "tuned")
    return Training(recipe, tuple(units.spread * error for error in tuned[0][1]), keep)


def _shaped(rows: Rows, signs: Floats, progress: Progress) -> list[Member]:
    members = []
    for done, structure in enumerate(STRUCTURES, 1):
        progress(0.8 * done / (len(STRUCTURES) + 1), f"finding dead times and weights, {done} of {len(STRUCTURES)}")
        member = Evidence(structure, rows).best()
        pinned = pin_wrong_signs(member, rows, signs).pinned
        members.append(member if pinned is None else Evidence(structure, rows, pinned).best())
    return members


def _shares(members: list[Member], rows: Rows) -> Floats:
    forwards = np.array([Solution(System.of(member, rows), rows).forward for member in members])
    return blend.shares(blend.Blend(forwards, rows).squares)


def _static(inputs: int) -> Member:
    """The paper's model: one RBF over the present values."""
    bank = Bank(PRESENT.centres[None], PRESENT.widths[None], np.ones((inputs, 1)))
    return Member("static", C=100.0, sigma=inputs**0.5, radial=Radial(bank, 1.0, None))


def _dynamics(slopes: Floats, weights: Floats, inputs: InputScale, step: float) -> tuple[Dynamics, ...]:
    # An input whose slope changes sign with the operating point has no mean response, but it has a main one.
    responses = np.linalg.eigh(slopes.mT @ slopes)[1][:, :, -1]
    if inputs.overrides is not None:
        responses = np.einsum("iab,ib->ia", inputs.overrides, responses)
    found = map(describe, responses * (weights > 0)[:, None], inputs.dead_times, inputs.lags)
    return tuple(
        Dynamics(round(float(dead_time * step), 3), round(float(lag * step), 3), float(weight))
        for (dead_time, lag), weight in zip(found, weights, strict=True)
    )

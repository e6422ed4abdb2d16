"""From the assays to a recipe. It depends on nothing but the data and the options."""

from dataclasses import dataclass, replace

import numpy as np

from softsensor.core.model import blend
from softsensor.core.model.arrays import rounded
from softsensor.core.model.dataset import Dataset, TrainingOptions
from softsensor.core.model.evidence import Evidence
from softsensor.core.model.filters import AGES, Bank, describe
from softsensor.core.model.inputs import InputScale
from softsensor.core.model.member import Member, Radial
from softsensor.core.model.recipe import Dynamics, Recipe
from softsensor.core.model.region import Region, bounded
from softsensor.core.model.rows import Rows, Units
from softsensor.core.model.screening import screen
from softsensor.core.model.signs import pin_wrong_signs
from softsensor.core.model.solution import Solution, System
from softsensor.core.model.structures import ASSAYS_ALONE, PRESENT, STRUCTURES, Structure
from softsensor.core.model.tuning import surprises, tune
from softsensor.errors import UserError
from softsensor.numerics.types import Bools, Floats, Progress, no_progress

FEWEST_ASSAYS = 10
# Tuning takes time as the cube of the assays, and more than this teach it little.
_MOST_TUNED_ON = 600
_SCREENINGS = 3
_NORMAL_MAD = 0.6745


@dataclass(frozen=True)
class Training:
    recipe: Recipe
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
    units, rows, scout = _survey(data, options)
    tuned = []
    if options.kernel == "rbf":
        tuned.append(tune(_static(len(options.inputs)), rows, options))
    else:
        for done, structure in enumerate(STRUCTURES, 1):
            progress(done / (len(STRUCTURES) + 1), f"tuning the {structure.name} member")
            tuned.append(_tuned(structure, rows, options, scout))
    members = [member for member, _ in tuned] + [Evidence(ASSAYS_ALONE, rows).best()]
    solutions = [Solution(System.of(member, rows), rows) for member in members]
    squares = blend.Blend(np.array([solution.forward for solution in solutions]), rows).squares[:-1, 0]
    shares = (squares.min() / squares) ** blend.WEIGHT_POWER
    slopes = [solution.slopes(rows.x, rows.y, rows.times) for solution in solutions[:-1]]
    blended = np.tensordot(shares / shares.sum(), slopes, axes=1)
    stakes = _stakes(blended, rows)
    weights = np.sqrt(stakes.sum(axis=1) / (stakes.sum(axis=1).max() or 1))
    leader = int(squares.argmin())
    members.insert(0, members.pop(leader))
    recipe = Recipe(
        units=replace(units, stakes=rounded(stakes)),
        members=tuple(members),
        region=Region.learn(rows.x, stakes, weights),
        dynamics=_dynamics(blended, weights, units.inputs, data.step),
        assays=len(rows.y),
        tuned_until=float(data.reported_at[-1]),
        max_assays=options.max_assays,
    )
    progress(1.0, "tuned")
    return Training(recipe, tuple(units.spread * error for error in tuned[leader][1]), keep)


def _survey(data: Dataset, options: TrainingOptions) -> tuple[Units, Rows, Member | None]:
    """The units, and the rows without outliers. Also the linear member, if it was shaped on just those."""
    inputs = InputScale.learn(data, options)
    low, centre, high = np.quantile(data.values, [0.1, 0.5, 0.9])
    # Assays far outside the bulk wait until a model has been made without them.
    held = ~data.forced & (abs(data.values - centre) > 4 * (high - low)) & (high > low)
    spread = float(np.std(data.values[~held]))
    if not 1e-12 * abs(centre) < spread < 1e100:
        raise UserError(f"the assays are all {centre:g}, so there is nothing to learn; add some that differ")
    gaps = np.diff(np.unique(data.drawn_at))
    stakes = np.full((len(options.inputs), len(AGES)), 1 / (len(options.inputs) * len(AGES)))
    units = Units(inputs, float(centre), spread, float(np.median(gaps)) if len(gaps) else data.step, stakes)
    rows = replace(units.rows(data), held=held)
    for _ in range(_SCREENINGS):
        taken = rows.taken()
        scout = Evidence(STRUCTURES[0], taken).best()
        slopes = Solution(System.of(scout, taken), taken).slopes(taken.x, taken.y, taken.times)
        units = replace(units, stakes=_stakes(slopes, taken))
        # Outliers that are still among the rows hide one another, unless the usual error is taken from the median.
        level = float(np.median(abs(surprises(scout, taken))) / _NORMAL_MAD) ** 2
        before, rows = rows, units.rows(data)
        rows = screen(System.of(replace(scout, level=min(max(2 * level, 1e-4), 1)), rows), rows)
        if (rows.held == before.held).all() and len(rows.steps.times) == len(before.steps.times):
            return units, rows.taken(), None if rows.doubt.any() else scout
    return units, rows.taken(), None


def _tuned(
    structure: Structure, rows: Rows, options: TrainingOptions, scout: Member | None
) -> tuple[Member, tuple[float, ...]]:
    signs = np.array(options.signs, dtype=float)
    member = scout if scout and scout.name == structure.name else Evidence(structure, rows).best()
    if (pinned := pin_wrong_signs(member, rows, signs).pinned) is not None:
        member = Evidence(structure, rows, pinned).best()
    member, convergence = tune(member, rows, options)
    return pin_wrong_signs(member, rows, signs), convergence


def _static(inputs: int) -> Member:
    """The paper's model: one RBF over the present values."""
    bank = Bank(PRESENT.centres[None], PRESENT.widths[None], np.ones((inputs, 1)))
    return Member("static", C=100.0, sigma=inputs**0.5, radial=Radial(bank, 1.0, None))


def _stakes(slopes: Floats, rows: Rows) -> Floats:
    """The variance of each input's effect, shared among its ages by the size of the slopes."""
    effects = np.mean((slopes * (rows.x - rows.x.mean(axis=(1, 2), keepdims=True))).sum(axis=2) ** 2, axis=1)
    sizes = abs(slopes).mean(axis=1) + 1e-12
    stakes: Floats = effects[:, None] * sizes / sizes.sum(axis=1, keepdims=True)
    return stakes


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

"""The kinds of member: which terms each has, and what is expected of them before the assays are seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from softsensor.model.dataset import WINDOW_STEPS
from softsensor.model.features.bank import Bank
from softsensor.model.kernels.bank_prior import FREE_INPUT_SPREAD, BankPrior
from softsensor.model.kernels.base import Kernel, LogNormal, TermPrior
from softsensor.model.kernels.drift import DriftPrior
from softsensor.model.kernels.linear import LinearPrior
from softsensor.model.kernels.radial import Radial, RadialPrior
from softsensor.model.members.member import Member
from softsensor.model.training.delays import Delays

# Bumps are placed in log(1 + age). Tiles run from the present to near the oldest age, and each is a little over half
# as wide as their spacing, so that together they cover every age.
_LAST_TILE = WINDOW_STEPS - 3
_FIRST_TILE_WIDTH = 0.2
_TILE_WIDTH_SHARE = 0.55
_TILE_DECIMALS = 3
# Three broad bumps, near the ages 1, 4 and 12, give a smooth response with few weights.
_BROAD_CENTRES = np.array([0.7, 1.6, 2.6])
_BROAD_WIDTHS = np.full(3, 0.8)
# With few or noisy assays, it is better to weigh the inputs nearly alike than to choose among them.
_EVEN_INPUT_SPREAD = 0.4
# The paper's model has no evidence to start from, so its search is centred on this C.
_STATIC_C = 100.0


@dataclass(frozen=True)
class Structure:
    name: str
    terms: tuple[TermPrior[Any], ...]
    evaluations: int = 15  # of the evidence; further ones mostly fit the noise


def _tiles(count: int, level: float, broad: bool = False, input_spread: float = FREE_INPUT_SPREAD) -> BankPrior:
    """Bumps side by side over the whole window, and if wanted the broad ones."""
    centres = np.log(np.geomspace(2, _LAST_TILE, count) - 1)
    widths = np.append(_FIRST_TILE_WIDTH, _TILE_WIDTH_SHARE * np.gradient(centres)[1:])
    if broad:
        centres = np.append(centres, _BROAD_CENTRES)
        widths = np.append(widths, _BROAD_WIDTHS)
    return BankPrior(centres.round(_TILE_DECIMALS), widths.round(_TILE_DECIMALS), level, input_spread)


# A level is the expected log variance of all a bank's features together. The term that gives a structure its name has
# the higher one.
_PRESENT_VALUES = BankPrior(centres=np.zeros(1), widths=np.full(1, 0.01), level=-2, input_spread=0.5)

# For a linear plant with any response, where a curve would only fit the noise. The tags may explain nearly all of it,
# and the noise then has far to fall from its first guess.
_LITTLE_DRIFT = DriftPrior((LogNormal(mean=-4.5, spread=2.0), LogNormal(mean=-2.5, spread=2.0)))
_LINEAR = Structure("linear", (LinearPrior(_tiles(12, level=-1, broad=True)), _LITTLE_DRIFT), evaluations=24)
# For strong curvature.
_NONLINEAR = Structure("nonlinear", (RadialPrior(_tiles(6, level=-1.5)), DriftPrior()))
# For few or noisy assays.
_EVEN = Structure(
    "even",
    (
        RadialPrior(_tiles(4, level=-1, input_spread=_EVEN_INPUT_SPREAD)),
        LinearPrior(_tiles(8, level=-2, input_spread=_EVEN_INPUT_SPREAD)),
        DriftPrior(),
    ),
)

# It only has to find the wrong assays, and is shaped twice. Its radial term lets the gains change.
SCOUT = Structure(
    "scout",
    (RadialPrior(_PRESENT_VALUES, usual_fade_time=50), LinearPrior(_tiles(12, level=-1, broad=True)), DriftPrior()),
    evaluations=12,
)
# The second starts where the first ended.
LATER_SCOUT = replace(SCOUT, evaluations=5)
ASSAYS_ALONE = Structure("assays alone", (DriftPrior(),), evaluations=10)


def structures(delays: Delays) -> tuple[Structure, ...]:
    # For long dead times. Moving the bumps takes more evaluations.
    one_delay_each = BankPrior(
        centres=np.ones(1), widths=np.full(1, 0.5), level=-1.5, first_bumps=delays.bumps, first_sigma=delays.found.sigma
    )
    delayed = Structure(
        "delayed",
        (RadialPrior(one_delay_each), LinearPrior(_tiles(12, level=-3, broad=True)), DriftPrior()),
        evaluations=32,
    )
    return _LINEAR, delayed, _NONLINEAR, _EVEN


def static_member(inputs: int) -> Member:
    """The paper's model: one RBF over the present values."""
    bank = Bank(_PRESENT_VALUES.centres[None], _PRESENT_VALUES.widths[None], np.ones((inputs, 1)))
    return Member("static", Kernel((Radial(bank, variance=1.0, fade_time=None, sigma=inputs**0.5),)), C=_STATIC_C)

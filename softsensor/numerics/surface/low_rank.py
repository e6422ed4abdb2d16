"""Slices of the RBF LSSVM on many rows, each at the least rank that does it justice."""

import numpy as np

from softsensor.numerics.basis import Basis
from softsensor.numerics.search import Box
from softsensor.numerics.spectrum import Spectrum
from softsensor.numerics.surface.slices import Slice, Surface, c_lattice, explore, walk
from softsensor.numerics.types import Floats, Progress

# The share of the squared error that a slice may lose to its basis. Growing aims lower, so that it seldom repeats.
TOLERANCE = 0.04
GROWN_TOLERANCE = TOLERANCE / 3
ROUGH_RANK = 256
# A basis grown for a smaller C is too small to show that a larger C would be better.
LEAST_FIRST_C = 30
# A small basis hides the overfitting of a large C. This charge, in log error for each decade of shortfall, keeps the
# search off that plateau.
SHORTFALL_CHARGE = 0.005


def low_rank_leave_one_out(
    x: Floats,
    y: Floats,
    box: Box,
    start: tuple[float, float],
    most: int,
    rng: np.random.Generator,
    progress: Progress,
    near: bool,
) -> tuple[Surface, bool]:
    """The objective from bases of at most `most` centres, and whether its best slice needed them all."""
    c = 10 ** c_lattice(box)
    filled: dict[float, bool] = {}

    def measure(log_sigma: float, guess: float, rough: bool) -> Slice:
        basis = Basis(x, 10**log_sigma, ROUGH_RANK if rough else most, rng)
        basis.grow(max(10**guess, LEAST_FIRST_C), GROWN_TOLERANCE)
        while True:
            shortfall = c * basis.shortfall / TOLERANCE
            log_errors = np.log(Spectrum.of_features(basis.features).left_out_errors(y, c))
            log_errors += SHORTFALL_CHARGE * np.log10(np.maximum(shortfall, 1))
            best = log_errors.argmin()
            if shortfall[best] <= 1 or not basis.grow(c[best], GROWN_TOLERANCE):
                filled[log_sigma] = basis.full and not rough
                return Slice(log_errors, rough=rough and basis.full and bool(shortfall[best] > 1))

    surface = (walk if near else explore)(measure, box, start, progress)
    return surface, filled[surface.best[1]]

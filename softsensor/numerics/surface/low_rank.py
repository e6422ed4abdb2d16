"""Slices of the RBF LSSVM on many rows, each at the least rank that does it justice."""

import numpy as np

from softsensor.numerics.basis import Basis
from softsensor.numerics.search import Box
from softsensor.numerics.spectrum import Spectrum
from softsensor.numerics.surface.slices import Slice, Surface, c_lattice, explore
from softsensor.numerics.types import Floats, Progress

TOLERANCE = 0.04
ROUGH_RANK = 256


def low_rank_leave_one_out(
    x: Floats, y: Floats, box: Box, start: tuple[float, float], most: int, rng: np.random.Generator, progress: Progress
) -> tuple[Surface, bool]:
    """The objective from bases of at most `most` centres, and whether its best slice needed them all."""
    c = 10 ** c_lattice(box)
    filled: dict[float, bool] = {}

    def measure(log_sigma: float, guess: float, rough: bool) -> Slice:
        basis = Basis(x, 10**log_sigma, ROUGH_RANK if rough else most, rng)
        basis.grow(max(10**guess, 30), TOLERANCE / 3)
        while True:
            shortfall = c * basis.shortfall / TOLERANCE
            log_errors = np.log(Spectrum.of_features(basis.features).left_out_errors(y, c))
            # A small basis hides the overfitting of a large C; a slight charge keeps the search off that plateau.
            log_errors += 0.005 * np.log10(np.maximum(shortfall, 1))
            best = log_errors.argmin()
            if shortfall[best] <= 1 or not basis.grow(c[best], TOLERANCE / 3):
                filled[log_sigma] = basis.full and not rough
                return Slice(log_errors, rough=rough and basis.full and bool(shortfall[best] > 1))

    surface = explore(measure, box, start, progress)
    return surface, filled[surface.floor.places[surface.floor.best]]

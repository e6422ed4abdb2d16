"""Slices from the whole kernel matrix."""

from collections.abc import Callable

import numpy as np

from softsensor.numerics.lssvm import Solution
from softsensor.numerics.search import Box
from softsensor.numerics.spectrum import Spectrum
from softsensor.numerics.surface.curve import Curve
from softsensor.numerics.surface.slices import (
    WALL,
    WORTHWHILE_GAIN,
    Slice,
    Surface,
    c_lattice,
    explore,
    unmeasured,
    walk,
)
from softsensor.numerics.types import Floats, Progress, no_progress

# An eigendecomposition serves every C, but past this size costs about eight Cholesky solves, where three or four do.
SPECTRAL_ROWS = 160
# In decades of C. A walk downhill lengthens its steps, and stops refining at the finest.
PROBE_STEP = 0.8
STEP_GROWTH = 1.5
FINEST_PROBE_STEP = PROBE_STEP / 4
# A further probe must promise this share of what the slice lies above the best one so far.
SHARE_OF_DEFICIT = 0.25
# In log error: a slice further above the best than this cannot win, and two errors this alike may hide a dip.
HOPELESS = WALL / 2
ALIKE = WALL / 2
# Data has no noise to speak of if the error is under this share of the target's spread.
NOISELESS = 1e-3
TINY = float(np.finfo(float).tiny)


def leave_one_out(
    kernel: Callable[[float], Floats],
    y: Floats,
    box: Box,
    start: tuple[float, float] | None = None,
    progress: Progress = no_progress,
    near: bool = False,
) -> Surface:
    """The objective of an LSSVM whose kernel matrix at width σ is `kernel(σ)`, explored from `start` or mid-box.

    If the start is known to be `near` the best point, the rest of the box is not scanned.
    """
    log_c = c_lattice(box)
    spectral = len(y) <= SPECTRAL_ROWS
    least = np.inf

    def measure(log_sigma: float, guess: float, rough: bool) -> Slice:
        nonlocal least
        matrix = kernel(10**log_sigma)
        if spectral:
            return Slice(np.log(Spectrum.of_kernel(matrix).left_out_errors(y, 10**log_c) + TINY))
        curve = _probe(lambda at: np.log(Solution.of(matrix, y, 10**at).error + TINY), guess, box, least)
        least = min(least, *curve.values)
        return Slice(curve(log_c) + unmeasured(log_c, curve.places))

    first_c, first_sigma = (
        np.mean([box.lower, box.upper], axis=0) if start is None else np.clip(start, box.lower, box.upper)
    )
    start = float(first_c), float(first_sigma)
    if near:
        return walk(measure, box, start, progress)
    return explore(measure, box, start, progress, thorough=True, noiseless=NOISELESS * float(y.std()))


def _probe(log_error: Callable[[float], float], guess: float, box: Box, least: float) -> Curve:
    """Walks downhill in log₁₀ C until the bottom is bracketed, or the gains cannot bring the error near to `least`."""
    lowest, highest = box.lower[0], box.upper[0]
    first = min(max(guess, lowest + PROBE_STEP), highest)
    known = {at: log_error(at) for at in {first, max(first - PROBE_STEP, lowest)}}
    while True:
        curve = Curve(known)
        deficit = min(curve.values) - least
        worthwhile = max(WORTHWHILE_GAIN, SHARE_OF_DEFICIT * deficit)
        if curve.bracketed or len(known) == 1:
            at = curve.promising(2 * worthwhile, FINEST_PROBE_STEP)
        else:
            end, inner = (0, 1) if curve.best == 0 else (-1, -2)
            step = (curve.places[end] - curve.places[inner]) * (1 if len(known) == 2 else STEP_GROWTH)
            at = min(max(curve.places[end] + step, lowest), highest)
            # Two like errors may lie either side of a dip, so a slice that could win always gets a third.
            gain = curve.values[inner] - curve.values[end]
            if gain < worthwhile and (len(known) > 2 or deficit > HOPELESS):
                at = None
            elif at in known and len(known) == 2 and gain < ALIKE:
                at = sum(known) / 2
        if at is None or at in known:
            return curve
        known[at] = log_error(at)
